//! The operator and call metamethods.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{SUBJECT, expect_arguments, run_own_slot, run_slot};
use crate::descriptor::Role;
use crate::raw::call;
use crate::raw::chain::{self, or_raise};
use crate::raw::message::{self, INVALID_OPERAND};
use crate::raw::state::State;
use crate::raw::userdata::{self, Instance};
use crate::raw::vm::{self, Found, Name, Reader};

/// The upvalue that names the slot, such as `.add`.
const SLOT: u8 = 2;
/// The upvalue that names the slot to try on the right operand, such as `.radd`.
const REFLECTED: u8 = 3;

/// The first operand, and what its chain has for the slot that the upvalue names.
#[inline(always)]
unsafe fn find<'a>(l: *mut lua_State, state: &State, slot: u8) -> Option<(Instance<'a>, Found)> {
    // SAFETY: the caller's frame has that upvalue, an operand and room.
    unsafe {
        let this = userdata::identify(l, state, SUBJECT)?;
        Some((this, or_raise(l, chain::walk(Reader::of_metatable(l, SUBJECT), &chain::Raw(Name::upvalue(l, slot))))?))
    }
}

pub(in crate::raw) unsafe extern "C-unwind" fn binary_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has the state and both slot names.
    unsafe {
        if vm::holds(l, 2)
            && let Some(this) = userdata::recognise(l, State::of_closure(l), SUBJECT)
            && let Some(results) = run_own_slot::<1>(l, SLOT, this)
        {
            return results;
        }
        binary_in_full(l)
    }
}

#[inline(never)]
unsafe fn binary_in_full(l: *mut lua_State) -> c_int {
    // SAFETY: as in `binary_event`.
    unsafe {
        let state = State::of_closure(l);
        expect_arguments(l, 2);
        let (this, slot) = find(l, state, SLOT).unwrap_or_else(|| {
            ffi::lua_settop(l, 2);
            ffi::lua_insert(l, SUBJECT);
            find(l, state, REFLECTED).unwrap_or_else(|| chain::refuse(l, state, INVALID_OPERAND))
        });
        run_slot::<1>(l, slot, Some(this))
    }
}

pub(in crate::raw) unsafe extern "C-unwind" fn unary_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has the state and the slot's name.
    unsafe {
        let state = State::of_closure(l);
        expect_arguments(l, 1);
        let (this, slot) = find(l, state, SLOT).unwrap_or_else(|| chain::refuse(l, state, INVALID_OPERAND));
        run_slot::<0>(l, slot, Some(this))
    }
}

/// `tostring` is used to find out what something is, so it gives an answer for a class table or a dead object too.
pub(in crate::raw) unsafe extern "C-unwind" fn tostring_event(l: *mut lua_State) -> c_int {
    // SAFETY: as in `unary_event`.
    unsafe {
        let state = State::of_closure(l);
        expect_arguments(l, 1);
        if let Some((this, slot)) = find(l, state, SLOT).filter(|(this, _)| !this.is_released()) {
            return run_slot::<0>(l, slot, Some(this));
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
        expect_arguments(l, 2);
        if vm::ASKS_IF_SAME_IS_EQUAL && ffi::lua_rawequal(l, 1, 2) != 0 {
            vm::push_bool(l, true);
            return 1;
        }
        let is_dead = |operand| userdata::identify(l, state, operand).is_some_and(Instance::is_released);
        if let Some((this, slot)) = find(l, state, SLOT).filter(|_| !is_dead(1) && !is_dead(2)) {
            return run_slot::<1>(l, slot, Some(this));
        }
        vm::push_bool(l, false);
    }
    1
}

/// `__call`. Only a class table's own `.call` counts.
pub(in crate::raw) unsafe extern "C-unwind" fn call_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has the state and `.call`.
    unsafe {
        let (state, top) = (State::of_closure(l), vm::top(l));
        let found = (top > 0 && vm::kind(l, SUBJECT) == ffi::LUA_TTABLE)
            .then(|| Reader::of_table(l, SUBJECT).get(Name::upvalue(l, SLOT)));
        let Some(constructor) = found.flatten() else {
            let class = (top > 0).then(|| state.metatables.get(vm::address(l, SUBJECT))).flatten();
            vm::truncate(l, 0);
            call::raise(l, state, message::not_callable(class))
        };
        if let Some(entry) = chain::native(state, constructor).filter(|entry| entry.role == Role::Constructor) {
            vm::truncate(l, top);
            return call::invoke_without_object(l, state, entry);
        }
        constructor.push(l);
        ffi::lua_insert(l, SUBJECT);
        ffi::lua_settop(l, top + 1);
        chain::bounded(l, state, || ffi::lua_call(l, top, ffi::LUA_MULTRET));
        ffi::lua_gettop(l)
    }
}
