//! Luau's side of `stand_in.rs`: a frozen copy of the table, which every library function can read.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use crate::raw::{Outcome, Slot, kinds};

/// The table itself is not frozen, since its maker may have kept it.
pub(super) fn push<'a>(table: Slot<'a>, _stand_ins: Slot<'a>) -> Outcome<Slot<'a>> {
    let (stack, l) = (table.stack, table.stack.l);
    table.push_copy();
    // SAFETY: the closure owns nothing, and is given the table. It leaves the copy on top.
    unsafe {
        stack.protect(1, 2, || {
            ffi::lua_clonetable(l, -1);
            if ffi::lua_getmetatable(l, -1) == 0 {
                super::push_metatable(l, fill_metatable);
            }
            ffi::lua_setmetatable(l, -2);
        })?;
    }
    Ok(stack.last())
}

unsafe fn fill_metatable(l: *mut lua_State) {
    // SAFETY: the caller has the metatable on top, and may raise.
    unsafe {
        ffi::lua_pushcfunction(l, call);
        ffi::lua_setfield(l, -2, c"__call".as_ptr());
    }
}

/// Lets `for key, value in snapshot() do` work as it does on other VMs, by giving the table itself. A loop over a table
/// that has `__call` then calls it for each step, with nil and the last key.
unsafe extern "C-unwind" fn call(l: *mut lua_State) -> c_int {
    // SAFETY: the frame owns nothing. `next` is given a table, and raises if the key is not the table's.
    unsafe {
        ffi::luaL_checktype(l, 1, ffi::LUA_TTABLE);
        if ffi::lua_gettop(l) == 1 { 1 } else { 2 * ffi::lua_next(l, 1) }
    }
}

pub(super) fn fill(stand_in: Slot<'_>, key: Slot<'_>, item: Slot<'_>) -> Outcome<()> {
    if item.is(kinds::TABLE) { stand_in.raw_set(key, item) } else { Ok(()) }
}

pub(super) fn is_const(slot: Slot<'_>) -> bool {
    // SAFETY: only a table is asked.
    slot.is(kinds::TABLE) && unsafe { ffi::lua_getreadonly(slot.stack.l, slot.index) } != 0
}

pub(super) fn seal(stand_in: Slot<'_>) {
    // SAFETY: `push` made this table.
    unsafe { ffi::lua_setreadonly(stand_in.stack.l, stand_in.index, 1) };
}

#[inline]
pub(super) fn push_table(_: Slot<'_>) -> Option<Slot<'_>> {
    None
}
