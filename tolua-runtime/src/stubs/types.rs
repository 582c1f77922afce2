//! Writes types in the language server's notation.

use std::collections::HashMap;
use std::ptr;

use super::model::{Parameter, Returned};
use super::names::{self, Namespace};
use crate::descriptor::{self, Definition, Kind, Type};

/// The name that annotations use for each class, enum and table type.
pub(super) struct Types(HashMap<*const Definition, String>);

impl Types {
    pub(super) fn new(definitions: &[&'static Definition], namespace: &mut Namespace) -> Self {
        let mut types: Vec<_> = definitions.iter().filter(|it| !matches!(it.declared.kind, Kind::Module)).collect();
        // A name that needs no respelling gets first pick.
        types.sort_by_key(|it| {
            let name = it.declared.type_name;
            (names::type_name(name) != name, name, it.declared.rust_name)
        });
        let named = |it: &&Definition| (ptr::from_ref(*it), namespace.claim(names::type_name(it.declared.type_name)));
        Self(types.into_iter().map(named).collect())
    }

    pub(super) fn name(&self, definition: &Definition) -> String {
        self.0[&ptr::from_ref(definition)].clone()
    }

    /// The type of one value.
    pub(super) fn of(&self, ty: &Type) -> String {
        match *ty {
            Type::Nothing | Type::Context => "nil".to_owned(),
            Type::Boolean => "boolean".to_owned(),
            Type::Integer => "integer".to_owned(),
            Type::Number => "number".to_owned(),
            Type::String => "string".to_owned(),
            Type::Mlua(name) => name.to_owned(),
            Type::Enum(definition) | Type::Record(definition) | Type::Class { definition, .. } => {
                self.name(definition())
            }
            Type::Optional(inner) => or_nil(&self.of(inner)),
            Type::Sequence(element @ Type::Optional(_)) => format!("({})[]", self.of(element)),
            Type::Sequence(element) | Type::Variadic(element) => format!("{}[]", self.nested(element)),
            Type::Map(key, value) => format!("table<{}, {}>", self.nested(key), self.nested(value)),
            Type::Tuple(parts) => format!("[{}]", list(parts.iter().map(|part| self.nested(part)))),
            Type::Iterator(item) => format!("fun(){}", results_suffix(&self.results(item))),
            Type::Callback(arguments, result) => self.callback(arguments, result),
        }
    }

    fn nested(&self, ty: &Type) -> String {
        enclosed(&self.of(ty))
    }

    fn callback(&self, arguments: &Type, result: &Type) -> String {
        let parameters = self.results(arguments).into_iter().zip(1..).map(|(Returned { ty, repeats }, place)| {
            format!("{}: {}", if repeats { "...".to_owned() } else { format!("arg{place}") }, enclosed(&ty))
        });
        let mut results = self.results(result);
        // A handler that returns nothing has said false.
        results.iter_mut().filter(|it| it.ty == "boolean").for_each(|it| it.ty = or_nil(&it.ty));
        format!("fun({}){}", list(parameters), results_suffix(&results))
    }

    /// The values that a result spreads into.
    pub(super) fn results(&self, ty: &Type) -> Vec<Returned> {
        let one = |ty: &Type| match ty {
            Type::Variadic(each) => Returned { ty: self.of(each), repeats: true },
            _ => Returned { ty: self.of(ty), repeats: false },
        };
        match ty {
            Type::Nothing => Vec::new(),
            Type::Tuple(parts) => parts.iter().map(one).collect(),
            Type::Optional(inner @ (Type::Tuple(_) | Type::Variadic(_))) => {
                self.results(inner).into_iter().map(|it| Returned { ty: or_nil(&it.ty), ..it }).collect()
            }
            _ => vec![one(ty)],
        }
    }

    pub(super) fn parameters(&self, parameters: &[descriptor::Parameter]) -> Vec<Parameter> {
        let mut namespace = Namespace::default();
        let describe = |&descriptor::Parameter { name, ty, default }| {
            let (name, ty, is_optional) = match &ty {
                Type::Context => return None,
                Type::Variadic(each) => ("...".to_owned(), self.of(each), false),
                Type::Optional(inner) => (namespace.claim_parameter(name), self.of(inner), true),
                _ => (namespace.claim_parameter(name), self.of(&ty), default.is_some() || ty.may_be_nil()),
            };
            Some(Parameter { name, ty, is_optional, default })
        };
        parameters.iter().filter_map(describe).collect()
    }
}

fn or_nil(ty: &str) -> String {
    if ty == "any" || ty.ends_with("|nil") && !ty.starts_with("fun(") { ty.to_owned() } else { enclosed(ty) + "|nil" }
}

/// A function type's results would swallow whatever followed it.
fn enclosed(ty: &str) -> String {
    if ty.starts_with("fun(") { format!("({ty})") } else { ty.to_owned() }
}

pub(super) fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// What goes between a function type's parentheses.
pub(super) fn parameter_list(this: Option<&str>, parameters: &[Parameter]) -> String {
    let others = parameters.iter().map(|it| format!("{}: {}", it.label(), enclosed(&it.ty)));
    list(this.map(|ty| format!("self: {ty}")).into_iter().chain(others))
}

/// What goes after them.
pub(super) fn results_suffix(results: &[Returned]) -> String {
    let each = results.iter().map(|it| format!("{}{}", if it.repeats { "...: " } else { "" }, enclosed(&it.ty)));
    if results.is_empty() { String::new() } else { format!(": {}", list(each)) }
}
