//! The path that `LuaJIT`'s trace compiler can see through: dispatch in Lua, and fields and closed functions by FFI.

mod calls;
mod entries;
mod libraries;
mod unlisted;

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};

use mlua::ffi::{self, lua_State};
use mlua::{Function, LightUserData, Lua, Table};

use super::state::State;
use super::vm;
use crate::object::TypeInfo;

/// How many links of a chain the glue looks at. The C dispatchers take any that is longer.
const LINKS: usize = 12;

#[derive(Default)]
pub(super) struct Glue {
    /// The registry slots of the glue's functions and of its two lists; 0 while there is no glue.
    functions: Cell<c_int>,
    peers: Cell<c_int>,
    views: Cell<c_int>,
}

fn source() -> String {
    let mut parts = include_str!("glue.lua").split("-- each link");
    let mut source = parts.next().unwrap_or_default().to_owned();
    for (link, rest) in parts.filter_map(|part| part.split_once("-- end")) {
        source += &link.repeat(LINKS);
        source += rest;
    }
    source
}

fn light<T>(address: *const T) -> LightUserData {
    LightUserData(address.cast_mut().cast())
}

impl State {
    /// Loads the glue, if this state has a JIT.
    pub(crate) fn load_glue(&self, lua: &Lua, index: &Function, newindex: &Function) -> mlua::Result<()> {
        let Some(libraries) = libraries::open(lua)? else { return Ok(()) };
        let (peers, views) = (lua.create_table()?, lua.create_table()?);
        peers.set_metatable(Some(lua.create_table_from([("__mode", "kv")])?))?;
        let runtime = lua.create_table_from([
            ("get", light(calls::get as *const c_void)),
            ("set", light(calls::set as *const c_void)),
            ("get_text", light(calls::get_text as *const c_void)),
            ("set_text", light(calls::set_text as *const c_void)),
            ("get_element", light(calls::get_element as *const c_void)),
            ("set_element", light(calls::set_element as *const c_void)),
            ("is_current", light(calls::is_current as *const c_void)),
            ("call", light(calls::call_as_first_frame as *const c_void)),
            ("status_of", light(calls::status_of as *const c_void)),
            ("state", light(self)),
        ])?;
        runtime.raw_set("attempt", include_str!("attempt.lua"))?;
        runtime.raw_set("max_text", super::leaf::MAX_TEXT)?;
        runtime.raw_set("index", index)?;
        runtime.raw_set("newindex", newindex)?;
        runtime.raw_set("raise_panic", self.native(lua, &calls::RAISE_PANIC)?)?;
        runtime.raw_set("peers", &peers)?;
        runtime.raw_set("views", &views)?;
        let chunk = lua.load(source()).set_name("=tolua").set_environment(lua.create_table()?);
        let glue: Table = chunk.call((libraries.functions, libraries.ffi, libraries.jit_status, runtime))?;
        // SAFETY: the closure owns nothing, and is given three tables.
        unsafe {
            lua.exec_raw((glue, peers, views), |l| {
                self.glue.views.set(ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX));
                self.glue.peers.set(ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX));
                self.glue.functions.set(ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX));
            })
        }
    }

    /// Gives a link of a chain the glue's dispatchers.
    pub(crate) fn glue_link(
        &self,
        lua: &Lua,
        link: &Table,
        class: Option<&'static TypeInfo>,
        sealed: bool,
    ) -> mlua::Result<()> {
        // SAFETY: the closure owns nothing, and is given the three arguments.
        unsafe {
            lua.exec_raw((link, class.map(|class| light(class)), sealed), |l| {
                if self.insert_glue_function(l, c"add_link", 3) {
                    ffi::lua_call(l, 3, 0);
                }
            })
        }
    }

    /// Puts one of the glue's functions under the values on top, if there is glue. May raise.
    unsafe fn insert_glue_function(&self, l: *mut lua_State, name: &CStr, arguments: c_int) -> bool {
        let has_glue = self.glue.functions.get() != 0;
        if has_glue {
            // SAFETY: the caller has those values, and room.
            unsafe {
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.glue.functions.get());
                ffi::lua_getfield(l, -1, name.as_ptr());
                ffi::lua_insert(l, -arguments - 2);
                ffi::lua_pop(l, 1);
            }
        }
        has_glue
    }

    /// Shows the glue the peer on top, since compiled code cannot read a user value.
    ///
    /// # Safety
    /// May raise. Our userdata is at `index`. Needs room for three values.
    pub(super) unsafe fn show_peer(&self, l: *mut lua_State, index: c_int) {
        if self.glue.peers.get() != 0 {
            // SAFETY: the caller's promise.
            unsafe {
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.glue.peers.get());
                ffi::lua_pushvalue(l, index);
                ffi::lua_pushvalue(l, -3);
                ffi::lua_rawset(l, -3);
                ffi::lua_pop(l, 1);
            }
        }
    }

    /// The same for the view that an owner remembers under a getter's key, if the glue reads that field.
    ///
    /// # Safety
    /// May raise. The indices are positive. Needs room for four values.
    pub(crate) unsafe fn show_view(&self, l: *mut lua_State, owner: c_int, key: c_int, view: c_int) {
        if self.glue.views.get() != 0 {
            // SAFETY: the caller's promise.
            unsafe {
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.glue.views.get());
                ffi::lua_pushvalue(l, key);
                if ffi::lua_rawget(l, -2) == ffi::LUA_TTABLE {
                    ffi::lua_pushvalue(l, owner);
                    ffi::lua_pushvalue(l, view);
                    ffi::lua_rawset(l, -3);
                }
                ffi::lua_pop(l, 2);
            }
        }
    }

    /// Undoes [`State::show_peer`]. Never raises.
    ///
    /// # Safety
    /// Our userdata is at `index`. Needs room for three values.
    pub(super) unsafe fn hide_peer(&self, l: *mut lua_State, index: c_int) {
        if self.glue.peers.get() != 0 {
            // SAFETY: the caller's promise. Only a key that is there is written, which does not allocate.
            unsafe {
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.glue.peers.get());
                ffi::lua_pushvalue(l, index);
                if ffi::lua_rawget(l, -2) != ffi::LUA_TNIL {
                    ffi::lua_pushvalue(l, index);
                    ffi::lua_replace(l, -2);
                    ffi::lua_pushnil(l);
                    ffi::lua_rawset(l, -3);
                    ffi::lua_pushnil(l);
                }
                ffi::lua_pop(l, 2);
            }
        }
    }
}
