//! Types that cross as plain Lua values: tables and numbers.

use std::ffi::CString;

use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use super::{Parts, default_value, optional, routes};
use crate::model::{Field, Shape};
use crate::names::Name;
use crate::types::{self, at, outside};

/// A name with a NUL has been reported already.
fn key(name: &Name) -> Literal {
    Literal::c_string(&CString::new(name.text.as_str()).unwrap_or_default())
}

fn keys(shape: &Shape) -> TokenStream {
    let keys = shape.fields.iter().map(|field| key(&field.name));
    quote!(&[#(#keys),*])
}

fn path(shape: &Shape) -> TokenStream {
    let variant = shape.variant.iter().map(|(ident, _)| ident);
    quote!(__Class #(::#variant)*)
}

/// An expression that makes the value from `__fields`.
fn build(shape: &Shape) -> TokenStream {
    let fields = shape.fields.iter().enumerate().map(|(place, Field { member, ty, default, .. })| {
        let (written, route) = (outside(ty), routes::field(ty));
        // Bound first, so that a mirror with the wrong type is not told about our `?`.
        let read = quote_spanned!(at(ty)=> {
            let __value = __fields.read::<#written, _>(#place, #route)?;
            __value
        });
        let default = default.iter().map(default_value);
        quote!(#member: #(if __fields.lacks(#place) { #default } else)* #read)
    });
    let hidden = shape.hidden.iter().map(|(member, ty)| {
        let written = outside(ty);
        quote_spanned!(at(ty)=> #member: <#written as __private::LeftOut>::value())
    });
    let path = path(shape);
    quote!(::core::result::Result::Ok(#path { #(#fields,)* #(#hidden,)* }))
}

pub fn from_table(shape: &Shape) -> TokenStream {
    let (keys, build) = (keys(shape), build(shape));
    quote!(|__slot| __private::read_shape(__slot, #keys, |__fields| #build))
}

pub fn keys_and_defaults(shape: &Shape) -> TokenStream {
    let names = shape.fields.iter().map(|field| &field.name.text);
    let defaults = shape.fields.iter().map(|field| optional(field.default.as_ref().map(types::text)));
    quote!(&[#((#names, #defaults)),*])
}

pub fn record(tag: Option<&Name>, shapes: &[Shape]) -> Parts {
    let descriptors = shapes.iter().map(|shape| {
        let tag = optional(tag.zip(shape.variant.as_ref()).map(|(tag, (_, name))| {
            let (tag, name) = (key(tag), &name.text);
            quote!((#tag, #name))
        }));
        let values = shape.fields.iter().map(|Field { name, ty, default, .. }| {
            let (name, ty, default) = (&name.text, routes::field_type(ty), optional(default.as_ref().map(types::text)));
            quote!(__private::Parameter { name: #name, ty: #ty, default: #default })
        });
        let keys = keys(shape);
        let (docs, doc) = (shape.fields.iter().map(|field| &field.doc), shape.doc.clone().unwrap_or(quote!("")));
        quote!(__private::Shape {
            tag: #tag, keys: #keys, values: const { &[#(#values),*] }, key_docs: &[#(#docs),*], doc: #doc,
        })
    });
    let parts = shapes.iter().flat_map(|shape| {
        shape.fields.iter().enumerate().map(|(place, Field { member, ty, .. })| {
            let (path, written, route) = (path(shape), outside(ty), routes::field(ty));
            // Apart from the call, so that the compiler does not coerce the reference to suit it.
            let element = quote_spanned! {at(ty)=> {
                let __part = <::core::ptr::NonNull<_> as ::core::convert::From<_>>::from(__part);
                __private::element::<#written, _>(__part, #route)
            }};
            quote!((#path { #member: __part, .. }, #place) => #element,)
        })
    });
    let part = quote!(match (__this, __place) { #(#parts)* _ => ::core::unreachable!() });
    let (places, paths, builds) =
        ((0..shapes.len()).collect::<Vec<_>>(), shapes.iter().map(path), shapes.iter().map(build));
    Parts {
        kind: quote!(__private::Kind::Record(<__Class as __private::Record<__Self>>::RECORD.shapes)),
        // One constant holds every mention of the fields' types, so that an unsupported one is reported once.
        impls: quote! {
            #[automatically_derived]
            unsafe impl __private::Record<__Self> for __Class {
                const RECORD: __private::RecordForm<Self> = __private::RecordForm {
                    shapes: const { &[#(#descriptors),*] },
                    build: |__variant, __fields| match __variant {
                        #(#places => #builds,)*
                        _ => ::core::unreachable!(),
                    },
                    variant: |__this| match __this { #(#paths { .. } => #places,)* },
                    part: |__this, __place| #part,
                    part_mut: |__this, __place| #part,
                };
            }
        },
        ..Parts::default()
    }
}

pub fn enumeration(variants: &[(Ident, Name)], docs: &[TokenStream], scoped: bool) -> Parts {
    let (idents, names): (Vec<_>, Vec<_>) = variants.iter().map(|(ident, name)| (ident, &name.text)).unzip();
    // With braces, a variant that is declared as `A()` or `A {}` is made too.
    let variants: Vec<_> = idents.iter().map(|ident| quote_spanned!(at(ident)=> __Class::#ident {})).collect();
    let values: Vec<_> = variants.iter().map(|variant| quote!((#variant as ::core::primitive::i128))).collect();
    let list = quote!(|| ::std::vec![#((::core::convert::From::from(#names), #values)),*]);
    let from = quote! {
        #(if __value == #values { ::core::option::Option::Some(#variants) } else)* { ::core::option::Option::None }
    };
    numbered(&list, Some(docs), scoped, &from, &quote!(match *self { #(#variants => #values,)* }))
}

pub fn flags(ty: &TokenStream, prefix: &str, scoped: bool) -> Parts {
    let parts = numbered(
        &quote!(|| (__FLAGS.values)(#prefix)),
        None,
        scoped,
        &quote!((__FLAGS.from_value)(__value)),
        &quote!((__FLAGS.to_value)(self)),
    );
    let impls = &parts.impls;
    Parts {
        impls: quote!(const __FLAGS: __private::FlagsForm<__Class> = __private::flags_form::<#ty>(); #impls),
        ..parts
    }
}

/// A flag set has no `docs`.
fn numbered(
    values: &TokenStream,
    docs: Option<&[TokenStream]>,
    scoped: bool,
    from_value: &TokenStream,
    to_value: &TokenStream,
) -> Parts {
    let (is_flags, docs) = (docs.is_none(), docs.unwrap_or_default());
    Parts {
        kind: quote!(__private::Kind::Enum { values: #values, scoped: #scoped, is_flags: #is_flags, docs: &[#(#docs),*] }),
        impls: quote! {
            #[automatically_derived]
            unsafe impl __private::Enumeration<__Self> for __Class {
                const IS_FLAGS: ::core::primitive::bool = #is_flags;

                #[inline]
                fn from_value(__value: ::core::primitive::i128) -> ::core::option::Option<Self> {
                    #from_value
                }

                #[inline]
                fn to_value(&self) -> ::core::primitive::i128 {
                    #to_value
                }
            }
        },
        ..Parts::default()
    }
}
