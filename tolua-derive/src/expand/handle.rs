//! The extension trait that puts methods on `Obj<T>`, and the tables behind the virtual ones.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{FnArg, Ident, ReturnType, Type, parse_quote};

use super::{enclosed, function, opaque};
use crate::model::{Block, Dispatch, HandleMethod, Instance, Receiver};
use crate::types::{self, at, outside};

/// What tells virtual methods apart among a class's ancestors: FNV-1a of the Rust name.
fn key(name: &Ident) -> u64 {
    name.to_string()
        .bytes()
        .fold(0xCBF2_9CE4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3))
}

/// The base's method of that name. It is spelt the same in each use, so that the compiler merges their errors.
pub fn overridden(name: &Ident) -> TokenStream {
    let key = key(name);
    quote_spanned!(at(name)=> __private::overridden::<__Self, #key, _>())
}

pub fn handle_methods(block: &Block, instance: &Instance) -> TokenStream {
    let (runtime, name, class) = (&block.runtime, &block.handle_trait, &instance.ty);
    let tables = block.handle_methods.iter().map(table);
    let offered: Vec<_> =
        block.handle_methods.iter().filter(|it| !matches!(it.dispatch, Dispatch::Override { .. })).collect();
    let mut outputs = Vec::new();
    let declarations = offered.iter().map(|method| {
        let (conditions, signature) = (&method.conditions, types::replace_self(&signature(method, runtime), class));
        let signature = opaque::hoist(&signature, conditions, &mut outputs);
        let doc = format!("Calls `{}::{}`.", types::text(class), method.signature.ident);
        quote!(#conditions #[doc = #doc] #signature;)
    });
    let declarations: Vec<_> = declarations.collect();
    let definitions = offered.iter().map(|method| {
        let (conditions, signature, body) = (&method.conditions, outside(&signature(method, runtime)), body(method));
        quote!(#conditions #[inline] #signature { #body })
    });
    let doc = format!("The methods of `{}` that are called on a handle to it or to a subclass.", types::text(class));
    let (declaration, implementation) = (!offered.is_empty())
        .then(|| {
            let declaration = quote! {
                #[doc = #doc]
                #[allow(async_fn_in_trait, dead_code, private_bounds, private_interfaces)]
                #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
                pub trait #name<#(#outputs),*> { #(#declarations)* }
            };
            let bounds = quote!(__runtime::ObjectClass + __runtime::Is<__Self>);
            let header = quote!(impl<__Derived: #bounds> #name for __runtime::Obj<__Derived>);
            (declaration, quote!(#[allow(private_bounds, private_interfaces)] #header where for<'__any> __Self: __private::HasHandles { #(#definitions)* }))
        })
        .unzip();
    let items = enclosed(runtime, Some(instance), &quote!(#(#tables)* #implementation));
    if block.handle_methods.is_empty() { quote!() } else { quote!(#declaration #items) }
}

fn parameters(method: &HandleMethod) -> (Vec<Ident>, Vec<Type>) {
    let typed = method
        .signature
        .inputs
        .iter()
        .skip(1)
        .filter_map(|input| if let FnArg::Typed(it) = input { Some(&it.ty) } else { None });
    typed.enumerate().map(|(place, ty)| (format_ident!("__argument{place}"), (**ty).clone())).unzip()
}

/// What the method gives on success, and whether it is written as a `Result`.
fn success(method: &HandleMethod) -> (Type, bool) {
    let ReturnType::Type(_, ty) = &method.signature.output else { return (parse_quote!(()), false) };
    types::success(ty).map_or(((**ty).clone(), false), |inner| (inner.clone(), true))
}

/// The signature in the trait. A virtual method can always fail, because a script's version can.
fn signature(method: &HandleMethod, runtime: &TokenStream) -> TokenStream {
    let (syn::Signature { ident, generics, output, .. }, (names, types)) = (&method.signature, parameters(method));
    let (success, _) = success(method);
    let output = if matches!(method.dispatch, Dispatch::Direct) {
        types::without_captures(output).into_token_stream()
    } else {
        quote!(-> #runtime::Result<#success>)
    };
    let where_clause = &generics.where_clause;
    let asyncness = method.signature.asyncness;
    quote!(#asyncness fn #ident #generics(&self, #(#names: #types),*) #output #where_clause)
}

/// Calls the class's own function, with a handle in `__this`.
fn call(method: &HandleMethod) -> TokenStream {
    let (ident, (names, _)) = (&method.signature.ident, parameters(method));
    let this = match method.receiver {
        Receiver::Handle | Receiver::Copied => quote!(::core::clone::Clone::clone(__this)),
        Receiver::HandleRef => quote!(__this),
        Receiver::Shared => quote!(&*__this.try_borrow()?),
        Receiver::Exclusive => quote!(&mut *__this.try_borrow_mut()?),
    };
    let wait = method.signature.asyncness.map(|_| quote!(.await));
    quote!(<__Self>::#ident(#this, #(#names),*) #wait)
}

fn body(method: &HandleMethod) -> TokenStream {
    let (key, (names, _)) = (key(&method.signature.ident), parameters(method));
    let table = quote!(<__Self as __private::HasVirtual<#key, __private::Here>>::method());
    let run = quote!(|__version, __object, (#(#names,)*)| __version(__object, #(#names),*));
    let arguments = quote!((#(#names,)*));
    match &method.dispatch {
        Dispatch::Virtual { name: Some(_) } => {
            quote_spanned!(at(&method.signature.ident)=> #table.dispatch(self, #arguments, #run))
        }
        Dispatch::Virtual { name: None } => quote!(#table.dispatch_in_rust(self, #arguments, #run)),
        Dispatch::Direct | Dispatch::Override { .. } => {
            let call = call(method);
            quote!(let __this = self.as_base::<__Self>(); #call)
        }
    }
}

/// The class's own version of a virtual method, as a function of an untyped handle.
fn version(method: &HandleMethod) -> TokenStream {
    let ((names, mut types), (success, is_result), call) = (parameters(method), success(method), call(method));
    types.iter_mut().for_each(types::erase_lifetimes);
    let (types, success): (Vec<_>, _) = (types.iter().map(outside).collect(), outside(&success));
    let result = if is_result {
        quote!(let __result = #call; __private::error_route(&__result).convert(__result))
    } else {
        quote!(::core::result::Result::Ok(#call))
    };
    quote! {
        type __Version = fn(&__private::AnyObj, #(#types),*) -> __runtime::Result<#success>;
        const fn __version() -> __Version where for<'__any> __Self: __private::HasHandles {
            |__object, #(#names),*| {
                let __this = __private::as_class::<__Self>(__object);
                #result
            }
        }
    }
}

fn table(method: &HandleMethod) -> TokenStream {
    let (ident, conditions, version) = (&method.signature.ident, &method.conditions, version(method));
    let key = key(ident);
    let items = match &method.dispatch {
        Dispatch::Direct => return quote!(),
        Dispatch::Override { is_bound } => {
            let overridden = overridden(ident);
            let skipped = (!is_bound).then(|| quote_spanned!(at(ident)=> const _: () = #overridden.skipped();));
            quote_spanned! {at(ident)=>
                #skipped
                const __VERSION: __Version = __version();
                __private::inventory::submit!(#overridden.by::<__Version>(&__VERSION));
            }
        }
        Dispatch::Virtual { name } => {
            let name = name.as_ref().map_or_else(|| quote!(""), function::name);
            let made = quote_spanned!(at(ident)=> __method());
            quote! {
                const fn __method() -> __private::Virtual<__Version> where for<'__any> __Self: __private::HasHandles {
                    __private::Virtual::new::<__Self>(#name, __version())
                }
                static __METHOD: __private::Virtual<__Version> = #made;

                #[automatically_derived]
                impl __private::HasVirtual<#key, __private::Here> for __Self {
                    type Version = __Version;
                    const NAME: &'static ::core::primitive::str = #name;

                    fn method() -> &'static __private::Virtual<__Version> {
                        &__METHOD
                    }
                }
            }
        }
    };
    quote!(#conditions const _: () = { #version #items };)
}

/// Lets a subclass find its bases' virtual methods.
pub fn inherited(base: &TokenStream) -> TokenStream {
    quote! {
        #[automatically_derived]
        impl<const __KEY: ::core::primitive::u64, __Way> __private::HasVirtual<__KEY, __private::Above<__Way>> for __Self
        where
            #base: __private::HasVirtual<__KEY, __Way>,
        {
            type Version = <#base as __private::HasVirtual<__KEY, __Way>>::Version;
            const NAME: &'static ::core::primitive::str = <#base as __private::HasVirtual<__KEY, __Way>>::NAME;

            fn method() -> &'static __private::Virtual<Self::Version> {
                <#base as __private::HasVirtual<__KEY, __Way>>::method()
            }
        }
    }
}
