//! The shared metamethods. Each is a closure whose first upvalue is the state; the others are the keys it looks up.
//!
//! None of these frames owns anything, so they may raise at any point.

pub(super) mod index;
pub(super) mod module;
pub(super) mod newindex;
pub(super) mod operator;
#[cfg(change_marks)]
pub(super) mod recall;

use std::ffi::c_int;

use mlua::ffi::{self, lua_CFunction, lua_State};

use super::chain::{self, call_script};
use super::reach::Reach;
use super::short_cut::run_in_place;
use super::state::State;
use super::userdata::{self, Instance};
use super::vm::{self, Found, Name, Reader};
use super::{Leaf, Slot, Stack, scalar};
use crate::descriptor::{Entry, Role, Shelf};

const SUBJECT: c_int = 1;
const KEY: c_int = 2;
const VALUE: c_int = 3;

/// The upvalue that is `.get` or `.set`.
const ACCESSORS: u8 = 2;
/// The upvalue that is `.geti` or `.seti`.
const INDEXER: u8 = 3;
/// In a `__newindex` event, the upvalue that is `.get`.
const GETTERS: u8 = 4;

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

/// The same, as an event's last step.
#[cold]
#[inline(never)]
unsafe fn with_count(l: *mut lua_State, count: c_int, event: lua_CFunction) -> c_int {
    // SAFETY: the event is the running one.
    unsafe {
        expect_arguments(l, count);
        event(l)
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
unsafe fn run_getter(l: *mut lua_State, getter: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is an index event's.
    unsafe {
        if let Some(this) = this
            && let Some(entry) = chain::recent_native(State::of_closure(l), getter)
            && scalar::get(l, entry, this, Reach::Own).is_some()
        {
            return 1;
        }
        run_any_getter(l, getter, this)
    }
}

#[inline(never)]
unsafe fn run_any_getter(l: *mut lua_State, getter: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is an index event's.
    unsafe {
        let state = State::of_closure(l);
        match chain::native(state, getter).filter(|entry| entry.role == Role::Get) {
            Some(entry) => run_native_getter(l, entry, this),
            None => call_script(l, state, getter, &[SUBJECT, KEY]),
        }
    }
}

#[inline(never)]
unsafe fn run_native_getter(l: *mut lua_State, entry: &'static Entry, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is an index event's.
    unsafe {
        let read_in_place = |this| {
            (scalar::get(l, entry, this, Reach::Views))
                .or_else(|| crate::view::push_known_view(l, entry, this))
                .or_else(|| Leaf::of(entry)?.get(l, entry, this))
        };
        if this.and_then(read_in_place).is_some() {
            return 1;
        }
        vm::truncate(l, KEY);
        run_in_place::<0, VALUE>(l, State::of_closure(l), entry, this)
    }
}

/// Runs a setter, in this frame if it is native.
#[inline(always)]
unsafe fn run_setter(l: *mut lua_State, setter: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is a newindex event's.
    unsafe {
        if let Some(this) = this
            && let Some(entry) = chain::recent_native(State::of_closure(l), setter)
            && scalar::set(l, entry, this, VALUE, Reach::Own).is_some()
        {
            return 0;
        }
        run_any_setter(l, setter, this)
    }
}

#[inline(never)]
unsafe fn run_any_setter(l: *mut lua_State, setter: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is a newindex event's.
    unsafe {
        let state = State::of_closure(l);
        match chain::native(state, setter).filter(|entry| entry.role == Role::Set) {
            Some(entry) => run_native_setter(l, entry, this),
            None => call_script(l, state, setter, &[SUBJECT, VALUE]),
        }
    }
}

#[inline(never)]
unsafe fn run_native_setter(l: *mut lua_State, entry: &'static Entry, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is a newindex event's.
    unsafe {
        let write_in_place = |this| {
            scalar::set(l, entry, this, VALUE, Reach::Views).or_else(|| Leaf::of(entry)?.set(l, entry, this, VALUE))
        };
        match this.and_then(write_in_place) {
            Some(()) => 0,
            None => run_in_place::<1, VALUE>(l, State::of_closure(l), entry, this),
        }
    }
}

/// Runs a slot with the subject and the `N` values after it, in this frame if it is native.
#[inline(always)]
unsafe fn run_slot<const N: usize>(l: *mut lua_State, slot: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: the frame is an event's, and has that many values.
    unsafe {
        let state = State::of_closure(l);
        match chain::recent_native(state, slot).filter(|entry| entry.runs_as_slot()) {
            Some(entry) => run_in_place::<N, KEY>(l, state, entry, this),
            None => run_any_slot::<N>(l, slot, this),
        }
    }
}

/// The same for the slot that an upvalue names, if the object's own class has it.
#[inline(always)]
unsafe fn run_own_slot<const N: usize>(l: *mut lua_State, upvalue: u8, this: Instance<'_>) -> Option<c_int> {
    // SAFETY: as in `run_slot`; the object is the subject.
    unsafe { Some(run_slot::<N>(l, Reader::of_metatable(l, SUBJECT)?.get(Name::upvalue(l, upvalue))?, Some(this))) }
}

#[inline(never)]
unsafe fn run_any_slot<const N: usize>(l: *mut lua_State, slot: Found, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: as in `run_slot`.
    unsafe {
        let state = State::of_closure(l);
        match chain::native(state, slot).filter(|entry| entry.runs_as_slot()) {
            Some(entry) => run_in_place::<N, KEY>(l, state, entry, this),
            None => call_script(l, state, slot, &[SUBJECT, KEY, VALUE][..=N]),
        }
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
