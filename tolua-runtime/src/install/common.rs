//! What all classes in a state share, made by the first install.

use std::sync::{Mutex, MutexGuard, PoisonError};

use mlua::{Function, Lua, Result, Table};
use rustc_hash::FxHashSet;

use super::ledger::Ledger;
use crate::object::Shared;
use crate::raw::{self, Event, State};

const COMMON_CLASS: &str = "tolua_commonclass";

/// The events that every link of a chain holds.
const STANDARD: [(&str, Event<'_>); 11] = [
    ("__index", Event::Index),
    ("__newindex", Event::NewIndex),
    ("__add", Event::Binary("add")),
    ("__sub", Event::Binary("sub")),
    ("__mul", Event::Binary("mul")),
    ("__div", Event::Binary("div")),
    ("__lt", Event::Binary("lt")),
    ("__le", Event::Binary("le")),
    ("__eq", Event::Equality),
    ("__call", Event::Call),
    ("__gc", Event::Gc),
];

/// Those, and `tolua_ubox`.
pub(super) const LINK_KEYS: usize = STANDARD.len() + 1;

/// The events that a class holds only if it or a base has the slot.
const EXTRA: [(&str, Event<'_>); 6] = [
    ("__unm", Event::Unary("unm")),
    ("__len", Event::Unary("len")),
    ("__mod", Event::Binary("mod")),
    ("__pow", Event::Binary("pow")),
    ("__concat", Event::Binary("concat")),
    ("__tostring", Event::ToString),
];

pub(super) struct Parts {
    /// The standard events, and the same without `__gc`. No script can reach these tables.
    pub(super) events: Table,
    pub(super) value_events: Table,
    pub(super) extra: Vec<(&'static str, Function)>,
    pub(super) common_class: Table,
    pub(super) collector: Function,
    /// The addresses of the classes whose members are in place. A later install leaves scripts' changes alone.
    pub(super) filled: Changing<FxHashSet<usize>>,
    /// The metatables that have been given the module events.
    pub(super) module_metatables: Changing<Vec<Table>>,
    pub(super) ledger: Ledger,
}

pub(super) type Common = Shared<Parts>;

/// The state's lock keeps installs apart, so this one only satisfies mlua's bound on app data.
#[derive(Default)]
pub(super) struct Changing<T>(Mutex<T>);

impl<T> Changing<T> {
    pub(super) fn get(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn get(lua: &Lua) -> Option<Common> {
    lua.app_data_ref::<Common>().map(|common| Shared::clone(&common))
}

pub(super) fn get_or_create(lua: &Lua, state: &State) -> Result<Common> {
    if let Some(common) = get(lua) {
        return Ok(common);
    }
    let events = |list: &[(&'static str, Event<'_>)]| -> Result<Vec<_>> {
        list.iter().map(|&(name, event)| Ok((name, state.event(lua, event)?))).collect()
    };
    let standard = events(&STANDARD)?;
    let [(_, index), (_, newindex), ..] = &standard[..] else { unreachable!("they are the first two") };
    state.load_glue(lua, index, newindex)?;
    let common = Shared::new(Parts {
        common_class: lua.create_table_from(standard.iter().cloned())?,
        events: by_turns(lua, standard.iter())?,
        value_events: by_turns(lua, standard.iter().filter(|(event, _)| *event != "__gc"))?,
        extra: events(&EXTRA)?,
        collector: state.native(lua, &raw::COLLECTOR)?,
        filled: Changing::default(),
        module_metatables: Changing::default(),
        ledger: Ledger::new(lua)?,
    });

    state.rely_on(lua, &common.common_class)?;
    state.glue_link(lua, &common.common_class, None, false)?;

    let views = lua.create_table()?;
    for entry in &raw::CONTAINER_EVENTS {
        views.raw_set(entry.key, state.native(lua, entry)?)?;
    }
    let iterate = lua.load(include_str!("iterate.lua")).set_name("=tolua");
    let iterate: Function = iterate.call(state.native(lua, &raw::CONTAINER_KEYS)?)?;
    raw::ITERATION_EVENTS.iter().try_for_each(|&event| views.raw_set(event, &iterate))?;
    state.add_hidden_class(lua, &raw::CONTAINER, &views)?;
    let gc = ("__gc", state.event(lua, Event::Gc)?);
    state.add_hidden_class(lua, &raw::MEMO, &lua.create_table_from([gc])?)?;
    let iterators = lua.create_table_from([("__gc", raw::iterator_finalizer(lua)?)])?;
    state.add_hidden_class(lua, &raw::ITERATOR, &iterators)?;

    let registry = State::registry(lua)?;
    registry.raw_set(&common.common_class, COMMON_CLASS)?;
    // A tolua++ in the same state keeps its own.
    if registry.raw_get::<mlua::Value>(COMMON_CLASS)?.is_nil() {
        registry.raw_set(COMMON_CLASS, &common.common_class)?;
    }
    lua.try_set_app_data(Shared::clone(&common))
        .map_err(|_| mlua::Error::runtime("bindings cannot be installed while the state's app data is borrowed"))?;
    Ok(common)
}

pub(super) fn by_turns<'a>(lua: &Lua, events: impl Iterator<Item = &'a (&'static str, Function)>) -> Result<Table> {
    let list = lua.create_table()?;
    for (name, function) in events {
        list.raw_push(*name)?;
        list.raw_push(function)?;
    }
    Ok(list)
}
