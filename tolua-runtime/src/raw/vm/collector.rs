//! Finalizers and user values, on a VM that has both. This file documents the interface that `luau` has too.

use std::ffi::{c_int, c_void};

use mlua::Lua;
use mlua::ffi::lua_State;

/// Whether a closing state frees its values in no order, so that none can be used once it has begun.
pub(crate) const CLOSES_ABRUPTLY: bool = false;

/// Makes a state with `create`, in the way that [`accept`] needs.
pub(crate) fn new_lua(create: impl FnOnce() -> mlua::Result<Lua>) -> mlua::Result<Lua> {
    create()
}

/// Refuses a state that the runtime cannot work in.
#[expect(clippy::unnecessary_wraps, reason = "Luau's can fail")]
pub(crate) fn accept(_: &Lua) -> mlua::Result<()> {
    Ok(())
}

/// Readies an accepted state for the functions below, and pushes the runtime's own userdata. Where there is no `__gc`,
/// `close` gets its memory instead, which must be written before anything can raise. May raise.
pub(crate) unsafe fn new_state_userdata(l: *mut lua_State, size: usize, _close: Destructor) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { super::new_userdata(l, size) }
}

pub(crate) type Destructor = unsafe extern "C" fn(*mut lua_State, *mut c_void);

/// Says that the new userdata on top will have a `__gc`. May raise; runs no finalizer.
#[inline(always)]
pub(crate) unsafe fn expect_finalizer(_: *mut lua_State) {}

/// Whether [`super::set_user_value`] is sure not to raise for our userdata at `index`. If not, it has no user value.
#[inline(always)]
pub(crate) unsafe fn has_room_for_user_value(_: *mut lua_State, _index: c_int) -> bool {
    true
}

/// Whether the collector has left anything for [`run_finalizers`].
#[inline(always)]
pub(crate) unsafe fn finalizers_are_due(_: *mut lua_State) -> bool {
    false
}

/// Pushes a userdata that the collector has given up but left in weak tables, once each. False when none is left.
#[inline(always)]
pub(crate) unsafe fn push_next_given_up(_: *mut lua_State) -> bool {
    false
}

/// Runs the finalizers of what [`push_next_given_up`] has given. Never raises, and makes its own room.
#[inline(always)]
pub(crate) unsafe fn run_finalizers(_: *mut lua_State) {}
