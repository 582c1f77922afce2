//! The mistakes that only installing can find. Nothing here changes the state.

use std::collections::HashMap;
use std::ptr;

use mlua::{Error, Lua, Result, Table, Value};

use super::entries;
use super::scope::segments;
use crate::descriptor::{Definition, Kind, Scope, Shelf};
use crate::raw::State;

pub(super) fn check(lua: &Lua, root: &Table, definitions: &[&'static Definition]) -> Result<()> {
    check_type_names(lua, definitions)?;
    let mut claims = Claims { lua, root, taken: HashMap::new() };
    claims.claim_table("tolua", "the runtime")?;
    definitions.iter().try_for_each(|definition| claims.add(definition))
}

fn check_type_names(lua: &Lua, definitions: &[&'static Definition]) -> Result<()> {
    let (registry, state) = (State::registry(lua)?, State::of(lua));
    let mut taken = HashMap::new();
    for (definition, info) in definitions.iter().filter_map(|definition| Some((definition, definition.info()?))) {
        let (rust_name, name) = (definition.declared.rust_name, info.name);
        let rival = match taken.insert(name, rust_name) {
            Some(other) => format!("`{other}`"),
            None if state.is_some_and(|state| state.class(info).is_some()) => continue,
            None if registry.raw_get::<Value>(name)?.is_nil() => continue,
            None => "a type that this Lua state already has".to_owned(),
        };
        return Err(Error::runtime(format!(
            "`{rust_name}` and {rival} both have the type name '{name}'; give one another `name`, `module` or `type_name`"
        )));
    }
    Ok(())
}

/// Who wants each dotted path, and whether as a table that others may add to.
struct Claims<'a> {
    lua: &'a Lua,
    root: &'a Table,
    taken: HashMap<String, (&'static str, bool)>,
}

fn join(path: &str, name: &str) -> String {
    segments(path).chain(segments(name)).collect::<Vec<_>>().join(".")
}

fn path_of(scope: Scope) -> String {
    match scope {
        Scope::Module(path) => path.to_owned(),
        Scope::Class(class) => join(&path_of(class().declared.scope), class().declared.name),
    }
}

impl Claims<'_> {
    fn add(&mut self, definition: &'static Definition) -> Result<()> {
        let declared = &definition.declared;
        let (scope, who) = (path_of(declared.scope), declared.rust_name);
        let own = join(&scope, declared.name);
        if let (Scope::Module(path), false) = (declared.scope, matches!(declared.kind, Kind::Record(_))) {
            self.claim_table(path, who)?;
        }
        match declared.kind {
            Kind::Record(_) => Ok(()),
            Kind::Class { info, .. } => {
                let state = State::of(self.lua);
                let occupant = self.find(&own)?.as_table().and_then(|table| state?.class_of_table(table));
                match occupant.filter(|other| !ptr::eq(*other, info)) {
                    Some(other) => Err(clash(&own, who, other.name)),
                    None => self.claim(own.clone(), who, false).and_then(|()| self.claim_members(&own, definition)),
                }
            }
            Kind::Module => self.claim_one_table(&own, who).and_then(|()| self.claim_members(&own, definition)),
            Kind::Enum { values, scoped } => {
                if scoped {
                    self.claim_one_table(&own, who)?;
                }
                let table = if scoped { own } else { scope };
                values().iter().try_for_each(|(name, _)| self.claim(join(&table, name), who, false))
            }
        }
    }

    fn claim_members(&mut self, path: &str, definition: &'static Definition) -> Result<()> {
        let named =
            entries(definition)?.iter().filter(|entry| entry.shelf() != Shelf::Setters && !entry.key.starts_with('.'));
        named.into_iter().try_for_each(|entry| self.claim(join(path, entry.key), definition.declared.rust_name, false))
    }

    fn claim_table(&mut self, path: &str, who: &'static str) -> Result<()> {
        let mut prefix = String::new();
        segments(path).try_for_each(|name| {
            prefix = join(&prefix, name);
            self.claim_one_table(&prefix, who)
        })
    }

    /// What is at the path must be a table, or not be there yet.
    fn claim_one_table(&mut self, path: &str, who: &'static str) -> Result<()> {
        match self.find(path)? {
            Value::Nil | Value::Table(_) => self.claim(path.to_owned(), who, true),
            found => {
                Err(Error::runtime(format!("`{who}` needs '{path}' to be a table, but it is a {}", found.type_name())))
            }
        }
    }

    fn claim(&mut self, path: String, who: &'static str, shared: bool) -> Result<()> {
        match self.taken.get(&path) {
            Some(&(other, was_shared)) if !(shared && was_shared) => Err(clash(&path, who, other)),
            _ => {
                self.taken.insert(path, (who, shared));
                Ok(())
            }
        }
    }

    fn find(&self, path: &str) -> Result<Value> {
        segments(path).try_fold(Value::Table(self.root.clone()), |value, name| {
            value.as_table().map_or(Ok(Value::Nil), |table| table.raw_get(name))
        })
    }
}

fn clash(path: &str, one: &str, other: &str) -> Error {
    Error::runtime(format!(
        "`{one}` and `{other}` both want the Lua name '{path}'; give one another `name` or `module`"
    ))
}
