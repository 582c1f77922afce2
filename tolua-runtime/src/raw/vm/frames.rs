//! What the debug interface tells of the script that has called a native function.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_Debug, lua_State};

/// The caller's frame, with what the options ask for. Luau's `S` is `s`.
///
/// # Safety
/// The thread is running a native function. The option `f` needs room for one value.
unsafe fn caller(l: *mut lua_State, options: &CStr) -> Option<lua_Debug> {
    // SAFETY: the record is plain data, and filling it allocates nothing.
    unsafe {
        let mut frame: lua_Debug = std::mem::zeroed();
        #[cfg(feature = "luau")]
        let is_found = ffi::lua_getinfo(l, 1, options.as_ptr(), &raw mut frame) != 0;
        #[cfg(not(feature = "luau"))]
        let is_found =
            ffi::lua_getstack(l, 1, &raw mut frame) != 0 && ffi::lua_getinfo(l, options.as_ptr(), &raw mut frame) != 0;
        is_found.then_some(frame)
    }
}

/// The line that the caller is at, or a number below 1 if its code has no lines. None if the caller is no script.
///
/// # Safety
/// The thread is running a native function.
pub(crate) unsafe fn calling_line(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the caller's promise. The first option fills `what`.
    unsafe {
        let frame = caller(l, if cfg!(feature = "luau") { c"sl" } else { c"Sl" })?;
        (CStr::from_ptr(frame.what) != c"C").then_some(frame.currentline)
    }
}

/// Pushes the caller, if there is one, and says whether it is a C function.
///
/// # Safety
/// The thread is running a native function, and there is room.
pub(crate) unsafe fn push_calling_c_function(l: *mut lua_State) -> bool {
    // SAFETY: the caller's promise.
    unsafe { caller(l, c"f").is_some() && ffi::lua_iscfunction(l, -1) != 0 }
}

/// Pushes what the caller's frame has at this index, if it has that many values.
///
/// # Safety
/// As for [`push_calling_c_function`].
pub(crate) unsafe fn push_callers_value(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(feature = "luau")]
        let name = Some(ffi::lua_getlocal(l, 1, index));
        #[cfg(not(feature = "luau"))]
        let name = caller(l, c"").map(|frame| ffi::lua_getlocal(l, &raw const frame, index));
        name.is_some_and(|name| !name.is_null())
    }
}

/// Whether the value at `index` is this function of a loaded library.
///
/// # Safety
/// May raise. The index is positive, and there is room for four values.
pub(crate) unsafe fn is_library_function(l: *mut lua_State, index: c_int, library: &CStr, name: &CStr) -> bool {
    // SAFETY: the caller's promise. Each read is of a table.
    unsafe {
        ffi::lua_pushvalue(l, ffi::LUA_REGISTRYINDEX);
        [c"_LOADED", library, name].into_iter().all(|key| {
            ffi::lua_type(l, -1) == ffi::LUA_TTABLE && {
                super::push_bytes(l, key.to_bytes());
                ffi::lua_rawget(l, -2) != ffi::LUA_TNIL
            }
        }) && ffi::lua_rawequal(l, -1, index) != 0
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
