//! A class's type info, fields and trait impls.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Member, Type};

use super::refusals::{Refusals, Source};
use super::{Parts, function, handle, measure, optional, plain, routes};
use crate::model::{Class, Field, Ownership};
use crate::types::{at, outside};

/// `written` is the class's type in the user's tokens, and `nesting` counts the classes that it is inside.
pub fn class(class: &Class, written: &TokenStream, type_name: &str, nesting: &TokenStream, is_remote: bool) -> Parts {
    let is_value = class.ownership == Ownership::Value;
    let ownership = match class.ownership {
        Ownership::Shared => quote!(Shared),
        Ownership::Counted => quote!(Counted),
        Ownership::Value => quote!(Value),
    };
    let info = quote!(__private::TypeInfo::new::<__Class>(#type_name, __private::Ownership::#ownership, __private::Route::<__Class, _>::TRACE));
    let plan = measure::class_plan(is_remote);
    let info = quote!(#info.with_measure::<__Class, #plan>());
    let (info, base) = match &class.base {
        None => (info, None),
        Some((member, ty)) => {
            let (witness, span, ty) = (witness(member, ty), at(ty), outside(ty));
            let base = quote_spanned!(span=> __private::base::<__Class, #ty>(#witness));
            let info = quote!(#info.with_base(__BASE.info, ::core::mem::offset_of!(__Class, #member)));
            (info, Some(base))
        }
    };
    let base_definition = optional(base.as_ref().map(|_| quote!(__BASE.definition)));
    let base = base.iter();
    let (sealed, case, names) = (class.sealed, class.case as usize, class.fields.iter().map(|field| &field.name.text));
    let members = class.fields.iter().map(field).chain(class.operators.iter().map(function::member));
    let mut refusals = Refusals::of(&class.operators, Source::Operators);
    class.fields.iter().filter(|field| field.is_second_base).for_each(|field| refusals.second_base(field));
    let copy = is_value.then(|| quote!(const _: () = <#written as __private::ValueClass>::IS_COPY;));
    let threads =
        quote_spanned!(at(written)=> __private::the_send_feature_needs_classes_to_be_send_and_sync::<__Class>());
    let from_table = optional(class.from_table.as_ref().map(plain::from_table));
    let index_base = optional(class.index_base);
    let table_keys = optional(class.from_table.as_ref().map(plain::keys_and_defaults));
    let identity = (!is_value && !is_remote).then(|| identity(class));
    Parts {
        kind: quote! {
            __private::Kind::Class {
                info: &__INFO, base: #base_definition, sealed: #sealed, index_base: #index_base, table_keys: #table_keys
            }
        },
        members: members.collect(),
        refusals,
        impls: quote! {
            #(const __BASE: __private::Base = #base;)*
            static __INFO: __private::TypeInfo = unsafe { #info };
            #copy
            const _: () = #threads;

            #[automatically_derived]
            unsafe impl __runtime::LuaClass<__Self> for __Class {
                const INFO: &'static __private::TypeInfo = &__INFO;
                const IS_VALUE: ::core::primitive::bool = #is_value;
                const CLONE: ::core::option::Option<fn(&Self) -> Self> = __private::Route::<Self, _>::CLONE;
                const FROM_TABLE: ::core::option::Option<fn(__private::Slot<'_>) -> __private::Outcome<Self>> =
                    #from_table;
            }

            #[automatically_derived]
            unsafe impl __private::Declaration for __Self {
                const CASE: ::core::primitive::usize = #case;
                const NESTING: ::core::primitive::usize = #nesting;
                const FIELDS: &'static [&'static ::core::primitive::str] = &[#(#names),*];
            }

            #identity
        },
    }
}

fn identity(class: &Class) -> TokenStream {
    let inherited = class.base.as_ref().map(|(_, base)| {
        let base = outside(base);
        let virtual_methods = handle::inherited(&base);
        quote! {
            #virtual_methods

            #[automatically_derived]
            impl<__Ancestor> __runtime::Is<__Ancestor> for __Self where #base: __runtime::Is<__Ancestor> {}
        }
    });
    quote! {
        #inherited

        #[automatically_derived]
        unsafe impl __runtime::ObjectClass for __Self {}

        #[automatically_derived]
        impl __runtime::Is<__Self> for __Self {}
    }
}

/// A closure that compiles only if the class has an aligned field of exactly that type, which safe code may change.
///
/// The reference refuses a union's field and a packed one. The raw pointer, unlike a reference, is never coerced to
/// another type. A field that is reached through `Deref` passes here, and is refused by `offset_of!`.
fn witness(member: &Member, ty: &Type) -> TokenStream {
    quote_spanned! {at(ty)=> |__this| {
        let __field = &mut __this.#member;
        &raw mut *__field
    }}
}

fn field(field: &Field) -> TokenStream {
    let Field { member, name, ty, read_only, is_shadowable, doc, .. } = field;
    let (name, written, route, witness) = (&name.text, outside(ty), routes::field(ty), witness(member, ty));
    let storage = quote_spanned!(at(ty)=> __private::field_storage::<__Class, #written, _>(#route, #witness));
    let index_base = optional(field.index_base);
    let on_change = optional(field.on_change.as_ref().map(|hook| {
        let (span, hook) = (at(hook), outside(hook));
        let run = quote_spanned!(span=> |__this: &mut __Class| __private::run_hook(__this, || #hook));
        // The user's expression stays outside the `unsafe` block.
        quote!(|__owner| { let __run = #run; unsafe { __private::with_owner(__owner, __run) } })
    }));
    quote! {
        {
            let (__storage, __offset) = (#storage, ::core::mem::offset_of!(__Class, #member));
            let __options = __private::FieldOptions {
                read_only: #read_only,
                is_shadowable: #is_shadowable,
                index_base: #index_base,
                on_change: #on_change,
                doc: #doc,
            };
            __private::Member::Field(unsafe { __private::Field::new(#name, __offset, __storage, __options) })
        },
    }
}
