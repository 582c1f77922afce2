//! Finds overloads that can never be chosen. It goes by how types are written, and so reports only sure cases.

use std::ops::RangeInclusive;

use syn::Type;

use crate::model::{Function, Parameter};
use crate::types::{self, FLOATS, INTEGERS, STRINGS};

fn is_optional(parameter: &Parameter) -> bool {
    parameter.default.is_some() || types::is_named(&parameter.ty, &["Option"])
}

fn arity(parameters: &[&Parameter]) -> RangeInclusive<usize> {
    parameters.iter().rposition(|parameter| !is_optional(parameter)).map_or(0, |last| last + 1)..=parameters.len()
}

/// Whether `earlier` is chosen for every call that `later` could take.
pub fn shadows(earlier: &Function, later: &Function) -> bool {
    let (first, second): (Vec<_>, Vec<_>) =
        (earlier.visible_parameters().collect(), later.visible_parameters().collect());
    let counts = arity(&first);
    arity(&second).all(|count| counts.contains(&count))
        && first.iter().zip(second).all(|(first, second)| {
            (is_optional(first) || !is_optional(second)) && takes_all(required(&first.ty), required(&second.ty))
        })
}

fn required(ty: &Type) -> &Type {
    types::inside(ty, &["Option"]).unwrap_or(ty)
}

fn takes_all(first: &Type, second: &Type) -> bool {
    let (one, other) = (types::referent(first), types::referent(second));
    let is = |ty, names| types::is_named(ty, names);
    let accepts_const = !types::is_mutable_reference(first);
    types::text(&first) == types::text(&second)
        || is(one, &["Value", "LuaValue"])
        || (is(one, FLOATS) && (is(other, FLOATS) || is(other, INTEGERS)))
        || (is(one, STRINGS) && (is(other, STRINGS) || is(other, &["char"])))
        || (accepts_const && types::text(&one) == types::text(&types::inside(other, &["Obj"]).unwrap_or(other)))
}
