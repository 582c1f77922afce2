//! Luau's side of `../version.rs`.

use std::ffi::{c_int, c_void};

use mlua::ffi::{self, lua_State};

pub(crate) const HAS_INTEGERS: bool = false;
pub(crate) const LIMITS_C_CALLS: bool = true;
pub(crate) const CONTAINS_FINALIZER_ERRORS: bool = true;

/// The collector counts what awaits its finalizer as live, and would let ever more garbage gather between cycles.
pub(crate) unsafe fn report_allocation(l: *mut lua_State, bytes: usize) {
    // SAFETY: the caller may raise. A step would restart a collector that has been stopped.
    unsafe {
        if ffi::lua_gc(l, ffi::LUA_GCISRUNNING, 0) == 1 {
            ffi::lua_gc(l, ffi::LUA_GCSTEP, c_int::try_from(bytes / 1024).unwrap_or(c_int::MAX));
        }
    }
}

#[inline]
pub(crate) unsafe fn new_userdata(l: *mut lua_State, size: usize) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_newuserdatatagged(l, size, crate::raw::vm::collector::TAG) }
}

#[inline]
pub(crate) unsafe fn convert_integer(l: *mut lua_State, index: c_int) -> Option<i64> {
    // SAFETY: the caller's promise.
    unsafe { super::convert_number(l, index) }.and_then(crate::raw::vm::truncate_unrounded)
}
