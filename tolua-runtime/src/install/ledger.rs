//! What earlier installs have put where, so that a later one neither repeats nor replaces it.

use std::ptr;

use mlua::{Lua, Result, Table};
use rustc_hash::FxHashMap;

use super::common::Changing;
use crate::descriptor::Definition;

pub(super) struct Ledger {
    /// For each table, weakly: its keys, each with a place in `owners`.
    tables: Table,
    owners: Changing<Vec<&'static Definition>>,
    /// By an owner's address.
    places: Changing<FxHashMap<usize, usize>>,
}

impl Ledger {
    pub(super) fn new(lua: &Lua) -> Result<Self> {
        let tables = lua.create_table()?;
        tables.set_metatable(Some(lua.create_table_from([("__mode", "k")])?))?;
        Ok(Self { tables, owners: Changing::default(), places: Changing::default() })
    }

    fn place_of(&self, owner: &'static Definition) -> usize {
        let mut owners = self.owners.get();
        *self.places.get().entry(ptr::from_ref(owner).addr()).or_insert_with(|| {
            owners.push(owner);
            owners.len() - 1
        })
    }

    /// Who put `key` in `table`.
    pub(super) fn owner(&self, table: &Table, key: &str) -> Result<Option<&'static Definition>> {
        let Some(keys) = self.tables.raw_get::<Option<Table>>(table)? else { return Ok(None) };
        Ok(keys.raw_get::<Option<usize>>(key)?.map(|place| self.owners.get()[place]))
    }

    /// One of those who have put something in `table`.
    pub(super) fn any_owner(&self, table: &Table) -> Result<Option<&'static Definition>> {
        let Some(keys) = self.tables.raw_get::<Option<Table>>(table)? else { return Ok(None) };
        Ok(keys.pairs::<mlua::Value, usize>().next().transpose()?.map(|(_, place)| self.owners.get()[place]))
    }

    /// Runs `put`, which stores `keys` in `table`, unless that has been done already.
    pub(super) fn once<'k>(
        &self,
        lua: &Lua,
        (table, owner): (&Table, &'static Definition),
        mut keys: impl Iterator<Item = &'k str> + Clone,
        put: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(first) = keys.clone().next() else { return Ok(()) };
        if self.owner(table, first)?.is_some_and(|earlier| ptr::eq(earlier, owner)) {
            return Ok(());
        }
        put()?;
        let start = || lua.create_table().and_then(|keys| self.tables.raw_set(table, &keys).map(|()| keys));
        let recorded = self.tables.raw_get::<Option<Table>>(table)?.map_or_else(start, Ok)?;
        let place = self.place_of(owner);
        keys.try_for_each(|key| recorded.raw_set(key, place))
    }
}
