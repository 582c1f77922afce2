//! The functions of the `tolua` table that cocos scripts call in every frame, for their commonest arguments. Each
//! falls back to the trampoline, and none owns anything.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::call::trampoline;
use super::reach::{self, Reach};
use super::state::State;
use super::userdata::{self, Flags, Instance};
use super::{peer, vm};
use crate::object::Mode;

/// The first of so many arguments, if it is an object or a value that is alive and not being written to.
#[inline(always)]
unsafe fn living<'a>(l: *mut lua_State, count: c_int) -> Option<Instance<'a>> {
    // SAFETY: the caller is a native closure, and the argument is read only if it is there.
    unsafe {
        if !vm::holds(l, count) || vm::finalizers_are_due(l) {
            return None;
        }
        userdata::recognise(l, State::of_closure(l), 1).filter(|&it| reach::whole(it, Mode::Read, Reach::Own).is_some())
    }
}

pub(super) unsafe extern "C-unwind" fn type_of(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one, and the argument is read only if it is there.
    unsafe {
        if let Some(instance) = living(l, 1).filter(|instance| !instance.head.has(Flags::CONST)) {
            vm::push_bytes(l, instance.info.name.as_bytes());
        } else if vm::holds(l, 1) && !matches!(vm::kind(l, 1), ffi::LUA_TTABLE | ffi::LUA_TUSERDATA) {
            ffi::lua_pushstring(l, ffi::lua_typename(l, vm::kind(l, 1)));
        } else {
            return trampoline(l);
        }
    }
    1
}

pub(super) unsafe extern "C-unwind" fn is_null(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one.
    unsafe {
        if living(l, 1).is_none() {
            return trampoline(l);
        }
        vm::push_bool(l, false);
    }
    1
}

pub(super) unsafe extern "C-unwind" fn get_peer(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one.
    unsafe {
        let Some(instance) = living(l, 1) else { return trampoline(l) };
        peer::push_peer_or_nil(l, 1, &instance.head);
    }
    1
}

pub(super) unsafe extern "C-unwind" fn set_peer(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one. Our userdata, which is no view, is at 1, and a table is on top.
    unsafe {
        let Some(instance) = living(l, 2).filter(|_| vm::kind(l, 2) == ffi::LUA_TTABLE) else { return trampoline(l) };
        peer::give_peer(l, State::of_closure(l), 1, &instance.head);
    }
    0
}
