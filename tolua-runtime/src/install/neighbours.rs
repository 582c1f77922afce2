//! Sharing a state with another binder: a C++ tolua++, or another library that has its own copy of this runtime.

use mlua::{Function, Lua, Result, Table, Value};

use super::{Installer, is_c_function};
use crate::descriptor::Definition;
use crate::raw::{self, State};

/// The type name of a class table that another binder made.
pub(super) fn foreign_class(lua: &Lua, table: &Table) -> Result<Option<String>> {
    if State::of(lua).is_some_and(|state| state.class_of_table(table).is_some()) {
        return Ok(None);
    }
    let name: Value = State::registry(lua)?.raw_get(table)?;
    Ok(name.as_string().map(mlua::LuaString::to_string_lossy))
}

/// Whether another binder's events run the table's accessors, and so will run ours.
///
/// They must stay. When tolua++ reopens a module and finds other events it chains to them, and ours would chain back.
pub(super) fn neighbour_serves(lua: &Lua, table: &Table) -> Result<bool> {
    let Some(metatable) = table.metatable() else { return Ok(false) };
    let is_native = |event: &str| metatable.raw_get(event).map(|value| is_c_function(&value));
    let has_variables = table.raw_get::<Value>(".get")?.is_table();
    Ok((has_variables && is_native("__index")? && is_native("__newindex")?) || foreign_class(lua, table)?.is_some())
}

impl Installer<'_> {
    /// Fills the `tolua` table. The functions that it had go on serving what is not ours.
    pub(super) fn fill_tolua_table(&self, table: &Table, owner: &'static Definition) -> Result<()> {
        let (lua, entries) = (self.lua, &raw::TOLUA_FUNCTIONS);
        self.common.ledger.once(lua, (table, owner), entries.iter().map(|entry| entry.key), || {
            let earlier = lua.create_table()?;
            for entry in entries {
                if let Value::Function(function) = table.raw_get(entry.key)? {
                    earlier.raw_set(entry.key, function)?;
                }
            }
            if earlier.is_empty() {
                return self.fill(table, entries).map(drop);
            }
            let ours = lua.create_table()?;
            self.fill(&ours, entries)?;
            let [is_ours, is_foreign_kind] = raw::NEIGHBOUR_TESTS.each_ref().map(|test| self.state.native(lua, test));
            let chunk = lua.load(include_str!("neighbours.lua")).set_name("=tolua");
            let shared: Table = chunk.call((ours, earlier, is_ours?, is_foreign_kind?))?;
            shared.for_each(|name: Value, function: Function| table.raw_set(name, function))
        })
    }
}
