//! Finds overloads that can never be chosen. It goes by how types are written, and so reports only sure cases.

use syn::Type;

use crate::model::{Function, Parameter, Receiver};
use crate::types::{self, FLOATS, STRINGS};

fn writes_self(function: &Function) -> bool {
    !matches!(function.receiver, None | Some((Receiver::Shared | Receiver::Copied, _)))
}

/// Whether `earlier` takes every call that `later` could, and ties with it, so that order decides.
pub fn shadows(earlier: &Function, later: &Function) -> bool {
    // Only the one that reads `self` can be called on a const object.
    (!writes_self(earlier) || writes_self(later))
        && earlier.visible_parameters().count() == later.visible_parameters().count()
        && earlier.visible_parameters().zip(later.visible_parameters()).all(|(first, second)| covers(first, second))
}

fn covers(first: &Parameter, second: &Parameter) -> bool {
    match (types::inside(&first.ty, &["Option"]), types::inside(&second.ty, &["Option"])) {
        (Some(first), Some(second)) => takes_all(first, second),
        (None, None) => (first.default.is_some() || second.default.is_none()) && takes_all(&first.ty, &second.ty),
        _ => false,
    }
}

fn takes_all(first: &Type, second: &Type) -> bool {
    let (one, other) = (types::referent(first), types::referent(second));
    let is = |ty, names| types::is_named(ty, names);
    let accepts_const = !types::is_mutable_reference(first);
    types::text(&first) == types::text(&second)
        || (is(one, FLOATS) && is(other, FLOATS))
        || (is(one, STRINGS) && (is(other, STRINGS) || is(other, &["char"])))
        || (accepts_const && types::text(&one) == types::text(&types::inside(other, &["Obj"]).unwrap_or(other)))
}
