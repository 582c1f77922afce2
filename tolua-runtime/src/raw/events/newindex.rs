//! `__newindex` for objects and class tables.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{
    ACCESSORS, INDEXER, KEY, SUBJECT, VALUE, key_is_numeric, needs_object, run_setter, run_slot, subject_stands_in,
    with_count,
};
use crate::descriptor::Shelf;
use crate::raw::chain::{self, or_raise};
use crate::raw::state::State;
use crate::raw::userdata::{self, Flags, Instance};
use crate::raw::vm::{self, AnyKey, Found, Key, Name, Reader};
use crate::raw::{Slot, Stack, call, peer, view};

/// Its upvalues are the state, `.set` and `.seti`.
pub(in crate::raw) unsafe extern "C-unwind" fn class_newindex_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues, and the frame uses under 20 slots.
    unsafe {
        if !vm::holds(l, VALUE) {
            return with_count(l, VALUE, class_newindex_event);
        }
        let state = State::of_closure(l);
        let Some(this) = userdata::identify(l, state, SUBJECT) else { return write_table(l, state) };
        let Some(name) = Name::at(l, KEY) else { return write_object_by_any_key(l, state, this) };
        match find_setter(l, state, Reader::of_metatable(l, SUBJECT), name) {
            Some(setter) => run_setter(l, state, setter, Some(this)),
            None => write_peer(l, state, this),
        }
    }
}

#[inline(always)]
unsafe fn find_setter(l: *mut lua_State, state: &State, class: Option<Reader>, key: impl Key) -> Option<Found> {
    // SAFETY: as in `class_newindex_event`.
    unsafe { or_raise(l, state, chain::walk(class, &(Name::upvalue(l, ACCESSORS), key))) }
}

#[inline(never)]
unsafe fn write_object_by_any_key(l: *mut lua_State, state: &State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        write_by_any_key(l, state, Reader::of_metatable(l, SUBJECT), Some(this))
            .unwrap_or_else(|| write_peer(l, state, this))
    }
}

/// Runs the indexer or the setter that the class or a base has for the key.
#[inline(always)]
unsafe fn write_by_any_key(
    l: *mut lua_State,
    state: &State,
    class: Option<Reader>,
    this: Option<Instance<'_>>,
) -> Option<c_int> {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        Some(if key_is_numeric(l) {
            let indexer = or_raise(l, state, chain::walk(class, &chain::Raw(Name::upvalue(l, INDEXER))))?;
            run_slot::<2>(l, state, indexer, this)
        } else {
            run_setter(l, state, find_setter(l, state, class, AnyKey(KEY))?, this)
        })
    }
}

#[inline(never)]
unsafe fn write_peer(l: *mut lua_State, state: &State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        if this.head.has(Flags::SEALED) {
            refuse_key(l, state, this);
        }
        if !this.head.has(Flags::PEER) {
            ffi::lua_settop(l, VALUE);
            ffi::lua_createtable(l, 0, 1);
            // A finalizer may have given it a peer meanwhile.
            if !this.head.has(Flags::PEER) {
                peer::give_peer(l, state, SUBJECT, &this.head);
                view::keep_for_its_peer(l, SUBJECT, this);
            }
        }
        peer::push_peer(l, SUBJECT, &this.head);
        vm::push_copy(l, KEY);
        vm::push_copy(l, VALUE);
        chain::bounded(l, state, || ffi::lua_settable(l, -3));
    }
    0
}

#[cold]
unsafe fn refuse_key(l: *mut lua_State, state: &State, this: Instance<'_>) -> ! {
    // SAFETY: the message is all that is owned, and `raise` takes it.
    unsafe {
        ffi::lua_settop(l, VALUE);
        let stack = Stack::new(l, state);
        let key = Slot { stack: &stack, index: KEY }.describe_key();
        let message = format!("'{}' has no writable field {key}", this.info.name);
        drop(key);
        call::raise(l, state, message)
    }
}

/// A write on a class table, or on any table that has one as its metatable.
#[inline(never)]
unsafe fn write_table(l: *mut lua_State, state: &State) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        if vm::kind(l, SUBJECT) != ffi::LUA_TTABLE {
            chain::refuse(l, state, "invalid 'self' in function '__newindex'");
        }
        if state.metatables.get(vm::address(l, SUBJECT)).is_none() && subject_stands_in(l) {
            if let Some(results) = write_by_any_key(l, state, Some(Reader::of_table(l, SUBJECT)), None) {
                return results;
            }
        } else {
            let (name, table) = (Name::at(l, KEY), Some(Reader::of_table(l, SUBJECT)));
            let setter = match name {
                Some(name) => find_setter(l, state, table, name),
                None => find_setter(l, state, table, AnyKey(KEY)),
            };
            if let Some(setter) = setter.filter(|&setter| needs_object(l, state, setter, Shelf::Setters) != Some(true))
            {
                return run_setter(l, state, setter, None);
            }
        }
        ffi::lua_settop(l, VALUE);
        ffi::lua_rawset(l, SUBJECT);
    }
    0
}
