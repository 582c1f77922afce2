//! The dispatchers, and which links of a chain hold which.

use mlua::{Function, Lua, Result, Table, Value};

use super::common;
use crate::descriptor::{Definition, Role};
use crate::dispatch::metamethod::displace;
use crate::object::{Ownership, TypeInfo};
use crate::raw::{Event, State};

/// The operators that every link holds, as in tolua++. Luau's generic `for` would call a table that lacks `__iter`.
const STANDARD: &[&str] = &[
    "__add",
    "__sub",
    "__mul",
    "__div",
    "__lt",
    "__le",
    "__eq",
    "__call",
    #[cfg(feature = "luau")]
    "__iter",
];

/// Every link that has a class above it holds these too, so that it sees even a `rawset` there. A root class holds one
/// only if it has the slot.
const INHERITED: [&str; 6] = ["__unm", "__len", "__mod", "__pow", "__concat", "__tostring"];

/// A link gets one of these when a script assigns it to a base.
const RARE: [&str; 9] = ["__idiv", "__band", "__bor", "__bxor", "__shl", "__shr", "__bnot", "__close", "__pairs"];

/// The standard operators, `__index`, `__newindex`, `__gc` and `tolua_ubox`.
pub(super) const ROOT_KEYS: usize = STANDARD.len() + 4;
pub(super) const SUBCLASS_KEYS: usize = ROOT_KEYS + INHERITED.len();

/// No script can reach these tables. Each list has events and their dispatchers by turns.
pub(super) struct Events {
    /// Every operator's dispatcher, by event.
    pub(super) operators: Table,
    standard: Table,
    /// The same without `__gc`.
    for_values: Table,
    pub(super) inherited: Table,
}

impl Events {
    /// Makes the dispatchers, and `tolua_commonclass` with the standard ones.
    pub(super) fn new(lua: &Lua, state: &State) -> Result<(Self, Table)> {
        let operators = lua.create_table()?;
        for &event in STANDARD.iter().chain(&INHERITED).chain(&RARE) {
            operators.raw_set(event, state.event(lua, Event::Operator(&event[2..]))?)?;
        }
        let index = state.event(lua, Event::Index)?;
        let newindex = state.event(lua, Event::NewIndex(&lua.create_function(spread)?))?;
        state.load_glue(lua, &index, &newindex)?;

        let mut standard = vec![("__index", index), ("__newindex", newindex)];
        standard.extend(with_dispatchers(&operators, STANDARD.iter().copied())?);
        let for_values = by_turns(lua, &standard)?;
        standard.push(("__gc", state.event(lua, Event::Gc)?));
        let inherited = by_turns(lua, &with_dispatchers(&operators, INHERITED)?)?;
        let events = Self { operators, standard: by_turns(lua, &standard)?, for_values, inherited };
        Ok((events, lua.create_table_from(standard)?))
    }

    pub(super) fn standard(&self, class: &TypeInfo) -> &Table {
        if class.ownership == Ownership::Value { &self.for_values } else { &self.standard }
    }

    /// The list of further events for which a root class has a slot, unless there are none.
    pub(super) fn for_root(&self, lua: &Lua, definition: &'static Definition) -> Result<Option<Table>> {
        let slots = || definition.entries().unwrap_or_default().iter().filter(|entry| entry.role == Role::Slot);
        let events = INHERITED.into_iter().filter(|event| slots().any(|slot| serves(slot.key, event)));
        let events = with_dispatchers(&self.operators, events)?;
        (!events.is_empty()).then(|| by_turns(lua, &events)).transpose()
    }

    /// Gives a new class the rare events that scripts have given its base.
    pub(super) fn catch_up(&self, lua: &Lua, state: &State, class: &TypeInfo, base: &TypeInfo) -> Result<()> {
        let base = state.class_table(lua, base)?;
        for event in RARE {
            if !base.raw_get::<Value>(event)?.is_nil() {
                self.equip(lua, state, class, event)?;
            }
        }
        Ok(())
    }

    /// Puts the dispatcher in the class table and its const twin, where they have nothing for the event.
    fn equip(&self, lua: &Lua, state: &State, class: &TypeInfo, event: &str) -> Result<()> {
        for link in <[Table; 2]>::from(state.links(lua, class)?) {
            if link.raw_get::<Value>(event)?.is_nil() {
                displace(&link, event, &self.operators.raw_get(event)?)?;
            }
        }
        Ok(())
    }
}

/// Runs when a script has added a key to a class table that may be a metamethod or a slot.
fn spread(lua: &Lua, (table, key): (Table, mlua::LuaString)) -> Result<()> {
    let (Some(state), Some(common), Ok(key)) = (State::of(lua), common::get(lua), key.to_str()) else { return Ok(()) };
    let event = STANDARD.iter().chain(&INHERITED).chain(&RARE).find(|event| *key == ***event || serves(&key, event));
    let (Some(event), Some(base)) = (event, state.class_of_table(&table)) else { return Ok(()) };
    state.subclasses(base).into_iter().try_for_each(|class| common.events.equip(lua, state, class, event))
}

/// Whether the key is a slot for the event, as `.add` and `.radd` are for `__add`.
fn serves(key: &str, event: &str) -> bool {
    matches!(key.strip_suffix(&event[2..]), Some("." | ".r"))
}

fn with_dispatchers(
    operators: &Table,
    events: impl IntoIterator<Item = &'static str>,
) -> Result<Vec<(&'static str, Function)>> {
    events.into_iter().map(|event| Ok((event, operators.raw_get(event)?))).collect()
}

fn by_turns(lua: &Lua, events: &[(&'static str, Function)]) -> Result<Table> {
    let list = lua.create_table_with_capacity(2 * events.len(), 0)?;
    for (name, function) in events {
        list.raw_push(*name)?;
        list.raw_push(function)?;
    }
    Ok(list)
}
