//! The steps of installing that mlua's own API cannot take: closures with upvalues, and registry slots.

use std::ffi::c_int;

use mlua::ffi::{self, lua_CFunction, lua_State};
use mlua::{Function, IntoLuaMulti, Lua, Table, Value};

use super::call::trampoline;
use super::events::{index, module, newindex, operator};
use super::state::State;
use super::vm;
use crate::descriptor::{Entry, Role, Shelf};
use crate::dispatch::{metamethod, read_only};
use crate::gc::finalizer;
use crate::view;

/// The shared dispatchers.
#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    Index,
    /// With the function to call when a class table gets a key that may be a metamethod or a slot.
    NewIndex(&'a Function),
    Gc,
    /// With the name of its slot, less the dot.
    Operator(&'a str),
    /// With the metamethod that it replaces.
    ModuleIndex(&'a Value),
    ModuleNewIndex(&'a Value),
    /// A setter that raises, with its variable's name.
    ReadOnly(&'a str),
}

impl State {
    pub(crate) fn event(&self, lua: &Lua, event: Event<'_>) -> mlua::Result<Function> {
        match event {
            Event::Index => self.closure(lua, index::class_index_event, (".get", ".geti", "__index")),
            Event::NewIndex(spread) => {
                self.closure(lua, newindex::class_newindex_event, (".set", ".seti", ".get", ".geti", spread))
            }
            Event::Gc => self.closure(lua, finalizer::class_gc_event, ".collector"),
            Event::Operator(name) => self.operator(lua, name),
            Event::ModuleIndex(previous) => self.closure(lua, module::module_index_event, (".get", previous)),
            Event::ModuleNewIndex(previous) => {
                self.closure(lua, module::module_newindex_event, (".set", previous, ".get"))
            }
            Event::ReadOnly(name) => self.closure(lua, read_only::refusing_setter, name),
        }
    }

    fn operator(&self, lua: &Lua, name: &str) -> mlua::Result<Function> {
        let [slot, reflected, event, displaced] = [".", ".r", "__", ".__"].map(|prefix| [prefix, name].concat());
        let upvalues = (slot, reflected, event, displaced, "__index", Value::Nil);
        let dispatcher = self.closure(lua, operator::dispatcher(name), upvalues)?;
        // SAFETY: the closure owns nothing, and is given the dispatcher twice, which has that upvalue.
        unsafe {
            lua.exec_raw((&dispatcher, &dispatcher), |l| _ = ffi::lua_setupvalue(l, 1, metamethod::ITSELF.into()))
        }
    }

    fn closure(&self, lua: &Lua, function: lua_CFunction, upvalues: impl IntoLuaMulti) -> mlua::Result<Function> {
        // SAFETY: the closure owns nothing, and `event` gives each function the upvalues that it expects.
        unsafe {
            lua.exec_raw(upvalues, |l| {
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.fixtures.state);
                ffi::lua_insert(l, 1);
                ffi::lua_pushcclosure(l, function, ffi::lua_gettop(l));
            })
        }
    }

    /// Pushes the list that keeps the closures of these entries, each at its entry's place. May raise.
    unsafe fn push_closures(&self, l: *mut lua_State, entries: &'static [Entry]) {
        // SAFETY: the caller runs protected, with room.
        unsafe {
            vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.fixtures.by_entry);
            ffi::lua_pushinteger(l, view::entry_key(&entries[0]));
            if ffi::lua_rawget(l, -2) == ffi::LUA_TNIL {
                ffi::lua_pop(l, 1);
                ffi::lua_createtable(l, entries.len().try_into().unwrap_or(0), 0);
                ffi::lua_pushinteger(l, view::entry_key(&entries[0]));
                ffi::lua_pushvalue(l, -2);
                ffi::lua_rawset(l, -4);
            }
            ffi::lua_replace(l, -2);
        }
    }

    /// Pushes the entry's one closure, which the list at index `list` has at `place`. May raise.
    unsafe fn push_native(&self, l: *mut lua_State, entry: &'static Entry, list: c_int, place: c_int) {
        // SAFETY: the caller runs protected, with room. The closure is listed only once it can never be collected.
        unsafe {
            vm::fetch(l, list, place);
            if vm::kind(l, vm::top(l)) != ffi::LUA_TNIL {
                return;
            }
            vm::truncate(l, vm::top(l) - 1);
            vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.fixtures.state);
            vm::push_address(l, std::ptr::from_ref(entry).cast());
            ffi::lua_pushcclosure(l, entry.c_function.unwrap_or(trampoline), 2);
            self.glue_entry(l, entry);
            vm::push_copy(l, vm::top(l));
            ffi::lua_rawseti(l, list, place.into());
            if entry.role != Role::Call || entry.is_virtual() {
                self.natives.insert(ffi::lua_topointer(l, -1), entry);
            }
        }
    }

    /// The closure of an entry that belongs to no definition.
    pub(crate) fn native(&self, lua: &Lua, entry: &'static Entry) -> mlua::Result<Function> {
        // SAFETY: the closure owns nothing.
        unsafe {
            lua.exec_raw((), |l| {
                self.push_closures(l, std::slice::from_ref(entry));
                self.push_native(l, entry, 1, 1);
                ffi::lua_replace(l, 1);
            })
        }
    }

    /// Stores the closures of the entries that belong on `shelf` in `table`, and for a constant its value.
    pub(crate) fn shelve(&self, lua: &Lua, table: &Table, entries: &'static [Entry], shelf: Shelf) -> mlua::Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        // SAFETY: the closure owns nothing, and is given the table.
        unsafe {
            lua.exec_raw(table, |l| {
                self.push_closures(l, entries);
                for (place, entry) in (1..).zip(entries).filter(|(_, entry)| entry.shelf() == shelf) {
                    vm::push_bytes(l, entry.key.as_bytes());
                    self.push_native(l, entry, 2, place);
                    if entry.role == Role::Constant {
                        ffi::lua_call(l, 0, 1);
                    }
                    ffi::lua_rawset(l, 1);
                }
                ffi::lua_settop(l, 0);
            })
        }
    }

    /// The registry itself, where tolua++ keeps type names.
    pub(crate) fn registry(lua: &Lua) -> mlua::Result<Table> {
        // SAFETY: the closure only pushes the registry.
        unsafe { lua.exec_raw((), |l| ffi::lua_pushvalue(l, ffi::LUA_REGISTRYINDEX)) }
    }
}
