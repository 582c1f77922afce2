//! The error texts. Those that tolua++ has are kept to the letter, with help on the lines after them.

use std::ffi::c_int;
use std::fmt::Write;

use super::call::Call;
use super::fault::{Cause, Fault, complaint};
use super::slot::kinds;
use super::vm::{AnyKey, Reader};
use crate::descriptor::{Entry, Function, Parameter, Role, Type};
use crate::object::{Mode, TypeInfo};

pub(crate) const NO_OBJECT: &str = "[no object]";
pub(crate) const OUT_OF_RANGE: &str = "array indexing out of range.";
pub(crate) const CONST_ARRAY: &str = "value of const array cannot be changed";
pub(crate) const INVALID_OPERAND: &str = "Attempt to perform operation on an invalid operand";
const BUSY_ADVICE: &str = "a method that runs scripts can take `this: &Obj<Self>`, which holds no borrow.";
pub(crate) const INDENT: &str = "     ";

pub(crate) fn bad_index(got: &str) -> String {
    format!("invalid type in array indexing.\n{INDENT}value is '{got}'; 'number' expected.\n")
}

pub(crate) fn failure(place: &str, fault: &Fault) -> String {
    format!("error in {place}.\n{INDENT}{fault}")
}

pub(super) fn place(entry: &Entry) -> String {
    format!(
        "{} '{}'",
        if matches!(entry.role, Role::Get | Role::Set) { "accessing variable" } else { "function" },
        entry.label()
    )
}

/// The whole message for a fault in a call.
#[cold]
pub(super) fn describe(call: &Call<'_>, fault: &Fault) -> String {
    let details = fault.details();
    let entry = details.entry.unwrap_or(call.entry);
    let name = entry.label();
    let is_accessor = matches!(entry.role, Role::Get | Role::Set);
    let of_receiver = entry.receiver.is_some() && details.position == Some(call.receiver_index);
    let place = place(entry);
    let path = &details.path;
    let bad_argument = |complaint: &str| {
        let number = details.position.unwrap_or_default() - call.receiver_index + 1;
        format!("error in {place}.\n{INDENT}argument #{number}{path} {complaint}.\n")
    };
    let mut help = Vec::new();
    let mut text = match &details.cause {
        Cause::Verbatim(message) => return message.clone(),
        Cause::Dead(_) if of_receiver => format!("invalid 'self' in {place}\n{INDENT}{fault}.\n"),
        Cause::Mismatch { got, want, .. } if of_receiver && (is_accessor || got == "nil") => {
            format!("invalid 'self' in {place}\n{INDENT}self is '{got}'; '{want}' expected.\n")
        }
        Cause::Mismatch { got, want, why } if details.position.is_some() => {
            let (complaint, why) = complaint(got, want, why.as_deref());
            help.extend(why.map(str::to_owned));
            if is_accessor {
                help.push(format!("the variable is '{name}{path}'"));
                format!("invalid type in variable assignment.\n{INDENT}value {complaint}.\n")
            } else {
                help.extend(argument_help(call, fault, of_receiver));
                bad_argument(&complaint)
            }
        }
        Cause::Const(class) if !is_accessor && details.position.is_some() => {
            let want = entry.receiver.filter(|_| of_receiver).map_or(*class, |own| own.name);
            bad_argument(&format!("is 'const {class}'; '{want}' expected"))
        }
        Cause::Dead(_) if !is_accessor && details.position.is_some() => bad_argument(&format!("is invalid: {fault}")),
        Cause::Busy(_) if of_receiver => format!("{}\n{INDENT}{BUSY_ADVICE}\n", failure(&place, fault)),
        _ => failure(&place, fault),
    };
    for line in help {
        let _ = writeln!(text, "{INDENT}{line}.");
    }
    text
}

fn argument_help(call: &Call<'_>, fault: &Fault, of_receiver: bool) -> Vec<String> {
    let (entry, details) = (call.entry, fault.details());
    let name = entry.label();
    if of_receiver {
        let is_method = entry.role == Role::Call;
        return is_method.then(|| format!("a method needs a colon: object:{name}(...)")).into_iter().collect();
    }
    if entry.candidates.len() > 1 {
        let signatures = entry.functions().map(|function| format!("\n{INDENT}  {}", signature(function)));
        return vec![format!("no overload takes these arguments; there are:{}", signatures.collect::<String>())];
    }
    let place = details.position.and_then(|position: c_int| usize::try_from(position - call.first_argument).ok());
    let parameter = entry.functions().next().zip(place).and_then(|(function, place)| visible(function).nth(place));
    let mut help: Vec<_> =
        parameter.map(|it| format!("the parameter is '{}{}'", it.name, details.path)).into_iter().collect();
    let is_loose = entry.receiver.is_none() && entry.static_of.is_none();
    if is_loose && place == Some(0) && details.path.is_empty() && has_raw_key(call, call.first_argument, entry.key) {
        help.push(format!("a module's function needs a dot: module.{name}(...)"));
    }
    help
}

/// Whether the argument is a table with this key, as the module is that a colon passes.
fn has_raw_key(call: &Call<'_>, index: c_int, key: &str) -> bool {
    let stack = &call.stack;
    let is_table = index <= call.last_argument && call.slot(index).is(kinds::TABLE);
    if !is_table || stack.reserve(0).and_then(|()| stack.push_bytes(key.as_bytes())).is_err() {
        return false;
    }
    let key = AnyKey::at(stack.l, stack.top());
    // SAFETY: the table and the key are on the stack, and there is room.
    unsafe { Reader::of_table(stack.l, index).get(key) }.is_some()
}

/// For a call of something that has no `.call`.
pub(super) fn not_callable(class: Option<&TypeInfo>) -> String {
    let help = class.map(|class| format!("\n{INDENT}the class '{}' has no constructor named 'new'.\n", class.name));
    format!("Attempt to call a non-callable object.{}", help.unwrap_or_default())
}

fn visible(function: &Function) -> impl Iterator<Item = &Parameter> {
    function.parameters.iter().filter(|parameter| !matches!(parameter.ty, Type::Context))
}

fn signature(function: &Function) -> String {
    let parameters = visible(function).map(|Parameter { name, ty, default }| match (ty, default) {
        (_, Some(default)) => format!("{name}: {ty} = {default}"),
        (Type::Optional(_), _) => format!("{name}?: {ty}"),
        (Type::Variadic(_), _) => format!("...: {ty}"),
        _ => format!("{name}: {ty}"),
    });
    format!("{}({})", function.name, parameters.collect::<Vec<_>>().join(", "))
}

/// What `self` is expected to be: a const object will do only if no overload writes to it.
pub(super) fn wanted_receiver(call: &Call<'_>, class: &str) -> String {
    let mut modes = call.entry.functions().map(|function| function.receiver).peekable();
    let only_reads = modes.peek().is_some() && modes.all(|mode| mode == Some(Mode::Read));
    if only_reads { format!("const {class}") } else { class.to_owned() }
}
