//! Walking the chain of class tables. They are read afresh, so whatever a script has done to them is seen at once.

use std::cell::Cell;
use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::call;
use super::state::State;
use super::vm::{self, Found, Key, Name, Reader};
use crate::descriptor::Entry;

/// A chain is at most this long; a longer one is taken to be circular.
pub(crate) const MAX_LINKS: u32 = 256;
/// Dispatchers call into scripts at most this deep.
const MAX_SCRIPT_CALLS: usize = 180;

pub(crate) struct Circular;

/// What to look for in each link. It is a trait, not a closure, so that it is sure to be inlined.
pub(crate) trait Search {
    type Result;

    unsafe fn visit(&self, link: &Reader) -> Option<Self::Result>;
}

/// A raw entry.
pub(crate) struct Raw<K>(pub(crate) K);

impl<K: Key> Search for Raw<K> {
    type Result = Found;

    #[inline(always)]
    unsafe fn visit(&self, link: &Reader) -> Option<Found> {
        // SAFETY: the caller's promise.
        unsafe { link.get(self.0) }
    }
}

/// An entry of the link's `.get` or `.set`.
impl<K: Key> Search for (Name, K) {
    type Result = Found;

    #[inline(always)]
    unsafe fn visit(&self, link: &Reader) -> Option<Found> {
        // SAFETY: the caller's promise.
        unsafe { link.get_within(self.0, self.1) }
    }
}

/// Searches a table and each metatable above it, until something is found.
///
/// # Safety
/// As for [`Reader`].
#[inline(always)]
pub(crate) unsafe fn walk<S: Search>(mut link: Option<Reader>, search: &S) -> Result<Option<S::Result>, Circular> {
    for _ in 0..MAX_LINKS {
        let Some(table) = link else { return Ok(None) };
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(found) = search.visit(&table) {
                return Ok(Some(found));
            }
            link = table.metatable();
        }
    }
    Err(Circular)
}

/// The entry behind the value, if it is one of our closures that a dispatcher can run in place.
#[inline(always)]
pub(crate) unsafe fn native(state: &State, found: Found) -> Option<&'static Entry> {
    // SAFETY: the caller's value still lasts.
    state.natives.get(unsafe { found.address() })
}

/// The same for a short cut. It may give none for one of ours.
#[inline(always)]
pub(crate) unsafe fn recent_native(state: &State, found: Found) -> Option<&'static Entry> {
    // SAFETY: the caller's value still lasts.
    state.natives.get_if_recent(unsafe { found.address() })
}

/// The walk's result in an event, or the error for a circular chain.
#[inline(always)]
pub(crate) unsafe fn or_raise<T>(l: *mut lua_State, walked: Result<T, Circular>) -> T {
    #[cold]
    unsafe fn refuse_circle(l: *mut lua_State) -> ! {
        // SAFETY: the caller is an event, which owns nothing.
        unsafe { refuse(l, State::of_closure(l), "the chain of metatables is circular") }
    }
    // SAFETY: as above.
    walked.unwrap_or_else(|Circular| unsafe { refuse_circle(l) })
}

#[cold]
pub(crate) unsafe fn refuse(l: *mut lua_State, state: &State, message: &str) -> ! {
    // SAFETY: the caller owns nothing, and emptying the frame makes room.
    unsafe {
        ffi::lua_settop(l, 0);
        call::raise(l, state, message.to_owned())
    }
}

/// Calls a script's function with the values at `arguments`, and returns its one result.
///
/// # Safety
/// May raise. Needs room for the function and the arguments.
#[inline(never)]
pub(crate) unsafe fn call_script(l: *mut lua_State, state: &State, function: Found, arguments: &[c_int]) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        function.push(l);
        call_top(l, state, arguments)
    }
}

/// The same for the function on top.
pub(crate) unsafe fn call_top(l: *mut lua_State, state: &State, arguments: &[c_int]) -> c_int {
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
/// An error skips the code that would count a call as ended. So calls are listed by their address on the C stack,
/// and one that is no higher than the present call has ended.
#[inline]
pub(crate) unsafe fn bounded<R>(l: *mut lua_State, state: &State, work: impl FnOnce() -> R) -> R {
    struct Calls {
        count: Cell<usize>,
        addresses: [Cell<usize>; MAX_SCRIPT_CALLS],
    }
    thread_local! {
        static CALLS: Calls = const { Calls { count: Cell::new(0), addresses: [const { Cell::new(0) }; MAX_SCRIPT_CALLS] } };
    }
    if vm::LIMITS_C_CALLS {
        return work();
    }
    let marker = 0_u8;
    let here = (&raw const marker).addr();
    let outer = CALLS.with(|calls| {
        let listed = &calls.addresses[..calls.count.get()];
        let outer = listed.iter().rposition(|address| address.get() > here).map_or(0, |place| place + 1);
        calls.addresses.get(outer)?.set(here);
        calls.count.set(outer + 1);
        Some(outer)
    });
    // SAFETY: the caller owns nothing.
    let outer = outer.unwrap_or_else(|| unsafe { refuse(l, state, "C stack overflow") });
    let result = work();
    CALLS.with(|calls| calls.count.set(outer));
    result
}
