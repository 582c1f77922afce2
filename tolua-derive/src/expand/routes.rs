//! Expressions that choose between our conversions and mlua's for a type, and that describe it.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, Type};

use crate::types::{self, at, outside};

pub fn parameter(ty: &Type) -> TokenStream {
    let wraps = matches!(types::bare(types::inside(ty, &["Option"]).unwrap_or(ty)), Type::Reference(_))
        || types::is_named(ty, &["Variadic", "LuaVariadic"]);
    let which = if wraps { "REFERENCE" } else { "PARAMETER" };
    let (written, which) = (outside(ty), Ident::new(which, at(ty)));
    quote_spanned!(at(ty)=> __private::Route::<#written, _>::#which)
}

pub fn parameter_type(ty: &Type) -> TokenStream {
    let (written, route) = (outside(ty), parameter(ty));
    quote_spanned!(at(ty)=> __private::parameter_type::<#written, _>(#route))
}

pub fn result(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> (__private::Route::<#written, _>::RESULT, __private::Route::<#written, _>::FALLIBLE))
}

pub fn result_type(ty: &Type) -> TokenStream {
    if types::is_unit(ty) {
        return quote!(__private::Type::Nothing);
    }
    let (written, route) = (outside(ty), result(ty));
    quote_spanned!(at(ty)=> __private::result_type::<#written, _>(#route))
}

pub fn field(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> (__private::Route::<#written, _>::FIELD, __private::Route::<#written, _>::RESULT, __private::Route::<#written, _>::LIST))
}

pub fn field_type(ty: &Type) -> TokenStream {
    let (written, route) = (outside(ty), field(ty));
    quote_spanned!(at(ty)=> __private::field_type::<#written, _>(#route))
}
