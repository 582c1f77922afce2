//! Walking the chain of class tables. Nothing is cached, so whatever a script has done to them is seen at once.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::call;
use super::state::State;
use super::vm;
use crate::descriptor::Entry;

/// A chain is at most this long; a longer one is taken to be circular.
const MAX_LINKS: u32 = 256;
/// Dispatchers call into scripts at most this deep.
const MAX_SCRIPT_CALLS: usize = 180;

#[derive(PartialEq, Eq)]
pub(super) struct Circular;

/// Calls `visit` on the table on top of the stack and on each metatable above it, until it finds something.
///
/// `visit` may leave up to three values above the table. It gives what it found, or else how many it left. Popping
/// costs as much as looking, so they are cleared away only every other link.
///
/// # Safety
/// A table is on top, with room for eight values.
#[inline]
pub(super) unsafe fn walk<T>(
    l: *mut lua_State,
    mut visit: impl FnMut() -> Result<T, c_int>,
) -> Result<Option<T>, Circular> {
    let mut litter = 0;
    for _ in 0..MAX_LINKS {
        let left = match visit() {
            Ok(found) => return Ok(Some(found)),
            Err(left) => left,
        };
        // SAFETY: the table is under what `visit` left.
        unsafe {
            if ffi::lua_getmetatable(l, -left - 1) == 0 {
                return Ok(None);
            }
            litter += left + 1;
            if litter > 8 {
                ffi::lua_replace(l, -litter - 1);
                ffi::lua_pop(l, litter - 1);
                litter = 0;
            }
        }
    }
    Err(Circular)
}

/// Pushes `table[key]`, read raw, and gives its type. `table` is relative to the top before the push.
#[inline]
pub(super) unsafe fn raw_get(l: *mut lua_State, table: c_int, key: c_int) -> c_int {
    // SAFETY: the caller has a table there, a value at `key`, and room.
    unsafe {
        ffi::lua_pushvalue(l, key);
        ffi::lua_rawget(l, table - 1)
    }
}

/// Leaves on top the first raw entry for the key at index `key`, from the table on top upwards.
#[inline]
pub(super) unsafe fn find_slot(l: *mut lua_State, key: c_int) -> Result<bool, Circular> {
    // SAFETY: the caller's promise, as for `walk`.
    unsafe {
        walk(l, || if raw_get(l, -1, key) == ffi::LUA_TNIL { Err(1) } else { Ok(()) }).map(|found| found.is_some())
    }
}

/// The entry behind the value on top, if that is one of our closures.
#[inline]
pub(super) unsafe fn native(l: *mut lua_State, state: &State) -> Option<&'static Entry> {
    // SAFETY: the caller has a value on top.
    state.natives.get(unsafe { ffi::lua_topointer(l, -1) })
}

/// The walk's result, or the error for a circular chain.
#[inline]
pub(super) unsafe fn or_raise<T>(l: *mut lua_State, state: &State, walked: Result<T, Circular>) -> T {
    // SAFETY: the caller owns nothing.
    walked.unwrap_or_else(|Circular| unsafe { refuse(l, state, "the chain of metatables is circular") })
}

#[cold]
pub(super) unsafe fn refuse(l: *mut lua_State, state: &State, message: &str) -> ! {
    // SAFETY: the caller owns nothing, and emptying the frame makes room.
    unsafe {
        ffi::lua_settop(l, 0);
        call::raise(l, state, message.to_owned())
    }
}

/// Calls the script's function on top with the values at `arguments`, and returns its one result.
///
/// # Safety
/// May raise. Needs room for the arguments.
pub(super) unsafe fn call_script(l: *mut lua_State, state: &State, arguments: &[c_int]) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        for &index in arguments {
            ffi::lua_pushvalue(l, index);
        }
        #[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "at most three")]
        bounded(l, state, || ffi::lua_call(l, arguments.len() as c_int, 1));
    }
    1
}

/// Runs something that may re-enter a dispatcher, on a VM that would let the C stack overflow.
///
/// An error skips any code that would count a call as ended. So calls are listed by their address on the C stack,
/// and one that is no higher than the present call has ended.
#[inline]
pub(super) unsafe fn bounded<R>(l: *mut lua_State, state: &State, work: impl FnOnce() -> R) -> R {
    if !vm::LIMITS_C_CALLS {
        let marker = 0_u8;
        let here = (&raw const marker).addr();
        let depth = {
            let mut calls = state.script_calls.borrow_mut();
            while calls.last().is_some_and(|&address| address <= here) {
                calls.pop();
            }
            calls.push(here);
            calls.len()
        };
        if depth > MAX_SCRIPT_CALLS {
            // SAFETY: the caller owns nothing.
            unsafe { refuse(l, state, "C stack overflow") };
        }
    }
    work()
}
