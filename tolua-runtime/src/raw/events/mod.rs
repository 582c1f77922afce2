//! The shared metamethods. Each is a closure whose first upvalue is the state; the others are the keys it looks up.
//!
//! None of these frames owns anything, so they may raise at any point.

pub(super) mod index;
pub(super) mod module;
pub(super) mod newindex;
pub(super) mod operator;

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::chain::{self, call_script};
use super::state::State;
use super::userdata::{self, Instance};
use super::vm::{self, Found};
use super::{Slot, Stack, call, numeric, scalar, view};
use crate::descriptor::{Entry, Role, Shelf};

const SUBJECT: c_int = 1;
const KEY: c_int = 2;
const VALUE: c_int = 3;

/// The upvalue that is `.get` or `.set`.
const ACCESSORS: u8 = 2;
/// The upvalue that is `.geti` or `.seti`.
const INDEXER: u8 = 3;

/// A script that calls a metamethod itself may pass any number of values.
#[inline(always)]
unsafe fn expect_arguments(l: *mut lua_State, count: c_int) {
    #[cold]
    unsafe fn adjust(l: *mut lua_State, count: c_int) {
        // SAFETY: a C function has room for three values.
        unsafe { ffi::lua_settop(l, count) };
    }
    // SAFETY: the thread is valid.
    unsafe {
        if !vm::holds(l, count) {
            adjust(l, count);
        }
    }
}

/// Whether the key is a number, or a string that converts to one.
#[inline(always)]
unsafe fn key_is_numeric(l: *mut lua_State) -> bool {
    // SAFETY: the frame has a key.
    unsafe {
        vm::kind(l, KEY) == ffi::LUA_TNUMBER
            || vm::string(l, KEY)
                .and_then(<[u8]>::first)
                .is_some_and(|&first| !vm::begins_name(first) && ffi::lua_isnumber(l, KEY) != 0)
    }
}

/// Runs a getter, in this frame if it is native.
#[inline(always)]
unsafe fn run_getter(l: *mut lua_State, state: &State, getter: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is an index event's.
    unsafe {
        match chain::native(state, getter) {
            Some(entry) if entry.role == Role::Get => match this {
                Some(this) if scalar::get(l, entry, this).is_some() => 1,
                _ => run_native_getter(l, state, entry, this),
            },
            _ => call_script(l, state, getter, &[SUBJECT, KEY]),
        }
    }
}

#[inline(never)]
unsafe fn run_native_getter(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
) -> c_int {
    // SAFETY: the frame is an index event's.
    unsafe {
        if this.is_some_and(|this| view::push_known_field(l, state, entry, this).is_some()) {
            return 1;
        }
        vm::truncate(l, KEY);
        run_in_place(l, state, entry, this, VALUE, KEY)
    }
}

/// Runs a setter, in this frame if it is native.
#[inline(always)]
unsafe fn run_setter(l: *mut lua_State, state: &State, setter: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is a newindex event's.
    unsafe {
        match chain::native(state, setter) {
            Some(entry) if entry.role == Role::Set => match this {
                Some(this) if scalar::set(l, entry, this, VALUE).is_some() => 0,
                _ => run_in_place(l, state, entry, this, VALUE, VALUE),
            },
            _ => call_script(l, state, setter, &[SUBJECT, VALUE]),
        }
    }
}

/// Runs a slot with the frame's first `count` values, in this frame if it is native.
#[inline(always)]
unsafe fn run_slot(l: *mut lua_State, state: &State, slot: Found, this: Option<Instance<'_>>, count: c_int) -> c_int {
    // SAFETY: the caller has that many values, at most three.
    unsafe {
        match chain::native(state, slot).filter(|entry| entry.role == Role::Slot && entry.receiver.is_some()) {
            Some(entry) => run_in_place(l, state, entry, this, 2, count),
            None => call_script(l, state, slot, &[SUBJECT, KEY, VALUE][..count.unsigned_abs() as usize]),
        }
    }
}

/// One copy of the trampoline for all the events.
#[inline(never)]
unsafe fn run_in_place(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
    first: c_int,
    last: c_int,
) -> c_int {
    // SAFETY: the caller's frame holds the arguments, and the lookup has left few values above them.
    unsafe {
        match this.and_then(|this| numeric::short_cut(l, state, entry, this, first, last)) {
            Some(results) => results,
            None => invoke(l, state, entry, this, first, last),
        }
    }
}

/// Apart, so that the short cut does not pay for the trampoline's large frame.
#[inline(never)]
unsafe fn invoke(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
    first: c_int,
    last: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { call::invoke(l, state, entry, this, first, last) }
}

/// Whether the table at index 1 has been given to `tolua.inherit`.
unsafe fn subject_stands_in(l: *mut lua_State) -> bool {
    // SAFETY: the caller has a table there and room, and may raise.
    unsafe {
        vm::push_bytes(l, userdata::STAND_IN_KEY.to_bytes());
        let stands_in = ffi::lua_rawget(l, SUBJECT) == ffi::LUA_TUSERDATA;
        ffi::lua_pop(l, 1);
        stands_in
    }
}

/// Whether an accessor that was reached through a class table needs an object. Unknown for a script's own.
unsafe fn needs_object(l: *mut lua_State, state: &State, accessor: Found, shelf: Shelf) -> Option<bool> {
    // SAFETY: the frame is an event's, and nothing here pushes.
    unsafe {
        if let Some(entry) = chain::native(state, accessor) {
            return Some(entry.receiver.is_some());
        }
        // A script's replacement is of the same sort as what it replaced.
        let stack = Stack::new(l, state);
        let slot = |index| Slot { stack: &stack, index };
        let (class, name) = (state.class(slot(SUBJECT).class_table()?)?, slot(KEY).string()?);
        let mut entries = class.definition?.lineage().flat_map(|class| class.entries().unwrap_or_default());
        entries
            .find(|entry| entry.shelf() == shelf && entry.key.as_bytes() == name)
            .map(|entry| entry.receiver.is_some())
    }
}
