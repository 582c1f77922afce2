//! Expressions that choose between our conversions and mlua's for a type, and that describe it.

use std::cell::Cell;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Ident, Type};

use crate::types::{self, at, outside};

pub fn parameter(ty: &Type) -> TokenStream {
    let wraps = matches!(types::bare(types::inside(ty, &["Option"]).unwrap_or(ty)), Type::Reference(_))
        || types::is_named(ty, &["Variadic", "LuaVariadic"]);
    let which = if wraps { "REFERENCE" } else { "PARAMETER" };
    let (written, which) = (outside(ty), Ident::new(which, at(ty)));
    let parts = parts(ty, "Inward").unwrap_or_else(|| quote!(__private::Theirs));
    quote_spanned!(at(ty)=> (__private::Route::<#written, _>::#which, #parts))
}

/// Our route, or else one that converts nothing. It takes the compiler far less work than inferring the parts.
pub fn parameter_if_ours(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> (__private::Route::<#written, _>::PARAMETER_IF_OURS, ()))
}

/// See [`parameter_if_ours`].
pub fn result_if_ours(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> __private::Route::<#written, _>::RESULT_IF_OURS)
}

/// Whether it is just a name, which is nearly always a class. If it is not ours, `any` describes it well enough.
fn shows_no_parts(ty: &Type) -> bool {
    types::last_segment(types::referent(types::payload(ty))).is_some_and(|segment| segment.arguments.is_none())
}

pub fn parameter_type(ty: &Type) -> TokenStream {
    let (written, route) = (outside(ty), if shows_no_parts(ty) { parameter_if_ours(ty) } else { parameter(ty) });
    quote_spanned!(at(ty)=> __private::parameter_type::<#written, _>(#route))
}

pub fn result(ty: &Type) -> TokenStream {
    let which = if types::success(ty).is_some() { "FALLIBLE" } else { "RESULT" };
    let (written, which) = (outside(ty), Ident::new(which, at(ty)));
    parts(ty, "Outward").unwrap_or_else(|| quote_spanned!(at(ty)=> __private::Route::<#written, _>::#which))
}

/// How many parts that need a route aliases may add to those that a type spells out.
const HIDDEN_PARTS: usize = 12;

/// A route for each part, so that one with only mlua's traits does not take the rest with it. None where that plainly
/// cannot happen, which spares the compiler the work.
fn parts(ty: &Type, direction: &str) -> Option<TokenStream> {
    if is_plainly_ours(ty) {
        return None;
    }
    let spelled_out = Cell::new(0);
    types::find(ty, |_| {
        spelled_out.update(|count| count + 1);
        false
    });
    let (written, direction) = (outside(ty), Ident::new(direction, at(ty)));
    let steps = std::iter::repeat_n(quote_spanned!(at(ty)=> .route_next()), spelled_out.get() + HIDDEN_PARTS);
    Some(
        quote_spanned!(at(ty)=> __private::infer::<__private::#direction, #written, _>(|__parts| __parts #(#steps)*.end())),
    )
}

fn is_plainly_ours(ty: &Type) -> bool {
    match types::bare(ty) {
        Type::Reference(it) => it.mutability.is_some() || types::is_lua(ty) || is_plainly_ours(&it.elem),
        Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }) => is_plainly_ours(elem),
        Type::Tuple(it) => it.elems.iter().all(is_plainly_ours),
        _ if types::is_scalar(ty) || types::is_named(ty, types::HANDLES) => true,
        _ => match types::success(ty).or_else(|| types::inside(ty, &["Option", "Vec"])) {
            Some(inner) => is_plainly_ours(inner),
            None => types::is_named(ty, &["Self", types::SELF_ALIAS]),
        },
    }
}

pub fn result_type(ty: &Type) -> TokenStream {
    if types::is_unit(ty) {
        return quote!(__private::Type::Nothing);
    }
    let (written, route) = (outside(ty), if shows_no_parts(ty) { result_if_ours(ty) } else { result(ty) });
    quote_spanned!(at(ty)=> __private::result_type::<#written, _>(#route))
}

pub fn view(ty: &Type) -> TokenStream {
    let written = outside(ty);
    quote_spanned!(at(ty)=> __private::Route::<#written, _>::VIEW.as_ref())
}

pub fn field(ty: &Type) -> TokenStream {
    let (written, parts) = (outside(ty), parts(ty, "BothWays").unwrap_or_else(|| quote!(__private::Theirs)));
    let route = quote_spanned!(at(ty)=> __private::Route::<#written, _>);
    quote_spanned!(at(ty)=> (#route::FIELD, #route::RESULT, #route::LIST, #parts))
}

pub fn field_type(ty: &Type) -> TokenStream {
    let (written, route) = (outside(ty), field(ty));
    quote_spanned!(at(ty)=> __private::field_type::<#written, _>(#route))
}
