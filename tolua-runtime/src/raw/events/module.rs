//! `__index` and `__newindex` for a module that has variables.
//!
//! The upvalues are the state, `.get` or `.set`, and the metamethod that was there before, or nil. `__newindex`
//! has `.get` after those.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{ACCESSORS, GETTERS, KEY, SUBJECT, VALUE, expect_arguments, run_getter, run_setter};
use crate::dispatch::read_only;
use crate::raw::chain;
use crate::raw::state::State;
use crate::raw::vm::{self, AnyKey, Found, Name, Reader};

const PREVIOUS: c_int = ffi::lua_upvalueindex(3);

/// The module's accessor for the key, or else the type of the previous metamethod, which is then on top.
unsafe fn find(l: *mut lua_State, state: &State, arguments: c_int) -> Result<Found, c_int> {
    // SAFETY: the caller's frame owns nothing, and has room.
    unsafe {
        expect_arguments(l, arguments);
        if vm::kind(l, SUBJECT) != ffi::LUA_TTABLE {
            chain::refuse(l, state, "a module's metamethod needs the module");
        }
        let (module, accessors) = (Reader::of_table(l, SUBJECT), Name::upvalue(l, ACCESSORS));
        let found = match Name::at(l, KEY) {
            Some(name) => module.get_within(accessors, name),
            None => module.get_within(accessors, AnyKey::at(l, KEY)),
        };
        found.ok_or_else(|| {
            ffi::lua_pushvalue(l, PREVIOUS);
            ffi::lua_type(l, -1)
        })
    }
}

pub(in crate::raw) unsafe extern "C-unwind" fn module_index_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues. The frame owns nothing.
    unsafe {
        vm::prevent_constant_folding(l);
        let state = State::of_closure(l);
        match find(l, state, KEY) {
            Ok(getter) if chain::native(state, getter).is_some() => run_getter(l, getter, None),
            Ok(getter) => {
                getter.push(l);
                // A C++ tolua++ keeps an array here, as the table that scripts index.
                if ffi::lua_type(l, -1) == ffi::LUA_TTABLE { 1 } else { chain::call_top(l, state, &[SUBJECT, KEY]) }
            }
            Err(ffi::LUA_TNIL) => 1,
            Err(ffi::LUA_TFUNCTION) => chain::call_top(l, state, &[SUBJECT, KEY]),
            Err(_) => {
                ffi::lua_pushvalue(l, KEY);
                chain::bounded(l, state, || ffi::lua_gettable(l, -2));
                1
            }
        }
    }
}

pub(in crate::raw) unsafe extern "C-unwind" fn module_newindex_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues. The frame owns nothing.
    unsafe {
        let state = State::of_closure(l);
        let setter = find(l, state, VALUE);
        if setter.is_err() {
            let top = vm::top(l);
            if let Some(getter) = Reader::of_table(l, SUBJECT).get_within(Name::upvalue(l, GETTERS), AnyKey::at(l, KEY))
            {
                read_only::refuse_unless_shadowable(l, state, getter);
            }
            vm::truncate(l, top);
        }
        match setter {
            Ok(setter) => run_setter(l, setter, None),
            Err(ffi::LUA_TFUNCTION) => chain::call_top(l, state, &[SUBJECT, KEY, VALUE]),
            Err(previous) => {
                ffi::lua_pushvalue(l, KEY);
                ffi::lua_pushvalue(l, VALUE);
                if previous == ffi::LUA_TNIL {
                    ffi::lua_rawset(l, SUBJECT);
                } else {
                    chain::bounded(l, state, || ffi::lua_settable(l, -3));
                }
                0
            }
        }
    }
}
