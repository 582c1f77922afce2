//! Puts bindings into a Lua state: first every check, so that a refusal changes nothing, and then the tables.

#[cfg(feature = "async")]
mod asynchronous;
mod check;
mod class;
mod common;
mod events;
mod ledger;
mod neighbours;
mod scope;

use mlua::{Lua, Result, Table, Value};

use self::common::Common;
use crate::convert::into_mlua;
use crate::descriptor::{Declared, Definition, Entry, Kind, Scope, Shelf};
use crate::raw::{Overdraft, State};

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
    let _overdraft = Overdraft::on(lua);
    check::check(lua, root, definitions)?;
    let state = State::get_or_create(lua)?;
    let installer = Installer { lua, state, common: common::get_or_create(lua, state)?, root };
    #[cfg(feature = "async")]
    installer.prepare_async(definitions)?;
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

fn count_on(entries: &[Entry], shelf: Shelf) -> usize {
    entries.iter().filter(|entry| entry.shelf() == shelf).count()
}

/// Every operator's dispatcher, by event, for the runtime's own Lua code.
pub(crate) fn operators(lua: &Lua) -> Option<Table> {
    common::get(lua).map(|common| common.events.operators.clone())
}

pub(crate) fn is_c_function(value: &Value) -> bool {
    value.as_function().is_some_and(|function| function.info().what == "C")
}

impl Installer<'_> {
    fn open_tolua_table(&self) -> Result<()> {
        static TOLUA: Definition = Definition::new(Declared {
            name: "tolua",
            type_name: "tolua",
            rust_name: "tolua_runtime",
            scope: Scope::Module(""),
            kind: Kind::Module,
            members: &[],
            doc: "",
        });
        self.fill_tolua_table(&self.submodule(self.root, "tolua")?, &TOLUA)
    }

    /// Makes the definition visible in its scope.
    fn publish(&self, definition: &'static Definition) -> Result<()> {
        let declared = &definition.declared;
        let scope = || match declared.scope {
            Scope::Module(path) => self.module(path),
            Scope::Class(class) => {
                self.state.class_table(self.lua, class().info().expect("the macros put things only inside classes"))
            }
        };
        match declared.kind {
            Kind::Class { info, .. } => {
                let (scope, class) = (scope()?, self.fill_class(definition, info)?);
                let put = || scope.raw_set(declared.name, &class);
                self.common.ledger.once(self.lua, (&scope, definition), std::iter::once(declared.name), put)?;
                if scope.raw_get::<Value>(declared.name)?.is_nil() { put() } else { Ok(()) }
            }
            Kind::Enum { values, scoped, .. } => {
                let (table, values) =
                    (if scoped { self.submodule(&scope()?, declared.name)? } else { scope()? }, values());
                self.common.ledger.once(self.lua, (&table, definition), values.iter().map(|(name, _)| &**name), || {
                    values.iter().try_for_each(|(name, value)| table.raw_set(&**name, into_mlua(*value, self.lua)?))
                })
            }
            Kind::Module => {
                let table = if declared.name.is_empty() { scope()? } else { self.submodule(&scope()?, declared.name)? };
                self.fill_module(&table, definition, entries(definition)?)
            }
            Kind::Record(_) => Ok(()),
        }
    }

    /// Stores the entries in `table` and in its `.get` and `.set`, and says whether it has variables.
    fn fill(&self, table: &Table, entries: &'static [Entry]) -> Result<bool> {
        let has_variables = entries.iter().any(|entry| entry.shelf() != Shelf::Own);
        // These come first, since the earlier a key is put in a table, the sooner a lookup finds it.
        if has_variables {
            // A plain value would hide the variable of its name.
            let mut variables = entries.iter().filter(|entry| entry.shelf() != Shelf::Own);
            variables.try_for_each(|variable| table.raw_set(variable.key, Value::Nil))?;
            for (key, shelf) in [(".get", Shelf::Getters), (".set", Shelf::Setters)] {
                if table.raw_get::<Value>(key)?.is_nil() {
                    table.raw_set(key, self.lua.create_table_with_capacity(0, 2 * count_on(entries, shelf))?)?;
                }
                let accessors = self.submodule(table, key)?;
                self.state.shelve(self.lua, &accessors, entries, shelf)?;
                if self.state.class_of_table(table).is_some() {
                    self.state.rely_on(self.lua, &accessors)?;
                }
            }
        }
        self.state.shelve(self.lua, table, entries, Shelf::Own)?;
        #[cfg(feature = "async")]
        self.wrap_async(table, entries)?;
        Ok(has_variables)
    }
}
