//! A class's tables.

use mlua::{Result, Table};

use super::{Installer, entries};
use crate::descriptor::{Definition, Role};
use crate::object::Ownership;
use crate::raw::{ClassTables, State};

impl Installer<'_> {
    /// Makes the class table and its const twin, unless the state has them or the definition is no class.
    pub(super) fn create_class(&self, definition: &'static Definition) -> Result<()> {
        let Some(info) = definition.info().filter(|info| self.state.class(info).is_none()) else { return Ok(()) };
        let (base, ubox) = match info.base {
            Some(base) => self.state.class_tables(self.lua, base)?,
            None => (self.common.common_class.clone(), self.common.new_ubox(self.lua)?),
        };
        let table = self.link(definition, entries(definition)?.len(), &ubox, base)?;
        let const_table = self.link(definition, 0, &ubox, table.clone())?;
        table.raw_set(".isclass", true)?;
        table.raw_set(".classname", info.name)?;

        self.state.add_class(
            self.lua,
            info,
            Some(definition),
            &ClassTables { table: &table, const_table: &const_table, ubox: &ubox },
        )?;
        let registry = State::registry(self.lua)?;
        for (name, table) in [(info.name.to_owned(), table), (format!("const {}", info.name), const_table)] {
            registry.raw_set(&table, name.as_str())?;
            registry.raw_set(name, table)?;
        }
        Ok(())
    }

    /// One link of the chain, with room for `members`.
    fn link(&self, definition: &'static Definition, members: usize, ubox: &Table, next: Table) -> Result<Table> {
        let is_value = definition.info().is_some_and(|info| info.ownership == Ownership::Value);
        let slots = definition.lineage().flat_map(|class| class.entries().unwrap_or_default());
        let slots: Vec<_> = slots.filter(|entry| entry.role == Role::Slot).map(|entry| &entry.key[1..]).collect();
        let has_slot =
            |event: &str| slots.iter().any(|slot| event[2..] == **slot || slot.strip_prefix('r') == Some(&event[2..]));

        let standard = self.common.standard.iter().filter(|(event, _)| !(is_value && *event == "__gc"));
        let table = self.lua.create_table_with_capacity(
            0,
            (self.common.standard.len() + members + 5) * if members > 0 { 2 } else { 1 },
        )?;
        for (event, function) in standard.chain(self.common.extra.iter().filter(|(event, _)| has_slot(event))) {
            table.raw_set(*event, function)?;
        }
        table.raw_set("tolua_ubox", ubox)?;
        table.set_metatable(Some(next))?;
        Ok(table)
    }

    pub(super) fn class_table(&self, definition: &Definition) -> Result<Table> {
        let info = definition.info().expect("the macros put things only inside classes");
        Ok(self.state.class_tables(self.lua, info)?.0)
    }

    /// Gives the class its members, once, and returns its table.
    pub(super) fn fill_class(&self, definition: &'static Definition) -> Result<Table> {
        let (table, address) = (self.class_table(definition)?, std::ptr::from_ref(definition).addr());
        if !self.common.filled.get().contains(&address) {
            table.raw_set(".collector", &self.common.collector)?;
            self.fill(&table, entries(definition)?)?;
            self.common.filled.get().insert(address);
        }
        Ok(table)
    }
}
