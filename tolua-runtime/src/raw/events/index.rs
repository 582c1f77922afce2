//! `__index` for objects and class tables.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{
    INDEXER, KEY, SUBJECT, find_accessor, key_is_numeric, needs_object, run_getter, run_slot, subject_stands_in,
};
use crate::descriptor::{Role, Shelf};
use crate::raw::chain::{self, or_raise, raw_get};
use crate::raw::state::State;
use crate::raw::userdata::{self, Flags, Instance};
use crate::raw::{Slot, Stack, peer};

enum Found {
    Member,
    Getter,
}

/// Its upvalues are the state, `.get` and `.geti`.
pub(in crate::raw) unsafe extern "C-unwind" fn class_index_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues. The frame owns nothing, and uses under 20 slots.
    unsafe {
        let state = State::of_closure(l);
        let key_type = ffi::lua_type(l, KEY);
        if key_type == ffi::LUA_TNONE {
            return nil(l);
        }
        let Some(this) = userdata::identify(l, state, SUBJECT) else { return index_table(l, state, key_type) };
        if this.head.has(Flags::PEER) {
            peer::push_peer(l, SUBJECT, &this.head);
            ffi::lua_pushvalue(l, KEY);
            if chain::bounded(l, state, || ffi::lua_gettable(l, -2)) != ffi::LUA_TNIL {
                return 1;
            }
            ffi::lua_pushvalue(l, -3);
        }
        index_classes(l, state, Some(this), key_type)
    }
}

/// Looks in the class on top and its bases.
#[inline(always)]
#[expect(clippy::inline_always, reason = "a call here costs every member access")]
unsafe fn index_classes(l: *mut lua_State, state: &State, this: Option<Instance<'_>>, key_type: c_int) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if key_is_numeric(l, key_type) {
            return if or_raise(l, state, chain::find_slot(l, INDEXER)) { run_slot(l, state, this, 2) } else { nil(l) };
        }
        let found = chain::walk(l, || match raw_get(l, -1, KEY) {
            ffi::LUA_TNIL => find_accessor(l, 1).map(|()| Found::Getter),
            _ => Ok(Found::Member),
        });
        match or_raise(l, state, found) {
            Some(Found::Member) => 1,
            Some(Found::Getter) => run_getter(l, state, this),
            None => nil(l),
        }
    }
}

/// A read on a class table, or on any table that has one as its metatable.
#[inline(never)]
unsafe fn index_table(l: *mut lua_State, state: &State, key_type: c_int) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if ffi::lua_type(l, SUBJECT) != ffi::LUA_TTABLE {
            return nil(l);
        }
        let stack = Stack::new(l, state);
        let is_class = Slot { stack: &stack, index: SUBJECT }.class_table().is_some();
        let stands_in = !is_class && subject_stands_in(l);
        ffi::lua_pushvalue(l, SUBJECT);
        if stands_in {
            return index_classes(l, state, None, key_type);
        }
        let found = chain::walk(l, || {
            if raw_get(l, -1, KEY) == ffi::LUA_TNIL {
                return find_accessor(l, 1).map(|()| Found::Getter);
            }
            Ok(Found::Member)
        });
        match or_raise(l, state, found) {
            Some(Found::Member) => {
                let is_constructor = chain::native(l, state).is_some_and(|entry| entry.role == Role::Constructor)
                    || Slot { stack: &stack, index: KEY }.string() == Some(b".call");
                let inherited = ffi::lua_rawequal(l, -2, SUBJECT) == 0;
                if is_constructor && inherited && is_class { nil(l) } else { 1 }
            }
            Some(Found::Getter) => match needs_object(l, state, Shelf::Getters) {
                Some(true) => nil(l),
                Some(false) => run_getter(l, state, None),
                // Lua classes look every key up on their native base, so one that wants an object must not raise.
                None => {
                    ffi::lua_pushvalue(l, SUBJECT);
                    ffi::lua_pushvalue(l, KEY);
                    if chain::bounded(l, state, || ffi::lua_pcall(l, 2, 1, 0)) == ffi::LUA_OK { 1 } else { nil(l) }
                }
            },
            None => nil(l),
        }
    }
}

#[inline]
unsafe fn nil(l: *mut lua_State) -> c_int {
    // SAFETY: the caller has room.
    unsafe { ffi::lua_pushnil(l) };
    1
}
