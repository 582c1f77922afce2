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
    let otherwise = if let Some(parts) = parts(ty) {
        let routes = parts.into_iter().map(result);
        quote_spanned!(at(ty)=> __private::ByParts((#(#routes,)*)))
    } else {
        quote_spanned!(at(ty)=> __private::Route::<#written, _>::FALLIBLE)
    };
    quote_spanned!(at(ty)=> (__private::Route::<#written, _>::RESULT, #otherwise))
}

/// The longest tuple that the runtime converts.
const MAX_TUPLE: usize = 12;

/// The parts of a result that each get a route, so that one with only mlua's traits does not take the rest with it.
fn parts(ty: &Type) -> Option<Vec<&Type>> {
    let inner = match types::bare(ty) {
        Type::Tuple(it) => return (1..=MAX_TUPLE).contains(&it.elems.len()).then(|| it.elems.iter().collect()),
        Type::Reference(it) if it.mutability.is_none() => &it.elem,
        _ if types::is_named(ty, &["HashMap", "BTreeMap"]) => {
            let mut arguments = types::type_arguments(types::last_segment(ty)?);
            return Some(vec![arguments.next()?, arguments.next()?]);
        }
        _ => types::success(ty).or_else(|| types::inside(ty, &["Option", "Vec"]))?,
    };
    let is_fallible_borrow = types::success(ty).is_some() && matches!(types::payload(ty), Type::Reference(_));
    (is_fallible_borrow || parts(inner).is_some()).then(|| vec![inner])
}

pub fn result_type(ty: &Type) -> TokenStream {
    if types::is_unit(ty) {
        return quote!(__private::Type::Nothing);
    }
    let (written, route) = (outside(ty), result(ty));
    quote_spanned!(at(ty)=> __private::result_type::<#written, _>(#route))
}

pub fn view(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> __private::Route::<#written, _>::VIEW.as_ref())
}

pub fn field(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> (__private::Route::<#written, _>::FIELD, __private::Route::<#written, _>::RESULT, __private::Route::<#written, _>::LIST))
}

pub fn field_type(ty: &Type) -> TokenStream {
    let (written, route) = (outside(ty), field(ty));
    quote_spanned!(at(ty)=> __private::field_type::<#written, _>(#route))
}
