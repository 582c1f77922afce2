//! What the debug interface tells of the script that has called a native function.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

/// The line that the caller is at, or a number below 1 if its code has no lines. None if the caller is no script.
///
/// # Safety
/// The thread is running a native function.
pub(crate) unsafe fn calling_line(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the record is plain data, which these options fill without allocating or pushing.
    unsafe {
        let mut frame: ffi::lua_Debug = std::mem::zeroed();
        #[cfg(feature = "luau")]
        let is_found = ffi::lua_getinfo(l, 1, c"sl".as_ptr(), &raw mut frame) != 0;
        #[cfg(not(feature = "luau"))]
        let is_found =
            ffi::lua_getstack(l, 1, &raw mut frame) != 0 && ffi::lua_getinfo(l, c"Sl".as_ptr(), &raw mut frame) != 0;
        (is_found && std::ffi::CStr::from_ptr(frame.what) != c"C").then_some(frame.currentline)
    }
}

/// Keeps what this `__index` gives from being taken for a constant.
///
/// In a sandbox Luau reads a path such as `hero.health` once, as it loads the chunk, unless the globals are marked as
/// changing. No script makes that read; the mark is harmless if the host makes one.
///
/// # Safety
/// The thread is running a native function.
#[inline(always)]
pub(crate) unsafe fn prevent_constant_folding(#[cfg_attr(not(feature = "luau"), expect(unused))] l: *mut lua_State) {
    // SAFETY: the record is plain data, of which this option fills the line, with -1 for a native function.
    #[cfg(feature = "luau")]
    unsafe {
        let mut frame = std::mem::MaybeUninit::<ffi::lua_Debug>::uninit();
        let frame = frame.as_mut_ptr();
        if ffi::lua_getinfo(l, 1, c"l".as_ptr(), frame) == 0 || (*frame).currentline < 0 {
            ffi::lua_setsafeenv(l, ffi::LUA_GLOBALSINDEX, 0);
        }
    }
}
