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
