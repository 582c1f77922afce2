//! The mistakes that only installing can find. Nothing here changes the state.

use std::ptr;

use mlua::{Error, Lua, Result, Table, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::common::{self, Common};
use super::entries;
use super::neighbours::foreign_class;
use crate::convert::{into_mlua, reported};
use crate::descriptor::{Definition, Kind, Scope, Shelf, segments};
use crate::object::TypeInfo;
use crate::raw::State;

pub(super) fn check(lua: &Lua, root: &Table, definitions: &[&'static Definition]) -> Result<()> {
    check_type_names(lua, definitions)?;
    let hosts =
        definitions.iter().flat_map(|definition| prefixes(&definition.declared.scope.path().join("."))).collect();
    let mut claims = Claims { lua, root, taken: FxHashMap::default(), hosts, earlier: common::get(lua) };
    claims.claim_table("tolua", "the runtime")?;
    definitions.iter().try_for_each(|definition| claims.add(definition))
}

fn check_type_names(lua: &Lua, definitions: &[&'static Definition]) -> Result<()> {
    let (registry, state) = (State::registry(lua)?, State::of(lua));
    let mut taken = FxHashMap::default();
    for (definition, info) in definitions.iter().filter_map(|definition| Some((definition, definition.info()?))) {
        let (rust_name, name) = (definition.declared.rust_name, info.name);
        let is_own =
            |table: &Table| state.and_then(|state| state.class_of_table(table)).is_some_and(|it| ptr::eq(it, info));
        let rival = match (taken.insert(name, rust_name), registry.raw_get(name)?) {
            (Some(other), _) => format!("`{other}`"),
            (None, Value::Nil) => continue,
            (None, Value::Table(table)) if is_own(&table) => continue,
            (None, _) => "a type that this Lua state already has".to_owned(),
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
    taken: FxHashMap<String, (&'static str, bool)>,
    /// The paths that something is put inside. Only a class at one of them has members that can clash.
    hosts: FxHashSet<String>,
    /// None before the first install.
    earlier: Option<Common>,
}

fn join(path: &str, name: &str) -> String {
    segments(path).chain(segments(name)).collect::<Vec<_>>().join(".")
}

/// `a`, `a.b` and so on, up to the whole path.
fn prefixes(path: &str) -> Vec<String> {
    let extend = |prefix: &mut String, name| {
        *prefix = join(prefix, name);
        Some(prefix.clone())
    };
    segments(path).scan(String::new(), extend).collect()
}

impl Claims<'_> {
    fn add(&mut self, definition: &'static Definition) -> Result<()> {
        let declared = &definition.declared;
        let (scope, who) = (declared.scope.path().join("."), declared.rust_name);
        let own = join(&scope, declared.name);
        if let (Scope::Module(path), false) = (declared.scope, matches!(declared.kind, Kind::Record(_))) {
            self.claim_table(path, who)?;
        }
        match declared.kind {
            Kind::Record(_) => Ok(()),
            Kind::Class { info, .. } => {
                if let Value::Table(table) = self.find(&own)?
                    && let Some(other) = foreign_class(self.lua, &table)?
                {
                    return Err(clash(&own, who, &other));
                }
                if let Some(other) = self.occupant(&own, info)? {
                    return Err(clash(&own, who, other));
                }
                self.claim_key(&scope, declared.name, definition)?;
                if self.hosts.contains(&own) {
                    self.claim_members(&own, definition)
                } else {
                    entries(definition).map(drop)
                }
            }
            Kind::Module => self.claim_one_table(&own, who).and_then(|()| self.claim_members(&own, definition)),
            Kind::Enum { values, scoped, .. } => {
                if scoped {
                    self.claim_one_table(&own, who)?;
                }
                let table = if scoped { own } else { scope };
                values().into_iter().try_for_each(|(name, value)| {
                    if i32::try_from(value).is_err() {
                        into_mlua(value, self.lua).map_err(|error| {
                            Error::runtime(format!("`{who}` cannot have the constant '{name}': {}", reported(error)))
                        })?;
                    }
                    self.claim_key(&table, &name, definition)
                })
            }
        }
    }

    fn claim_members(&mut self, path: &str, definition: &'static Definition) -> Result<()> {
        let mut named =
            entries(definition)?.iter().filter(|entry| entry.shelf() != Shelf::Setters && !entry.key.starts_with('.'));
        named.try_for_each(|entry| self.claim_key(path, entry.key, definition))
    }

    /// The other class, or the module, that an earlier install has put where this class goes.
    fn occupant(&self, path: &str, class: &TypeInfo) -> Result<Option<&'static str>> {
        let (Value::Table(table), Some(state), Some(earlier)) = (self.find(path)?, State::of(self.lua), &self.earlier)
        else {
            return Ok(None);
        };
        Ok(match state.class_of_table(&table) {
            Some(other) => (!ptr::eq(other, class)).then_some(other.name),
            None => earlier.ledger.any_owner(&table)?.map(|owner| owner.declared.rust_name),
        })
    }

    /// Claims `key` in the table at `path` for `definition` alone, against this install and earlier ones.
    fn claim_key(&mut self, path: &str, key: &str, definition: &'static Definition) -> Result<()> {
        let (whole, who) = (join(path, key), definition.declared.rust_name);
        if let Some(earlier) = &self.earlier
            && let Value::Table(table) = self.find(path)?
            && let Some(other) = earlier.ledger.owner(&table, key)?.filter(|other| !ptr::eq(*other, definition))
        {
            return Err(clash(&whole, who, other.declared.rust_name));
        }
        self.claim(whole, who, false)
    }

    fn claim_table(&mut self, path: &str, who: &'static str) -> Result<()> {
        prefixes(path).iter().try_for_each(|prefix| self.claim_one_table(prefix, who))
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
