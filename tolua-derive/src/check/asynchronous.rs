//! What an `async fn` cannot be, and what it cannot take.

use syn::{FnArg, Signature, Type};

use crate::errors::Errors;
use crate::model::{Function, Role};
use crate::types;

pub fn asynchronous(function: &Function, signature: &Signature, errors: &Errors) {
    // Without the feature, that is the one mistake to report.
    let Some(token) = signature.asyncness.filter(|_| cfg!(feature = "async")) else { return };
    if let Some(fault) = role_fault(function) {
        return errors.at(token, fault);
    }
    let inputs = signature.inputs.iter().skip(usize::from(function.receiver.is_some()));
    for (input, parameter) in inputs.zip(&function.parameters) {
        if let FnArg::Typed(written) = input
            && is_borrowed(&parameter.ty)
        {
            errors.at(
                &written.ty,
                "an `async fn` cannot keep an argument borrowed while it waits; take an owned value such as \
                 `Obj<T>` or `Vec<T>`",
            );
        }
    }
}

fn role_fault(function: &Function) -> Option<&'static str> {
    match function.role {
        Role::Call if function.is_virtual => Some("a virtual method cannot be `async`; make this an ordinary method"),
        Role::Call => None,
        Role::Constructor => Some(
            "a constructor cannot be `async`; make this a static function, with a name other than `new` or `create`",
        ),
        _ => Some("a property, an indexer or an operator cannot be `async`; make this an ordinary function"),
    }
}

fn is_borrowed(ty: &Type) -> bool {
    let is_refused = |ty: &Type| types::is_static_reference(ty) || matches!(ty, Type::ImplTrait(_));
    // The references in a callback's type are what it is called with.
    let is_callback = |ty: &Type| types::is_named(ty, &["Callback"]);
    types::may_borrow(ty)
        && !types::is_copied_for_future(ty)
        && types::find(ty, |ty| is_refused(ty) || is_callback(ty)).is_none()
}
