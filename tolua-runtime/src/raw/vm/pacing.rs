//! Asking and driving the VM's garbage collector.

#[cfg(not(feature = "lua55"))]
use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

/// Whether a weak table loses every value that only an object awaiting its finalizer holds. If not, it loses only
/// userdata.
pub(crate) const CLEARS_BEFORE_RESURRECTING: bool =
    cfg!(not(any(feature = "lua51", feature = "luajit", feature = "luau")));

/// The size of Lua's heap, to a KiB. From 5.4 on, a finalizer cannot ask. Never raises.
pub(crate) unsafe fn heap_size(l: *mut lua_State) -> Option<usize> {
    // SAFETY: the thread is valid.
    usize::try_from(unsafe { ffi::lua_gc(l, ffi::LUA_GCCOUNT, 0) }).ok().map(|size| size.saturating_mul(1024))
}

/// Whether the collector has been stopped. Through the C API, Lua 5.1 does not tell.
#[cfg_attr(not(feature = "lua51"), expect(clippy::unnecessary_wraps))]
pub(crate) unsafe fn is_stopped(l: *mut lua_State) -> Option<bool> {
    #[cfg(feature = "luajit")]
    const IS_RUNNING: c_int = 9;
    #[cfg(not(any(feature = "lua51", feature = "luajit")))]
    use ffi::LUA_GCISRUNNING as IS_RUNNING;
    // SAFETY: the thread is valid.
    #[cfg(not(feature = "lua51"))]
    return Some(unsafe { ffi::lua_gc(l, IS_RUNNING, 0) } != 1);
    // SAFETY: the thread is valid.
    #[cfg(feature = "lua51")]
    unsafe {
        super::has_stopped_collector(l)
    }
}

/// Runs a small step of the collector, even if it has been stopped, and says whether that ended a cycle. May raise.
pub(crate) unsafe fn step(l: *mut lua_State) -> bool {
    // In 5.4's generational mode, a step of no size never collects old objects.
    // SAFETY: the contracts are the same.
    unsafe { step_by(l, if cfg!(feature = "lua54") { 8 } else { 0 }) }
}

/// A step of no size also ends the collector's pause.
unsafe fn step_by(l: *mut lua_State, kibibytes: u8) -> bool {
    // SAFETY: the caller may run finalizers.
    unsafe {
        let was_stopped = is_stopped(l) == Some(true);
        #[cfg(feature = "lua55")]
        let has_ended = ffi::lua_gc(l, ffi::LUA_GCSTEP, usize::from(kibibytes) << 10) == 1;
        #[cfg(not(feature = "lua55"))]
        let has_ended = ffi::lua_gc(l, ffi::LUA_GCSTEP, c_int::from(kibibytes)) == 1;
        // On some VMs a step restarts it.
        if was_stopped {
            ffi::lua_gc(l, ffi::LUA_GCSTOP, 0);
        }
        has_ended
    }
}

/// Has a running collector go on with a full cycle, or begin one. May raise.
pub(crate) unsafe fn end_pause(l: *mut lua_State) {
    // SAFETY: the caller may run finalizers.
    unsafe {
        if is_stopped(l) == Some(false) {
            work_for(l, 0);
        }
    }
}

/// Goes on with a full cycle, or begins one, as far as allocating these bytes would. True if it has ended. May raise.
pub(crate) unsafe fn work_for(l: *mut lua_State, bytes: usize) -> bool {
    // SAFETY: the caller may run finalizers.
    unsafe {
        // A generational collector's step frees nothing old. Only a change of mode tells which it is, and changing back
        // is a major collection. Zeros keep the parameters.
        #[cfg(any(feature = "lua54", feature = "lua55"))]
        if ffi::lua_gc(l, ffi::LUA_GCINC, 0, 0, 0) == ffi::LUA_GCGEN {
            ffi::lua_gc(l, ffi::LUA_GCGEN, 0, 0);
            return true;
        }
        // Lua 5.5 does no more for a larger step.
        step_by(l, 0) || (0..bytes / (16 << 10)).any(|_| step_by(l, 16))
    }
}
