//! What all classes in a state share, made by the first install.

use std::sync::{Mutex, MutexGuard, PoisonError};

use mlua::{Function, Lua, Result, Table};
use rustc_hash::FxHashSet;

use super::events::Events;
use super::ledger::Ledger;
use crate::object::Shared;
use crate::raw::{self, Event, State};
use crate::view;

const COMMON_CLASS: &str = "tolua_commonclass";

pub(super) struct Parts {
    pub(super) events: Events,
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
    let (events, common_class) = Events::new(lua, state)?;
    let common = Shared::new(Parts {
        events,
        common_class,
        collector: state.native(lua, &crate::gc::finalizer::COLLECTOR)?,
        filled: Changing::default(),
        module_metatables: Changing::default(),
        ledger: Ledger::new(lua)?,
    });

    state.rely_on(lua, &common.common_class)?;
    state.glue_link(lua, &common.common_class, None, false)?;

    let views = lua.create_table()?;
    for entry in view::CONTAINER_EVENTS.iter().chain(&view::LIST_METHODS) {
        views.raw_set(entry.key, state.native(lua, entry)?)?;
    }
    let iterate = lua.load(include_str!("iterate.lua")).set_name("=tolua");
    let iterate: Function = iterate.call(state.native(lua, &view::CONTAINER_KEYS)?)?;
    raw::ITERATION_EVENTS.iter().try_for_each(|&event| views.raw_set(event, &iterate))?;
    state.add_hidden_class(lua, &view::CONTAINER, &views)?;
    let gc = ("__gc", state.event(lua, Event::Gc)?);
    state.add_hidden_class(lua, &view::MEMO, &lua.create_table_from([gc])?)?;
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
