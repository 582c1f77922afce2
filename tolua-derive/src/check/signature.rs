//! What each role asks of a function's signature, and the borrows that cannot cross.

use syn::Type;

use super::{member_name, usable};
use crate::errors::Errors;
use crate::model::{Function, OPERATORS, Parameter, Role};
use crate::options::Options;
use crate::types;

pub fn signature(function: &Function, options: &Options<'_>, class: Option<&Type>, errors: &Errors) {
    match function.role {
        Role::Slot => {}
        Role::Constructor if function.name.text == "new" => {}
        _ if class.is_some() => _ = member_name(&function.name, errors),
        _ => _ = usable(&function.name, errors),
    }
    if let Some(fault) = role_fault(function).filter(|_| !options.is_in_doubt()) {
        errors.at_span(function.span, fault);
    }
    if let Some(span) = options.span("chain").filter(|_| function.receiver.is_none() || !returns_nothing(function)) {
        errors.at_span(span, "`chain` returns `self` in place of nothing, so it needs a method with no result");
    }
    let visible: Vec<_> = function.visible_parameters().collect();
    for (place, parameter) in visible.iter().enumerate() {
        self::parameter(parameter, place + 1 == visible.len(), errors);
    }
    result(function, class, errors);
}

fn success(ty: &Type) -> &Type {
    types::success(ty).unwrap_or(ty)
}

fn returns_nothing(function: &Function) -> bool {
    types::is_unit(success(&function.result))
}

fn role_fault(function: &Function) -> Option<String> {
    let (count, has_self, gives) =
        (function.visible_parameters().count(), function.receiver.is_some(), !returns_nothing(function));
    let takes_number = function
        .visible_parameters()
        .next()
        .is_some_and(|index| !types::is_named(types::referent(&index.ty), &["str", "String", "bool"]));
    let (holds, expected) = match (function.role, function.name.text.trim_start_matches('.')) {
        (Role::Get, _) => {
            (count == 0 && gives, "a getter takes no arguments and returns the value: `fn(&self) -> T`".to_owned())
        }
        (Role::Set, _) => (count == 1, "a setter takes one value: `fn(&mut self, value: T)`".to_owned()),
        (Role::Constructor, _) => {
            let made = types::payload(&function.result);
            let plausible = gives && !types::is_scalar(made) && matches!(made, Type::Path(_));
            (
                !has_self && plausible,
                "a constructor takes no `self`, and returns `Self` or `Obj<Self>`, perhaps in a `Result`".to_owned(),
            )
        }
        (Role::Slot, "geti") => (
            has_self && count == 1 && gives && takes_number,
            "an indexer's getter is `fn(&self, index: N) -> T`, where `N` is a number".to_owned(),
        ),
        (Role::Slot, "seti") => (
            has_self && count == 2 && takes_number,
            "an indexer's setter is `fn(&mut self, index: N, value: T)`, where `N` is a number".to_owned(),
        ),
        (Role::Slot, operator) => {
            let operands = OPERATORS.iter().find(|(name, _)| *name == operator)?.1;
            let compares = ["eq", "lt", "le"].contains(&operator);
            let answer = types::payload(&function.result);
            let fits = gives && !(compares && types::is_scalar(answer) && !types::is_named(answer, &["bool"]));
            let (other, result) = (if operands == 1 { ", other: T" } else { "" }, if compares { "bool" } else { "R" });
            (
                has_self && count == operands && fits,
                format!("the operator `{operator}` is `fn(&self{other}) -> {result}`"),
            )
        }
        _ => return None,
    };
    (!holds).then_some(expected)
}

fn parameter(parameter: &Parameter, is_last: bool, errors: &Errors) {
    let ty = &parameter.ty;
    if let Some(escaping) = types::find(&types::without_callback_arguments(ty), types::is_static_reference) {
        errors.at(
            escaping,
            "a script's value is borrowed only for the call, so it cannot be `'static`; take an owned value such as \
             `String` or `Obj<T>`",
        );
    } else if let Some(opaque) = types::find(ty, |ty| matches!(ty, Type::ImplTrait(_))) {
        errors.at(
            opaque,
            "Lua cannot choose a type for this `impl`; name a concrete one (for a function, `Callback<Args, R>`), or \
             hide the function with `#[lua(skip)]`",
        );
    } else if let Some(pointer) = types::find(ty, |ty| matches!(ty, Type::Ptr(_))) {
        errors.at(pointer, "a script cannot pass a raw pointer safely; take a reference or an `Obj<T>`");
    } else if types::is_named(ty, &["Variadic", "MultiValue"]) && (!is_last || parameter.default.is_some()) {
        errors.at(ty, "this takes all the remaining arguments, so it must be last and can have no default");
    }
}

fn result(function: &Function, class: Option<&Type>, errors: &Errors) {
    let ty = function.given();
    let is_own = |ty: &Type| {
        let receiver = function.receiver.as_ref();
        receiver
            .is_some_and(|(_, this)| types::is_class(ty, this) || class.is_some_and(|class| types::is_class(ty, class)))
    };
    let is_chaining = matches!(types::payload(ty), Type::Reference(it) if is_own(&it.elem));
    if matches!(types::bare(ty), Type::Never(_)) {
        errors.at(ty, "a bound function must return; to raise an error in Lua, return a `Result`");
    } else if let Some(escaping) = types::find(success(ty), types::is_mutable_reference).filter(|_| !is_chaining) {
        errors.at(
            escaping,
            "this borrow would escape to a script, which may keep it; make the field `pub` so that scripts get a live \
             view, return an `Obj<T>`, or hide the function with `#[lua(skip)]`",
        );
    } else if let Some(opaque) = types::find(ty, |ty| matches!(ty, Type::ImplTrait(_))) {
        errors.at(
            opaque,
            "the only `impl` that can be returned is `impl Iterator<Item = T>`, alone or in a `Result`; name a \
             concrete type, or hide the function with `#[lua(skip)]`",
        );
    }
}
