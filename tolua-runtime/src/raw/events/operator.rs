//! The operator and call metamethods.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{SUBJECT, run_in_place, run_slot};
use crate::descriptor::Role;
use crate::raw::chain::{self, or_raise};
use crate::raw::message::{INVALID_OPERAND, NOT_CALLABLE};
use crate::raw::state::State;
use crate::raw::userdata::{self, Instance};
use crate::raw::{Slot, Stack, call};

/// The slot's name, such as `.add`.
const SLOT: c_int = ffi::lua_upvalueindex(2);
/// The slot that is tried on the right operand, such as `.radd`.
const REFLECTED: c_int = ffi::lua_upvalueindex(3);

/// Leaves on top the slot that the chain of the object at `operand` has under the key at `key`.
#[inline]
unsafe fn find<'a>(l: *mut lua_State, state: &State, operand: c_int, key: c_int) -> Option<Instance<'a>> {
    // SAFETY: the caller's frame owns nothing, and has room.
    unsafe { userdata::identify(l, state, operand).filter(|_| or_raise(l, state, chain::find_slot(l, key))) }
}

/// A script that calls a metamethod itself may pass any number of values.
#[inline]
unsafe fn keep_operands(l: *mut lua_State, count: c_int) {
    // SAFETY: a C function has room for two values.
    unsafe {
        if ffi::lua_gettop(l) != count {
            ffi::lua_settop(l, count);
        }
    }
}

pub(in crate::raw) unsafe extern "C-unwind" fn binary_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has the state and both slot names. The frame owns nothing.
    unsafe {
        let state = State::of_closure(l);
        keep_operands(l, 2);
        let this = find(l, state, SUBJECT, SLOT).unwrap_or_else(|| {
            ffi::lua_settop(l, 2);
            ffi::lua_insert(l, SUBJECT);
            find(l, state, SUBJECT, REFLECTED).unwrap_or_else(|| chain::refuse(l, state, INVALID_OPERAND))
        });
        run_slot(l, state, Some(this), 2)
    }
}

pub(in crate::raw) unsafe extern "C-unwind" fn unary_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has the state and the slot's name. The frame owns nothing.
    unsafe {
        let state = State::of_closure(l);
        keep_operands(l, 1);
        let this = find(l, state, SUBJECT, SLOT).unwrap_or_else(|| chain::refuse(l, state, INVALID_OPERAND));
        run_slot(l, state, Some(this), 1)
    }
}

/// `tostring` is used to find out what something is, so it gives an answer for a class table or a dead object too.
pub(in crate::raw) unsafe extern "C-unwind" fn tostring_event(l: *mut lua_State) -> c_int {
    // SAFETY: as in `unary_event`.
    unsafe {
        let state = State::of_closure(l);
        keep_operands(l, 1);
        if let Some(this) = find(l, state, SUBJECT, SLOT).filter(|this| !this.is_released()) {
            return run_slot(l, state, Some(this), 1);
        }
        ffi::lua_settop(l, 1);
        let kind = ffi::lua_typename(l, ffi::lua_type(l, SUBJECT));
        ffi::lua_pushfstring(l, c"%s: %p".as_ptr(), kind, ffi::lua_topointer(l, SUBJECT));
        1
    }
}

pub(in crate::raw) unsafe extern "C-unwind" fn equality_event(l: *mut lua_State) -> c_int {
    // SAFETY: as in `unary_event`.
    unsafe {
        let state = State::of_closure(l);
        keep_operands(l, 2);
        let stack = Stack::new(l, state);
        let this = find(l, state, SUBJECT, SLOT).filter(|this| {
            // A native slot makes these checks itself.
            chain::native(l, state).is_some()
                || !(this.is_released()
                    || Slot { stack: &stack, index: 2 }.instance().is_some_and(Instance::is_released))
        });
        if this.is_some() {
            return run_slot(l, state, this, 2);
        }
        ffi::lua_pushboolean(l, 0);
        1
    }
}

/// `__call`. Only a class table's own `.call` counts.
pub(in crate::raw) unsafe extern "C-unwind" fn call_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has the state and `.call`. The frame owns nothing.
    unsafe {
        let (state, top) = (State::of_closure(l), ffi::lua_gettop(l));
        let callable = ffi::lua_type(l, SUBJECT) == ffi::LUA_TTABLE && {
            ffi::lua_pushvalue(l, SLOT);
            ffi::lua_rawget(l, SUBJECT) != ffi::LUA_TNIL
        };
        if !callable {
            chain::refuse(l, state, NOT_CALLABLE);
        }
        if let Some(entry) = chain::native(l, state).filter(|entry| entry.role == Role::Constructor) {
            return run_in_place(l, state, entry, None, call::first_static_argument(l, state, entry), top);
        }
        ffi::lua_insert(l, SUBJECT);
        chain::bounded(l, state, || ffi::lua_call(l, top, ffi::LUA_MULTRET));
        ffi::lua_gettop(l)
    }
}
