//! A class's type info, fields and trait impls.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::{Parts, at, function, optional, plain};
use crate::model::{Class, Field, Ownership};
use crate::types::outside;

pub fn class(class: &Class, type_name: &str, is_remote: bool) -> Parts {
    let is_value = class.ownership == Ownership::Value;
    let ownership = match class.ownership {
        Ownership::Shared => quote!(Shared),
        Ownership::Counted => quote!(Counted),
        Ownership::Value => quote!(Value),
    };
    let info = quote!(__private::TypeInfo::new::<__Class>(#type_name, __private::Ownership::#ownership));
    let (info, base) = match &class.base {
        None => (info, None),
        Some((member, ty)) => {
            let base = quote_spanned!(at(ty)=> __private::Base::of::<__Class, #ty>(|__this| &__this.#member));
            let info = quote!(unsafe { #info.with_base(__BASE.info, ::core::mem::offset_of!(__Class, #member)) });
            (info, Some(base))
        }
    };
    let base_definition = optional(base.as_ref().map(|_| quote!(__BASE.definition)));
    let base = base.iter();
    let (sealed, case, names) = (class.sealed, class.case as usize, class.fields.iter().map(|field| &field.name.text));
    let members =
        class.fields.iter().map(field).chain(class.operators.iter().map(|operator| function::member(operator, false)));
    let copy = is_value.then(|| {
        quote!(
            const _: () = __private::require_value::<__Class>();
        )
    });
    let from_table = optional(class.from_table.as_ref().map(plain::from_table));
    let identity = (!is_value && !is_remote).then(|| identity(class));
    let local = (!is_remote).then(|| {
        quote!(
            #[automatically_derived]
            impl __private::LocalDeclaration for __Self {}
        )
    });
    Parts {
        kind: quote!(__private::Kind::Class { info: &__INFO, base: #base_definition, sealed: #sealed }),
        members: members.collect(),
        impls: quote! {
            #(const __BASE: __private::Base = #base;)*
            static __INFO: __private::TypeInfo = #info;
            #copy

            #[automatically_derived]
            unsafe impl __runtime::LuaClass<__Self> for __Class {
                const INFO: &'static __private::TypeInfo = &__INFO;
                const IS_VALUE: ::core::primitive::bool = #is_value;
                const CLONE: ::core::option::Option<fn(&Self) -> Self> = __private::Route::<Self, _>::CLONE;
                const FROM_TABLE: ::core::option::Option<fn(__private::Slot<'_>) -> __private::Outcome<Self>> = #from_table;
            }

            #[automatically_derived]
            impl __private::Declaration for __Self {
                const CASE: ::core::primitive::usize = #case;
                const FIELDS: &'static [&'static ::core::primitive::str] = &[#(#names),*];
            }

            #local
            #identity
        },
    }
}

fn identity(class: &Class) -> TokenStream {
    let ancestors = class.base.iter().map(|(_, base)| base);
    quote! {
        #[automatically_derived]
        impl __runtime::ObjectClass for __Self {}

        #[automatically_derived]
        impl __runtime::Is<__Self> for __Self {}

        #(
            #[automatically_derived]
            impl<__Ancestor> __runtime::Is<__Ancestor> for __Self
            where
                #ancestors: __runtime::Is<__Ancestor>,
            {}
        )*
    }
}

fn field(field: &Field) -> TokenStream {
    let Field { member, name, read_only, doc, .. } = field;
    let (name, ty, route) = (&name.text, outside(&field.ty), plain::field_route(&field.ty));
    let storage =
        quote_spanned!(at(&field.ty)=> __private::field_storage::<__Class, #ty, _>(#route, |__this| &__this.#member));
    let index_base = optional(field.index_base);
    let on_change = optional(field.on_change.as_ref().map(|hook| {
        let (span, hook) = (at(hook), outside(hook));
        let checked = quote_spanned!(span=> __private::as_hook::<__Class, _, _>(#hook));
        quote!(|__owner| { let __hook = #checked; unsafe { __private::run_hook(__owner, __hook) } })
    }));
    quote! {
        {
            let __storage = #storage;
            let __options = __private::FieldOptions { read_only: #read_only, index_base: #index_base, on_change: #on_change, doc: #doc };
            __private::Member::Field(unsafe { __private::Field::new(#name, ::core::mem::offset_of!(__Class, #member), __storage, __options) })
        },
    }
}
