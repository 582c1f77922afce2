//! Describes a class's or a module's members, from the entries that get installed.

use super::builtins;
use super::model::{Function, Key, Members, Operator, Signature, Style, Variable};
use super::text::{self, default_note, paragraphs, sentences};
use super::types::Types;
use crate::descriptor::{self, Container, Definition, Entry, Form, Kind, Role, Storage, Type};
use crate::object::Ownership;

pub(super) fn add(members: &mut Members, definition: &'static Definition, types: &Types) -> Result<(), &'static str> {
    let entries = definition.entries()?;
    let has = |role, key: &str| entries.iter().any(|entry| entry.role == role && entry.key == key);
    for entry in entries {
        match (entry.role, entry.key) {
            (Role::Call | Role::Constructor, _) => members.functions.push(function(entry, types)),
            // Described with the getter.
            (Role::Set, key) if has(Role::Get, key) => {}
            (Role::Slot, ".seti") if has(Role::Slot, ".geti") => {}
            (Role::Slot, ".geti" | ".seti") => members.variables.extend(indexers(entry, types)),
            (Role::Slot, _) => members.operators.extend(entry.functions().map(|it| operator(it, types))),
            (Role::Get | Role::Set | Role::Constant, _) => members.variables.push(variable(definition, entry, types)),
        }
    }
    Ok(())
}

fn function(entry: &Entry, types: &Types) -> Function {
    let style = match entry.role {
        Role::Constructor if entry.key == ".call" => Style::ClassCall,
        Role::Constructor => Style::Constructor,
        _ if entry.receiver.is_some() => Style::Method,
        _ if entry.static_of.is_some() => Style::Static,
        _ => Style::Free,
    };
    let note = match (style, entry.key) {
        (Style::Constructor, "new") => "The object lives until `delete()`.",
        (Style::Constructor, "new_local") | (Style::ClassCall, _) => "Lua collects the object.",
        _ if entry.is_virtual() => "Virtual: the engine calls a script's override.",
        _ => "",
    };
    let is_counted = entry.static_of.is_some_and(|class| class.ownership == Ownership::Counted);
    let note = if is_counted { "" } else { note };
    let signature = |function: &descriptor::Function| Signature {
        parameters: types.parameters(function.parameters),
        results: types.results(&function.result),
        doc: paragraphs(&[&text::doc(function.doc), note]),
        chains: function.chains && matches!(function.result, Type::Nothing),
        is_async: function.is_async,
        is_generic: false,
    };
    let mut overloads: Vec<_> = entry.functions().map(signature).collect();
    if overloads.is_empty() {
        overloads.push(builtins::method(entry.key));
    }
    Function { name: entry.key, style, overloads }
}

fn inputs(function: &descriptor::Function) -> impl Iterator<Item = &'static Type> + use<> {
    function.parameters.iter().map(|it| &it.ty).filter(|ty| !matches!(ty, Type::Context))
}

fn is_setter(entry: &Entry) -> bool {
    entry.role == Role::Set || entry.key == ".seti"
}

fn access_note(entry: &Entry) -> &'static str {
    match entry.role {
        Role::Constant => "Constant.",
        _ if is_setter(entry) => "Write-only.",
        _ if entry.setter().is_none() => "Read-only.",
        _ => "",
    }
}

/// The type of the value that an accessor gives or takes, and the docs of it and its setter.
fn accessed(entry: &Entry, function: &descriptor::Function, types: &Types) -> (String, String) {
    let ty = types.of(inputs(function).last().filter(|_| is_setter(entry)).unwrap_or(&function.result));
    let setter_docs = entry.setter().filter(|_| !is_setter(entry)).into_iter().flat_map(Entry::functions);
    let mut docs = vec![text::doc(function.doc)];
    docs.extend(setter_docs.map(|setter| text::doc(setter.doc)));
    docs.dedup();
    (ty, paragraphs(&docs.iter().map(String::as_str).collect::<Vec<_>>()))
}

fn starts_at_zero(storage: &Storage, index_base: Option<u8>) -> bool {
    match storage.form {
        Form::Wrapper { inner, .. } => starts_at_zero(inner, index_base),
        Form::Container(Container::Sequence(sequence)) => {
            index_base.map_or(sequence.growth.is_none(), |base| base == 0)
        }
        _ => false,
    }
}

fn index_note(entry: &Entry, accessor: Option<&descriptor::Function>) -> &'static str {
    let applies = match entry.field {
        Some(field) => starts_at_zero(field.storage, field.options.index_base),
        None => accessor.and_then(|it| it.view).is_some_and(|view| starts_at_zero(view.storage, entry.index_base)),
    };
    if applies { "Starts at 0." } else { "" }
}

fn variable(owner: &Definition, entry: &Entry, types: &Types) -> Variable {
    let (ty, doc) = match (entry.field, entry.functions().next()) {
        (Some(field), _) => (types.of(&field.storage.ty), text::doc(field.options.doc)),
        (None, Some(function)) => accessed(entry, function, types),
        (None, None) => ("any".to_owned(), String::new()),
    };
    let table_keys = if let Kind::Class { table_keys, .. } = owner.declared.kind { table_keys } else { None };
    let default = table_keys.and_then(|keys| keys.iter().find(|(name, _)| *name == entry.key)).map(|key| key.1);
    let is_static = entry.static_of.is_some() && entry.role != Role::Constant;
    let notes = sentences(&[
        if is_static { "Static." } else { "" },
        access_note(entry),
        index_note(entry, entry.functions().next()),
        &default_note(default.flatten()),
    ]);
    Variable {
        may_be_left_out: table_keys.is_some() && !matches!(default, Some(None)),
        ..Variable::named(entry.key, ty, paragraphs(&[&doc, &notes]))
    }
}

fn indexers(entry: &Entry, types: &Types) -> impl Iterator<Item = Variable> {
    entry.functions().map(|function| {
        let (ty, doc) = accessed(entry, function, types);
        let key = Key::Index(types.of(inputs(function).next().unwrap_or(&Type::Integer)));
        let notes = sentences(&[access_note(entry), index_note(entry, Some(function))]);
        Variable { key, ty, doc: paragraphs(&[&doc, &notes]), may_be_left_out: false }
    })
}

fn operator(function: &descriptor::Function, types: &Types) -> Operator {
    let slot = function.name.trim_start_matches('.');
    Operator {
        event: slot.strip_prefix('r').unwrap_or(slot),
        operand: inputs(function).next().map(|ty| types.of(ty)),
        is_on_the_right: slot.starts_with('r'),
        result: types.of(&function.result),
        doc: text::doc(function.doc),
    }
}
