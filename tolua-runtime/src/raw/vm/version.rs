//! The C API calls that differ between versions. Each function has the contract of the C API call that it wraps.

pub(crate) use current::*;

/// Whether `==` calls `__eq` for a value and itself.
pub(crate) const ASKS_IF_SAME_IS_EQUAL: bool = cfg!(feature = "luau");

/// The events by which a generic `for` finds a view's iterator.
pub(crate) const ITERATION_EVENTS: &[&str] =
    if cfg!(feature = "luau") { &["__iter", "__call"] } else { &["__pairs", "__ipairs", "__call"] };

#[cfg(any(feature = "lua51", feature = "luajit", feature = "luau"))]
pub(crate) use like_lua51::*;

/// Where mlua wraps a call to give it a later version's result, these go round the wrapper.
#[cfg(any(feature = "lua51", feature = "luajit", feature = "luau"))]
mod like_lua51 {
    use std::ffi::c_int;

    use mlua::ffi::{self, lua_State};

    /// `lua_rawgeti` for a caller that knows the type, which here would cost a second call.
    #[inline]
    pub(crate) unsafe fn fetch(l: *mut lua_State, table: c_int, key: c_int) {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_rawgeti_(l, table, key) };
    }

    #[inline]
    pub(crate) unsafe fn push_bytes(l: *mut lua_State, bytes: &[u8]) {
        // An empty slice's pointer dangles, and `memcmp` must not be given one.
        let start = if bytes.is_empty() { c"".as_ptr() } else { bytes.as_ptr().cast() };
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_pushlstring_(l, start, bytes.len()) };
    }
}

#[cfg(feature = "luau")]
#[path = "luau/version.rs"]
mod current;

#[cfg(any(feature = "lua51", feature = "luajit"))]
mod current {
    use std::ffi::{c_int, c_void};

    use mlua::ffi::{self, lua_State};

    /// Whether numbers have an integer subtype.
    pub(crate) const HAS_INTEGERS: bool = false;
    /// Whether the VM stops a recursion through C functions before the thread's stack runs out.
    pub(crate) const LIMITS_C_CALLS: bool = cfg!(feature = "lua51");
    /// Whether an error in a finalizer becomes a warning. Otherwise it is raised by whichever call was allocating,
    /// and mlua makes many such calls unprotected.
    pub(crate) const CONTAINS_FINALIZER_ERRORS: bool = false;

    #[cfg(direct_reads)]
    pub(crate) use crate::raw::vm::count_as_allocated as report_allocation;

    /// The C API offers only a step, which would ignore the collector's pause.
    #[cfg(not(direct_reads))]
    pub(crate) unsafe fn report_allocation(_: *mut lua_State, _: usize) {}

    #[inline]
    pub(crate) unsafe fn push_user_value(l: *mut lua_State, index: c_int) {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_getfenv(l, index) };
    }

    /// Pops a table into the user value. Never raises.
    pub(crate) unsafe fn set_user_value(l: *mut lua_State, index: c_int) {
        // SAFETY: the caller's promise.
        unsafe {
            crate::raw::vm::before_change(l, index);
            ffi::lua_setfenv(l, index);
        }
    }

    #[inline]
    pub(crate) unsafe fn new_userdata(l: *mut lua_State, size: usize) -> *mut c_void {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_newuserdata(l, size) }
    }

    /// The value as an integer, if it converts to one that no rounding can have touched.
    #[inline]
    pub(crate) unsafe fn convert_integer(l: *mut lua_State, index: c_int) -> Option<i64> {
        // SAFETY: the caller's promise.
        unsafe { super::convert_number(l, index) }.and_then(crate::raw::vm::truncate_unrounded)
    }
}

#[cfg(not(any(feature = "lua51", feature = "luajit", feature = "luau")))]
mod current {
    use std::ffi::{c_int, c_void};

    use mlua::ffi::{self, lua_State};

    pub(crate) const HAS_INTEGERS: bool = !cfg!(feature = "lua52");
    pub(crate) const LIMITS_C_CALLS: bool = true;
    pub(crate) const CONTAINS_FINALIZER_ERRORS: bool = cfg!(any(feature = "lua54", feature = "lua55"));

    /// Advances the collector as if Lua had allocated these bytes. Left alone it counts what it has just finalized as
    /// live, and lets ever more garbage gather between cycles.
    pub(crate) unsafe fn report_allocation(l: *mut lua_State, bytes: usize) {
        // With less, 5.3 falls behind on cycles, which outlast their finalizers.
        let bytes = if cfg!(feature = "lua53") { bytes.saturating_mul(3) } else { bytes };
        #[cfg(feature = "lua55")]
        let amount = bytes;
        #[cfg(not(feature = "lua55"))]
        let amount = c_int::try_from(bytes / 1024).unwrap_or(c_int::MAX);
        // SAFETY: the caller may run finalizers. A step would run a collector that has been stopped.
        unsafe {
            if ffi::lua_gc(l, ffi::LUA_GCISRUNNING, 0) == 1 {
                // So does 5.5, which does no more for a larger step.
                for _ in 0..if cfg!(feature = "lua55") { 3 } else { 1 } {
                    ffi::lua_gc(l, ffi::LUA_GCSTEP, amount);
                }
            }
        }
    }

    #[inline]
    pub(crate) unsafe fn fetch(l: *mut lua_State, table: c_int, key: c_int) {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_rawgeti(l, table, key.into()) };
    }

    #[inline]
    pub(crate) unsafe fn push_bytes(l: *mut lua_State, bytes: &[u8]) {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_pushlstring(l, bytes.as_ptr().cast(), bytes.len()) };
    }

    #[inline]
    pub(crate) unsafe fn push_user_value(l: *mut lua_State, index: c_int) {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_getuservalue(l, index) };
    }

    pub(crate) unsafe fn set_user_value(l: *mut lua_State, index: c_int) {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_setuservalue(l, index) };
    }

    #[inline]
    pub(crate) unsafe fn new_userdata(l: *mut lua_State, size: usize) -> *mut c_void {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_newuserdata(l, size) }
    }

    #[inline]
    pub(crate) unsafe fn convert_integer(l: *mut lua_State, index: c_int) -> Option<i64> {
        if !HAS_INTEGERS {
            // SAFETY: the caller's promise.
            return unsafe { super::convert_number(l, index) }.and_then(crate::raw::vm::truncate_unrounded);
        }
        let mut converts = 0;
        // SAFETY: the caller's promise.
        let integer = unsafe { ffi::lua_tointegerx(l, index, &raw mut converts) };
        (converts != 0).then_some(integer)
    }
}

/// A number or a numeric string.
#[inline]
pub(crate) unsafe fn convert_number(l: *mut mlua::lua_State, index: std::ffi::c_int) -> Option<f64> {
    let mut converts = 0;
    // SAFETY: the caller's promise.
    let number = unsafe { mlua::ffi::lua_tonumberx(l, index, &raw mut converts) };
    (converts != 0).then_some(number)
}

/// Lua's `<`, which may raise.
#[inline]
pub(crate) unsafe fn is_less(l: *mut mlua::lua_State, left: std::ffi::c_int, right: std::ffi::c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        #[cfg(any(feature = "lua51", feature = "luajit", feature = "luau"))]
        let is_less = mlua::ffi::lua_lessthan(l, left, right);
        #[cfg(not(any(feature = "lua51", feature = "luajit", feature = "luau")))]
        let is_less = mlua::ffi::lua_compare(l, left, right, mlua::ffi::LUA_OPLT);
        is_less != 0
    }
}
