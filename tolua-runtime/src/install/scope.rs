//! Modules: plain tables, merged when reopened.

use mlua::{Result, Table, Value};

use super::Installer;
use super::neighbours::neighbour_serves;
use crate::descriptor::{Definition, Entry, Role, segments};
use crate::raw::Event;

impl Installer<'_> {
    pub(super) fn module(&self, path: &str) -> Result<Table> {
        segments(path).try_fold(self.root.clone(), |parent, name| self.submodule(&parent, name))
    }

    /// The table that `parent` has under `name`, made if there is none.
    pub(super) fn submodule(&self, parent: &Table, name: &str) -> Result<Table> {
        if let Some(table) = parent.raw_get(name)? {
            return Ok(table);
        }
        let table = self.lua.create_table()?;
        parent.raw_set(name, &table)?;
        Ok(table)
    }

    pub(super) fn fill_module(
        &self,
        module: &Table,
        owner: &'static Definition,
        entries: &'static [Entry],
    ) -> Result<()> {
        self.common.ledger.once(self.lua, (module, owner), entries.iter().map(|entry| entry.key), || {
            // A class table runs its accessors already.
            let is_class = self.state.class_of_table(module).is_some();
            let is_neighbours = !is_class && neighbour_serves(self.lua, module)?;
            match self.fill(module, entries)? {
                true if is_neighbours => self.guard_read_only(module, entries),
                true if !is_class => self.give_variables(module),
                _ => Ok(()),
            }
        })
    }

    /// A C++ tolua++ stores a value whose key has no setter, so each read-only variable gets one that raises.
    fn guard_read_only(&self, module: &Table, entries: &[Entry]) -> Result<()> {
        let setters = self.submodule(module, ".set")?;
        entries
            .iter()
            .filter(|entry| entry.role == Role::Get && entry.is_read_only() && !entry.is_shadowable())
            .try_for_each(|getter| {
                setters.raw_set(getter.key, self.state.event(self.lua, Event::ReadOnly(getter.key))?)
            })
    }

    /// Routes the module's missing keys through `.get` and `.set`. A metatable that it has stays, and so does what
    /// that did with other keys.
    fn give_variables(&self, module: &Table) -> Result<()> {
        let metatable = module.metatable().map_or_else(|| self.lua.create_table(), Ok)?;
        if self.common.module_metatables.get().contains(&metatable) {
            return Ok(());
        }
        let (index, new_index): (Value, Value) = (metatable.raw_get("__index")?, metatable.raw_get("__newindex")?);
        metatable.raw_set("__index", self.state.event(self.lua, Event::ModuleIndex(&index))?)?;
        metatable.raw_set("__newindex", self.state.event(self.lua, Event::ModuleNewIndex(&new_index))?)?;
        module.set_metatable(Some(metatable.clone()))?;
        self.common.module_metatables.get().push(metatable);
        Ok(())
    }
}
