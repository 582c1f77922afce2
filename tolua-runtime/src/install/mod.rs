//! Puts bindings into a Lua state: first every check, so that a refusal changes nothing, and then the tables.

mod check;
mod class;
mod common;
mod scope;

use mlua::{Lua, Result, Table};

use self::common::Common;
use crate::convert::into_mlua;
use crate::descriptor::{Definition, Entry, Kind, Scope, Shelf};
use crate::raw::State;

/// One run of installing.
struct Installer<'a> {
    lua: &'a Lua,
    state: &'a State,
    common: Common,
    /// What stands for the globals.
    root: &'a Table,
}

/// `definitions` is closed under reference, with bases first.
pub(crate) fn install(lua: &Lua, root: &Table, definitions: &[&'static Definition]) -> Result<()> {
    check::check(lua, root, definitions)?;
    let state = State::get_or_create(lua)?;
    let installer = Installer { lua, state, common: common::get_or_create(lua, state)?, root };
    installer.open_tolua_table()?;
    // A constant may be of any class, so every class exists before any is filled.
    for definition in definitions {
        installer.create_class(definition)?;
    }
    definitions.iter().try_for_each(|definition| installer.publish(definition))
}

fn entries(definition: &'static Definition) -> Result<&'static [Entry]> {
    definition.entries().map_err(mlua::Error::runtime)
}

impl Installer<'_> {
    fn open_tolua_table(&self) -> Result<()> {
        self.state.shelve(self.lua, &self.submodule(self.root, "tolua")?, &crate::raw::TOLUA_FUNCTIONS, Shelf::Own)
    }

    /// Makes the definition visible in its scope.
    fn publish(&self, definition: &'static Definition) -> Result<()> {
        let declared = &definition.declared;
        let scope = || match declared.scope {
            Scope::Module(path) => self.module(path),
            Scope::Class(class) => self.class_table(class()),
        };
        match declared.kind {
            Kind::Class { .. } => scope()?.raw_set(declared.name, self.fill_class(definition)?),
            Kind::Enum { values, scoped } => {
                let table = if scoped { self.submodule(&scope()?, declared.name)? } else { scope()? };
                values().into_iter().try_for_each(|(name, value)| table.raw_set(name, into_mlua(value, self.lua)?))
            }
            Kind::Module if declared.name.is_empty() => self.fill_module(&scope()?, entries(definition)?),
            Kind::Module => self.fill_module(&self.submodule(&scope()?, declared.name)?, entries(definition)?),
            Kind::Record(_) => Ok(()),
        }
    }

    /// Stores the entries in `table` and in its `.get` and `.set`, and says whether it has variables.
    fn fill(&self, table: &Table, entries: &'static [Entry]) -> Result<bool> {
        self.state.shelve(self.lua, table, entries, Shelf::Own)?;
        let has_variables = entries.iter().any(|entry| entry.shelf() != Shelf::Own);
        if has_variables {
            self.state.shelve(self.lua, &self.submodule(table, ".get")?, entries, Shelf::Getters)?;
            self.state.shelve(self.lua, &self.submodule(table, ".set")?, entries, Shelf::Setters)?;
        }
        Ok(has_variables)
    }
}
