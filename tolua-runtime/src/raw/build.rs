//! The steps of installing that mlua's own API cannot take: closures with upvalues, and registry slots.

use std::ffi::c_int;

use mlua::ffi::{self, lua_CFunction, lua_State};
use mlua::{Function, IntoLuaMulti, Lua, Table, Value};

use super::call::trampoline;
use super::events::{index, module, newindex, operator};
use super::state::{BoundClass, State};
use super::vm::{self, Kept};
use super::{finalizer, view};
use crate::descriptor::{Definition, Entry, Kind, Role, Shelf};
use crate::object::TypeInfo;

/// The shared dispatchers.
#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    Index,
    NewIndex,
    Gc,
    Call,
    Equality,
    ToString,
    /// With the name of its slot, less the dot.
    Unary(&'a str),
    Binary(&'a str),
    /// With the metamethod that it replaces.
    ModuleIndex(&'a Value),
    ModuleNewIndex(&'a Value),
}

/// The tables of a class.
pub(crate) struct ClassTables<'a> {
    pub(crate) table: &'a Table,
    pub(crate) const_table: &'a Table,
    pub(crate) ubox: &'a Table,
}

impl State {
    pub(crate) fn event(&self, lua: &Lua, event: Event<'_>) -> mlua::Result<Function> {
        match event {
            Event::Index => self.closure(lua, index::class_index_event, (".get", ".geti", "__index")),
            Event::NewIndex => self.closure(lua, newindex::class_newindex_event, (".set", ".seti")),
            Event::Gc => self.closure(lua, finalizer::class_gc_event, ".collector"),
            Event::Call => self.closure(lua, operator::call_event, ".call"),
            Event::Equality => self.closure(lua, operator::equality_event, ".eq"),
            Event::ToString => self.closure(lua, operator::tostring_event, ".tostring"),
            Event::Unary(name) => self.closure(lua, operator::unary_event, format!(".{name}")),
            Event::Binary(name) => self.closure(lua, operator::binary_event, (format!(".{name}"), format!(".r{name}"))),
            Event::ModuleIndex(previous) => self.closure(lua, module::module_index_event, (".get", previous)),
            Event::ModuleNewIndex(previous) => self.closure(lua, module::module_newindex_event, (".set", previous)),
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

    /// A table with room for `size` keys, whose metatable is `next`. `events` lists keys and values by turns.
    pub(crate) fn new_link(lua: &Lua, events: &Table, ubox: &Table, next: &Table, size: usize) -> mlua::Result<Table> {
        // SAFETY: the closure owns nothing, and is given three tables.
        unsafe {
            lua.exec_raw((events, next, ubox), |l| {
                ffi::lua_createtable(l, 0, size.try_into().unwrap_or(0));
                for place in (1..).step_by(2).take(ffi::lua_rawlen(l, 1) / 2) {
                    vm::fetch(l, 1, place);
                    vm::fetch(l, 1, place + 1);
                    ffi::lua_rawset(l, 4);
                }
                ffi::lua_replace(l, 1);
                ffi::lua_setfield(l, 1, c"tolua_ubox".as_ptr());
                ffi::lua_setmetatable(l, 1);
            })
        }
    }

    /// Makes the class's objects possible. With no definition, it is one of the runtime's hidden classes.
    pub(crate) fn add_class(
        &self,
        lua: &Lua,
        info: &'static TypeInfo,
        definition: Option<&'static Definition>,
        tables: &ClassTables<'_>,
    ) -> mlua::Result<()> {
        let mut kept = None;
        // SAFETY: the closure owns nothing, and is given three tables.
        unsafe {
            lua.exec_raw::<()>((tables.ubox, tables.const_table, tables.table), |l| {
                kept = Some([Kept::new(l), Kept::new(l), Kept::new(l)]);
            })?;
        }
        let [table, const_table, ubox] = kept.expect("the closure has run");
        let mut lineage = definition.into_iter().flat_map(Definition::lineage);
        let sealed = lineage.any(|class| matches!(class.declared.kind, Kind::Class { sealed: true, .. }));
        self.classes.insert(info, BoundClass { definition, table, const_table, ubox, sealed, traced: info.may_hold() });
        self.metatables.insert(tables.table.to_pointer(), info);
        self.metatables.insert(tables.const_table.to_pointer(), info);
        [tables.table, tables.const_table]
            .into_iter()
            .try_for_each(|link| self.glue_link(lua, link, Some(info), sealed))
    }

    /// Keeps a link or a shelf for as long as the state lasts, on a VM where lookups through it can then be remembered.
    #[cfg_attr(not(change_marks), expect(unused_variables, clippy::unused_self, clippy::unnecessary_wraps))]
    pub(crate) fn rely_on(&self, lua: &Lua, table: &Table) -> mlua::Result<()> {
        #[cfg(change_marks)]
        // SAFETY: the closure owns nothing, and is given the table, which the registry then keeps.
        unsafe {
            lua.exec_raw::<()>(table, |l| _ = Kept::new(l))?;
            self.recall.rely_on(table.to_pointer());
        }
        Ok(())
    }

    /// An installed class's table and identity map.
    pub(crate) fn class_tables(&self, lua: &Lua, info: &TypeInfo) -> mlua::Result<(Table, Table)> {
        let class = self.installed(info)?;
        // SAFETY: the closure only reads the registry.
        unsafe {
            lua.exec_raw((), |l| {
                [class.table, class.ubox].into_iter().for_each(|table| vm::push_kept(l, table));
            })
        }
    }

    /// The class whose table this is.
    pub(crate) fn class_of_table(&self, table: &Table) -> Option<&'static TypeInfo> {
        self.metatables.get(table.to_pointer())
    }

    /// The registry itself, where tolua++ keeps type names.
    pub(crate) fn registry(lua: &Lua) -> mlua::Result<Table> {
        // SAFETY: the closure only pushes the registry.
        unsafe { lua.exec_raw((), |l| ffi::lua_pushvalue(l, ffi::LUA_REGISTRYINDEX)) }
    }
}
