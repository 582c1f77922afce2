//! Mistakes that show in the model: in names, in signatures, and among overloads.

mod overloads;
mod signature;

pub use self::signature::{is_class, signature};
use crate::errors::Errors;
use crate::model::{Body, Declaration, Function, Module, Role, Scope, Shape};
use crate::names::Name;
use crate::types;

const LUA_TYPES: &[&str] = &["nil", "boolean", "number", "string", "table", "function", "thread", "userdata"];

pub fn declaration(declaration: &Declaration, errors: &Errors) {
    let instances = declaration.instances.iter().filter_map(|instance| instance.name.as_ref());
    distinct(instances.clone(), "instance", errors);
    for name in instances.chain([&declaration.name]).chain(&declaration.type_name) {
        let is_taken =
            LUA_TYPES.contains(&name.text.as_str()) || ["tolua", "tolua_commonclass"].contains(&name.text.as_str());
        if is_taken || name.text.starts_with("const ") || name.text.starts_with("class ") {
            errors.at_span(
                name.span,
                format!(
                    "the type name `{}` is reserved; scripts could not tell it from what `tolua.type` gives otherwise",
                    name.text
                ),
            );
        } else {
            usable(name, errors);
        }
    }
    if declaration.name.text.contains('.') && declaration.name.fault().is_none() {
        errors.at_span(declaration.name.span, "a name is one key; put the part before the dot in `module = \"...\"`");
    }
    if let Scope::Module(path) = &declaration.scope
        && !path.text.is_empty()
        && path
            .text
            .split('.')
            .any(|segment| segment.contains(':') || Name::fixed(segment, path.span).fault().is_some())
    {
        errors.at_span(path.span, "a module is names with dots between them, such as \"cc.ui\"");
    }
    match &declaration.body {
        Body::Class(class) => {
            let names = class.fields.iter().map(|field| &field.name);
            distinct(names.clone().filter(|name| member_name(name, errors)), "field", errors);
            functions(&class.operators, errors);
        }
        Body::Record { tag, shapes } => {
            distinct(shapes.iter().filter_map(|shape| Some(&shape.variant.as_ref()?.1)), "variant", errors);
            tag.iter().for_each(|tag| _ = usable(tag, errors));
            shapes.iter().for_each(|shape| keys(shape, tag.as_ref(), errors));
        }
        Body::Enum { variants, .. } => {
            distinct(variants.iter().map(|(_, name)| name).filter(|name| usable(name, errors)), "variant", errors);
        }
        Body::Flags { .. } => {}
    }
}

fn keys(shape: &Shape, tag: Option<&Name>, errors: &Errors) {
    let names = shape.fields.iter().map(|field| &field.name);
    distinct(names.clone().filter(|name| usable(name, errors)), "field", errors);
    for name in names.filter(|name| tag.is_some_and(|tag| tag.text == name.text)) {
        errors.at_span(name.span, format!("the key `{}` holds the variant's name; rename this field, or choose another key with `#[lua(tag = \"...\")]`", name.text));
    }
}

pub fn module(module: &Module, errors: &Errors) {
    if !module.name.text.is_empty() {
        usable(&module.name, errors);
    }
    functions(&module.functions, errors);
    module.modules.iter().for_each(|inner| self::module(inner, errors));
}

/// Functions that share a name must be overloads, or a getter and a setter.
pub fn functions(functions: &[Function], errors: &Errors) {
    for (place, later) in functions.iter().enumerate() {
        let together = |earlier: &&Function| {
            earlier.name.is_always(&later.name) && types::text(&earlier.conditions) == types::text(&later.conditions)
        };
        if let Some(fault) = functions[..place].iter().filter(together).find_map(|earlier| clash(earlier, later)) {
            errors.at_span(later.name.span, fault);
        }
    }
}

fn clash(earlier: &Function, later: &Function) -> Option<String> {
    let name = &later.name.text;
    let same_sort = earlier.receiver.is_some() == later.receiver.is_some();
    match (earlier.role, later.role) {
        (Role::Get, Role::Set) | (Role::Set, Role::Get) if same_sort => None,
        (one, other) if one == other && same_sort && !matches!(one, Role::Get | Role::Constant) => overloads::shadows(earlier, later)
            .then(|| format!("this overload of `{name}` can never be reached: an earlier one takes every call that it would; put this one first, or give it another name")),
        (one, other) if one == other && !same_sort => Some(format!("`{name}` cannot be both a method and a static function; give one another `name`")),
        _ => Some(format!("another member already has the Lua name `{name}`; give one another `name`")),
    }
}

fn usable(name: &Name, errors: &Errors) -> bool {
    name.fault().map(|fault| errors.at_span(name.span, fault)).is_none()
}

fn member_name(name: &Name, errors: &Errors) -> bool {
    usable(name, errors) && name.reservation().map(|why| errors.at_span(name.span, why)).is_none()
}

fn distinct<'a>(names: impl Iterator<Item = &'a Name>, noun: &str, errors: &Errors) {
    let mut seen = std::collections::HashSet::new();
    for name in names.filter(|name| !seen.insert(&name.text)) {
        errors.at_span(
            name.span,
            format!("another {noun} already has the Lua name `{}`; give one another name", name.text),
        );
    }
}
