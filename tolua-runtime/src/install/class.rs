//! A class's tables.

use mlua::{Function, Result, Table};

use super::{Installer, common, count_on, entries};
use crate::descriptor::{Definition, Role, Shelf};
use crate::object::Ownership;
use crate::raw::{ClassTables, State};

/// `.isclass`, `.classname`, `.collector`, `.get` and `.set`.
const OTHER_KEYS: usize = 5;

impl Installer<'_> {
    /// Makes the class table and its const twin, unless the state has them or the definition is no class.
    pub(super) fn create_class(&self, definition: &'static Definition) -> Result<()> {
        let Some(info) = definition.info().filter(|info| self.state.class(info).is_none()) else { return Ok(()) };
        let (base, ubox) = match info.base {
            Some(base) => self.state.class_tables(self.lua, base)?,
            None => (self.common.common_class.clone(), self.common.new_ubox(self.lua)?),
        };
        let events = if info.ownership == Ownership::Value { &self.common.value_events } else { &self.common.events };
        let extra = self.extra_events(definition);
        let link = |next: &Table, members: usize| {
            let link = State::new_link(self.lua, events, &ubox, next, common::LINK_KEYS + extra.len() + members)?;
            extra.iter().try_for_each(|(event, function)| link.raw_set(*event, function)).map(|()| link)
        };
        let entries = entries(definition)?;
        let own = count_on(entries, Shelf::Own);
        // Fields and inherited members are first looked for in vain, which is quickest in a table that is half empty.
        let spare = if info.base.is_some() || own < entries.len() { common::LINK_KEYS + OTHER_KEYS + own } else { 0 };
        let table = link(&base, own + OTHER_KEYS + spare)?;
        let const_table = link(&table, 0)?;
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

    /// The events beyond the standard ones for which the class or a base has a slot.
    fn extra_events(&self, definition: &'static Definition) -> Vec<&(&'static str, Function)> {
        let slots = definition.lineage().flat_map(|class| class.entries().unwrap_or_default());
        let slots: Vec<_> = slots.filter(|entry| entry.role == Role::Slot).map(|entry| &entry.key[1..]).collect();
        let has_slot =
            |event: &str| slots.iter().any(|slot| event[2..] == **slot || slot.strip_prefix('r') == Some(&event[2..]));
        self.common.extra.iter().filter(|(event, _)| has_slot(event)).collect()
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
