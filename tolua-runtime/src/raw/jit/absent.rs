//! What stands in for `mod.rs` on a VM that gets no glue.

#![expect(clippy::unused_self, clippy::unnecessary_wraps, reason = "the signatures are the real ones'")]

mod unlisted;

use std::ffi::c_int;

use mlua::{Function, Lua, Result, Table, lua_State};

use super::state::State;
use crate::descriptor::Entry;
use crate::object::TypeInfo;

impl State {
    pub(crate) fn load_glue(&self, lua: &Lua, _index: &Function, _newindex: &Function) -> Result<()> {
        // What a module's host lets its scripts open is the host's affair.
        if cfg!(all(feature = "luajit", not(feature = "module"))) {
            unlisted::confine_scripts(lua)?;
        }
        Ok(())
    }

    pub(crate) fn glue_link(&self, _: &Lua, _: &Table, _: Option<&'static TypeInfo>, _sealed: bool) -> Result<()> {
        Ok(())
    }

    pub(super) unsafe fn glue_entry(&self, _: *mut lua_State, _: &'static Entry) {}

    pub(super) unsafe fn show_peer(&self, _: *mut lua_State, _index: c_int) {}

    pub(crate) unsafe fn show_view(&self, _: *mut lua_State, _owner: c_int, _key: c_int, _view: c_int) {}

    pub(super) unsafe fn hide_peer(&self, _: *mut lua_State, _index: c_int) {}
}
