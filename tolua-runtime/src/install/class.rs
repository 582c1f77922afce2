//! A class's tables.

use mlua::{Result, Table};

use super::events::{ROOT_KEYS, SUBCLASS_KEYS};
use super::{Installer, count_on, entries};
use crate::descriptor::{Definition, Shelf};
use crate::object::TypeInfo;
use crate::raw::ClassPlan;

/// `.isclass`, `.classname`, `.collector`, `.get` and `.set`.
const OTHER_KEYS: usize = 5;

impl Installer<'_> {
    /// Makes the class table and its const twin, unless the state has them or the definition is no class.
    pub(super) fn create_class(&self, definition: &'static Definition) -> Result<()> {
        let Some(info) = definition.info().filter(|info| self.state.class(info).is_none()) else { return Ok(()) };
        let (events, entries) = (&self.common.events, entries(definition)?);
        let extra =
            if info.base.is_some() { Some(events.inherited.clone()) } else { events.for_root(self.lua, definition)? };
        let link_keys = ROOT_KEYS + extra.as_ref().map_or(0, |list| list.raw_len() / 2);
        let size = link_keys + OTHER_KEYS + count_on(entries, Shelf::Own);
        // Fields and inherited members are first looked for in vain, which is quickest in a table that is half empty.
        let is_often_missed = info.base.is_some() || entries.iter().any(|entry| entry.shelf() != Shelf::Own);
        let plan = ClassPlan {
            events: events.standard(info),
            extra_events: extra.as_ref(),
            twin_events: &events.inherited,
            common_class: &self.common.common_class,
            collector: &self.common.collector,
            size: if is_often_missed { 2 * size } else { size },
            twin_size: SUBCLASS_KEYS,
        };
        self.state.add_class(self.lua, definition, info, &plan)?;
        // Before the first class is filled, no script can have changed a base.
        let base = info.base.filter(|_| !self.common.filled.get().is_empty());
        base.map_or(Ok(()), |base| events.catch_up(self.lua, self.state, info, base))
    }

    /// Gives the class its names and, once, its members, and returns its table.
    pub(super) fn fill_class(&self, definition: &'static Definition, info: &TypeInfo) -> Result<Table> {
        let (table, address) = (self.state.name_class(self.lua, info)?, std::ptr::from_ref(definition).addr());
        if !self.common.filled.get().contains(&address) {
            self.fill(&table, entries(definition)?)?;
            self.common.filled.get().insert(address);
        }
        Ok(table)
    }
}
