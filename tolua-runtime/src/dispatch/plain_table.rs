//! What an event does for a table. A class table has its base's metamethods, which are meant for objects, and a script
//! that prints, sorts or measures every table must get past it.
//!
//! Each function gives none for operands that it does not serve.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use crate::raw::vm;
use crate::raw::{Slot, Stack, State, kinds};

/// # Safety
/// May raise. The frame is an operator dispatcher's, and holds just the two operands.
pub(crate) type Fallback = unsafe fn(*mut lua_State) -> Option<c_int>;

pub(crate) const fn none(_: *mut lua_State) -> Option<c_int> {
    None
}

pub(crate) unsafe fn length(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the frame has an operand, and room.
    unsafe {
        (vm::kind(l, 1) == ffi::LUA_TTABLE)
            .then(|| vm::push_integer(l, ffi::lua_rawlen(l, 1).try_into().unwrap_or(0)))?
    };
    Some(1)
}

/// Whether one operand is a class table, and the other is one too or is among the `other` kinds.
unsafe fn has_class_table(l: *mut lua_State, other: u16) -> bool {
    // SAFETY: the frame is a dispatcher's, and has room.
    let stack = unsafe { Stack::new(l, State::of_closure(l)) };
    let operands = [1, 2].map(|index| Slot { stack: &stack, index });
    let is_class = |operand: &Slot<'_>| operand.is(kinds::TABLE) && operand.class_table().is_some();
    operands.iter().any(is_class) && operands.iter().all(|operand| is_class(operand) || operand.is(other))
}

/// Class tables are ordered by address, which is enough to sort them.
pub(crate) unsafe fn compare<const OR_EQUAL: bool>(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the frame has two operands, and room.
    unsafe {
        let order = has_class_table(l, kinds::TABLE).then(|| vm::address(l, 1).cmp(&vm::address(l, 2)))?;
        vm::push_bool(l, if OR_EQUAL { order.is_le() } else { order.is_lt() });
    }
    Some(1)
}

/// A class table is joined as `tostring` shows it.
pub(crate) unsafe fn concatenate(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the frame has two operands, and room. It owns nothing.
    unsafe {
        has_class_table(l, kinds::STRING | kinds::NUMBER).then_some(())?;
        for operand in [1, 2] {
            if vm::kind(l, operand) == ffi::LUA_TTABLE { push_address(l, operand) } else { vm::push_copy(l, operand) }
        }
        ffi::lua_concat(l, 2);
    }
    Some(1)
}

/// Pushes what `tostring` gives for a value that has no `__tostring`.
///
/// # Safety
/// May raise. Needs room for two values.
pub(crate) unsafe fn push_address(l: *mut lua_State, index: c_int) {
    // SAFETY: the caller's promise. The stack keeps the name.
    unsafe {
        let top = vm::top(l);
        // `__name` came with Lua 5.3, as integers did.
        let is_named = vm::HAS_INTEGERS && ffi::luaL_getmetafield(l, index, c"__name".as_ptr()) == ffi::LUA_TSTRING;
        let name = if is_named { ffi::lua_tostring(l, -1) } else { ffi::lua_typename(l, ffi::lua_type(l, index)) };
        ffi::lua_pushfstring(l, c"%s: %p".as_ptr(), name, ffi::lua_topointer(l, index));
        if vm::top(l) > top + 1 {
            ffi::lua_replace(l, top + 1);
        }
    }
}

/// For `pairs`, and for Luau's generic `for`, which would otherwise call a class table.
pub(crate) unsafe fn iterate(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the frame has an operand, and room. It owns nothing.
    unsafe {
        (vm::kind(l, 1) == ffi::LUA_TTABLE).then(|| ffi::lua_pushcfunction(l, next))?;
        vm::push_copy(l, 1);
        vm::push_nil(l);
    }
    Some(3)
}

/// The same for Luau's `__iter`, without which the loop would call an object.
pub(crate) unsafe fn iterate_or_call(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the caller's promise.
    unsafe {
        iterate(l).or_else(|| {
            vm::push_copy(l, 1);
            Some(1)
        })
    }
}

unsafe extern "C-unwind" fn next(l: *mut lua_State) -> c_int {
    // SAFETY: the table is checked, and the frame owns nothing when a wrong key raises.
    unsafe {
        ffi::luaL_checktype(l, 1, ffi::LUA_TTABLE);
        ffi::lua_settop(l, 2);
        if ffi::lua_next(l, 1) == 0 {
            vm::push_nil(l);
            return 1;
        }
    }
    2
}
