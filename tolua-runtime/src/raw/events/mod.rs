//! The shared metamethods. Each is a closure whose first upvalue is the state; the others are the keys it looks up.

pub(super) mod index;
pub(super) mod module;
pub(super) mod newindex;
pub(super) mod operator;

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::chain::{self, call_script, raw_get};
use super::state::State;
use super::userdata::{self, Instance};
use super::{call, vm};
use crate::descriptor::{Entry, Role, Shelf};

const SUBJECT: c_int = 1;
const KEY: c_int = 2;
const VALUE: c_int = 3;

/// `.get` or `.set`.
const ACCESSORS: c_int = ffi::lua_upvalueindex(2);
/// `.geti` or `.seti`.
const INDEXER: c_int = ffi::lua_upvalueindex(3);

/// Whether the key is a number, or a string that converts to one. `inf` and `nan` are names on every VM.
#[inline]
unsafe fn key_is_numeric(l: *mut lua_State, key_type: c_int) -> bool {
    // SAFETY: a string is read only once the type is known, and it ends in a NUL even when empty.
    key_type == ffi::LUA_TNUMBER
        || (key_type == ffi::LUA_TSTRING
            && unsafe {
                *ffi::lua_tolstring(l, KEY, std::ptr::null_mut()).cast::<u8>() <= b'9' && ffi::lua_isnumber(l, KEY) != 0
            })
}

/// Looks the key up in the accessors of the table that has `left` values above it, leaving the accessor on top.
#[inline]
unsafe fn find_accessor(l: *mut lua_State, left: c_int) -> Result<(), c_int> {
    // SAFETY: the caller has a table there, and room for two values.
    unsafe {
        if raw_get(l, -left - 1, ACCESSORS) != ffi::LUA_TTABLE {
            Err(left + 1)
        } else if raw_get(l, -1, KEY) == ffi::LUA_TNIL {
            Err(left + 2)
        } else {
            Ok(())
        }
    }
}

/// Runs the getter on top, in this frame if it is native.
#[inline]
unsafe fn run_getter(l: *mut lua_State, state: &State, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is an index event's.
    unsafe {
        match chain::native(l, state) {
            Some(entry) if entry.role == Role::Get => run_in_place(l, state, entry, this, VALUE, KEY),
            _ => call_script(l, state, &[SUBJECT, KEY]),
        }
    }
}

/// Runs the setter on top, in this frame if it is native.
#[inline]
unsafe fn run_setter(l: *mut lua_State, state: &State, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is a newindex event's.
    unsafe {
        match chain::native(l, state) {
            Some(entry) if entry.role == Role::Set => run_in_place(l, state, entry, this, VALUE, VALUE),
            _ => call_script(l, state, &[SUBJECT, VALUE]),
        }
    }
}

/// Runs the slot on top with the frame's first `count` values, in this frame if it is native.
#[inline]
unsafe fn run_slot(l: *mut lua_State, state: &State, this: Option<Instance<'_>>, count: c_int) -> c_int {
    // SAFETY: the caller has that many values, at most three.
    unsafe {
        match chain::native(l, state) {
            Some(entry) if entry.role == Role::Slot && entry.receiver.is_some() => {
                run_in_place(l, state, entry, this, 2, count)
            }
            _ => call_script(l, state, &[SUBJECT, KEY, VALUE][..count.unsigned_abs() as usize]),
        }
    }
}

/// One copy of the trampoline for all the events. Clears away what the walk left, so that the call has its room.
#[inline(never)]
unsafe fn run_in_place(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
    first: c_int,
    last: c_int,
) -> c_int {
    // SAFETY: the caller's frame holds the arguments, and owns nothing.
    unsafe {
        if entry.needs_room {
            ffi::lua_settop(l, last);
        }
        call::invoke(l, state, entry, this, first, last)
    }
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

/// Whether the accessor on top, reached through a class table, needs an object. Unknown for a script's own.
unsafe fn needs_object(l: *mut lua_State, state: &State, shelf: Shelf) -> Option<bool> {
    // SAFETY: the frame is an event's, with room.
    unsafe {
        if let Some(entry) = chain::native(l, state) {
            return Some(entry.receiver.is_some());
        }
        // A script's replacement is of the same sort as what it replaced.
        let stack = super::Stack::new(l, state);
        let slot = |index| super::Slot { stack: &stack, index };
        let (class, name) = (state.class(slot(SUBJECT).class_table()?)?, slot(KEY).string()?);
        let mut entries = class.definition?.lineage().flat_map(|class| class.entries().unwrap_or_default());
        entries
            .find(|entry| entry.shelf() == shelf && entry.key.as_bytes() == name)
            .map(|entry| entry.receiver.is_some())
    }
}
