//! What a `virtual` method or an `override` cannot take or return.

use proc_macro2::Span;
use syn::{FnArg, ReturnType, Signature, Type};

use crate::errors::Errors;
use crate::model::Receiver;
use crate::types;

/// `option` is where `virtual` or `override` is written.
pub fn virtual_method(
    signature: &Signature,
    receiver: Option<Receiver>,
    is_scripted: bool,
    option: Span,
    errors: &Errors,
) {
    if matches!(receiver, None | Some(Receiver::Copied)) {
        errors.at_span(option, "a virtual method takes `this: &Obj<Self>`, `&self` or `&mut self`");
    }
    for input in signature.inputs.iter().skip(1) {
        let FnArg::Typed(typed) = input else { continue };
        if types::find(&typed.ty, |ty| matches!(ty, Type::ImplTrait(_))).is_some() {
            errors.at(&typed.ty, "a virtual method's parameters need concrete types");
        } else if is_scripted && types::find(&typed.ty, types::is_mutable_reference).is_some() {
            errors.at(
                &typed.ty,
                "a script's override could keep this borrow; take `Lent<T>`, or add `skip` to keep the method from \
                 scripts",
            );
        } else if is_scripted && types::is_named(types::referent(&typed.ty), &["Lua"]) {
            errors.at(&typed.ty, "a script's override cannot be given `&Lua`; keep what you need in the object");
        }
    }
    if let ReturnType::Type(_, result) = &signature.output
        && types::may_borrow(result)
    {
        errors.at(result, "a virtual method returns an owned value, since a script's override has nothing to lend");
    }
}
