//! A class's tables.

use mlua::{Function, Result, Table};

use super::{Installer, common, count_on, entries};
use crate::descriptor::{Definition, Role, Shelf};
use crate::object::{Ownership, TypeInfo};
use crate::raw::ClassPlan;

/// `.isclass`, `.classname`, `.collector`, `.get` and `.set`.
const OTHER_KEYS: usize = 5;

impl Installer<'_> {
    /// Makes the class table and its const twin, unless the state has them or the definition is no class.
    pub(super) fn create_class(&self, definition: &'static Definition) -> Result<()> {
        let Some(info) = definition.info().filter(|info| self.state.class(info).is_none()) else { return Ok(()) };
        let events = if info.ownership == Ownership::Value { &self.common.value_events } else { &self.common.events };
        let (extra, entries) = (self.extra_events(definition), entries(definition)?);
        let link_size = common::LINK_KEYS + extra.len();
        let size = link_size + OTHER_KEYS + count_on(entries, Shelf::Own);
        // Fields and inherited members are first looked for in vain, which is quickest in a table that is half empty.
        let is_often_missed = info.base.is_some() || entries.iter().any(|entry| entry.shelf() != Shelf::Own);
        let extra = (!extra.is_empty()).then(|| common::by_turns(self.lua, extra.into_iter())).transpose()?;
        let plan = ClassPlan {
            events,
            extra_events: extra.as_ref(),
            common_class: &self.common.common_class,
            collector: &self.common.collector,
            size: if is_often_missed { 2 * size } else { size },
            link_size,
        };
        self.state.add_class(self.lua, definition, info, &plan)
    }

    /// The events beyond the standard ones for which the class or a base has a slot.
    fn extra_events(&self, definition: &'static Definition) -> Vec<&(&'static str, Function)> {
        let slots = definition.lineage().flat_map(|class| class.entries().unwrap_or_default());
        let slots: Vec<_> = slots.filter(|entry| entry.role == Role::Slot).map(|entry| &entry.key[1..]).collect();
        let has_slot =
            |event: &str| slots.iter().any(|slot| event[2..] == **slot || slot.strip_prefix('r') == Some(&event[2..]));
        self.common.extra.iter().filter(|(event, _)| has_slot(event)).collect()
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
