//! Mistakes that show in the model: in names, in signatures, and among overloads.

mod asynchronous;
mod clashes;
mod overloads;
mod signature;
mod virtual_method;

pub use self::asynchronous::asynchronous;
pub use self::clashes::clashes;
pub use self::signature::signature;
pub use self::virtual_method::virtual_method;
use crate::errors::Errors;
use crate::model::{Body, Declaration, Function, Module, Scope, Shape};
use crate::names::Name;

const RESERVED_TYPE_NAMES: &[&str] =
    &["nil", "boolean", "number", "string", "table", "function", "thread", "userdata", "tolua", "tolua_commonclass"];

pub fn declaration(declaration: &Declaration, errors: &Errors) {
    let instances = declaration.instances.iter().filter_map(|instance| instance.name.as_ref());
    distinct(instances.clone(), "instance", errors);
    for name in instances.chain([&declaration.name]).chain(&declaration.type_name) {
        let text = name.text.as_str();
        if RESERVED_TYPE_NAMES.contains(&text) || text.starts_with("const ") || text.starts_with("class ") {
            errors.at_span(
                name.span,
                format!(
                    "the type name `{text}` is reserved, because `tolua.type` uses it for other things; choose another"
                ),
            );
        } else {
            usable(name, errors);
        }
    }
    if declaration.name.text.contains('.') && declaration.name.fault().is_none() {
        errors.at_span(declaration.name.span, "a name is one key; put the part before the dot in `module = \"...\"`");
    }
    if let Scope::Module(path) = &declaration.scope {
        module_path(path, errors);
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
        let message = format!(
            "the key `{}` holds the variant's name; rename this field, or choose another key with \
             `#[lua(tag = \"...\")]`",
            name.text
        );
        errors.at_span(name.span, message);
    }
}

fn module_path(path: &Name, errors: &Errors) {
    let is_faulty = |segment: &str| segment.contains(':') || Name::fixed(segment, path.span).fault().is_some();
    if !path.text.is_empty() && path.text.split('.').any(is_faulty) {
        errors.at_span(path.span, "a module is names with dots between them, such as \"cc.ui\"");
    }
}

pub fn module(module: &Module, errors: &Errors) {
    module_path(&module.parent, errors);
    contents(module, errors);
}

fn contents(module: &Module, errors: &Errors) {
    if !module.name.text.is_empty() {
        usable(&module.name, errors);
    }
    functions(&module.functions, errors);
    for inner in &module.modules {
        if module.functions.iter().any(|it| it.conditions.is_empty() && it.name.text == inner.name.text) {
            errors.at_span(inner.name.span, taken("member", &inner.name.text));
        }
        contents(inner, errors);
    }
}

/// Reports the clashes that are certain. The expansion looks for the others.
pub fn functions(functions: &[Function], errors: &Errors) {
    for clash in clashes(functions) {
        if let Some(fault) = clash.certain_fault() {
            errors.at_span(clash.later.name.span, fault);
        }
    }
}

fn taken(noun: &str, name: &str) -> String {
    format!("another {noun} already has the Lua name `{name}`; give one of them another name")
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
        errors.at_span(name.span, taken(noun, &name.text));
    }
}
