//! Tells whether a container is still the copy that a script has made, once a hook could have put another in its place.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::ViewSlot;
use crate::object::Mode;
use crate::raw::Outcome;

impl ViewSlot<'_> {
    /// Whether scripts would see the same numbers, strings and booleans in its value as in `other`.
    ///
    /// # Safety
    /// `other` is of the view's type, and nothing writes to it meanwhile.
    pub(super) unsafe fn looks_like(self, other: NonNull<u8>) -> Outcome<bool> {
        let (stack, copy, mut is_alike) = (self.slot.stack, self.view.storage.copy, false);
        stack.reserve(2)?;
        // SAFETY: the caller's promise, and the guard lasts to the end of its statement. The closure owns nothing, and
        // is given both copies.
        unsafe {
            copy(other, stack)?;
            copy(self.instance.lock(stack, 0, Mode::Read)?.data, stack)?;
            stack.protect(2, 0, || {
                is_alike = is_within(stack.l, 1, 2, super::MAX_DEPTH) && is_within(stack.l, 2, 1, super::MAX_DEPTH);
            })?;
        }
        Ok(is_alike)
    }
}

/// Whether `whole` has all that `part` has. Userdata are copies that cannot be looked into, so any two agree.
///
/// # Safety
/// May raise. Both indices are positive and valid.
unsafe fn is_within(l: *mut lua_State, part: c_int, whole: c_int, depth: u8) -> bool {
    // SAFETY: only tables are read, with raw reads, after making room.
    unsafe {
        let (kind, top) = (ffi::lua_type(l, part), ffi::lua_gettop(l));
        if ffi::lua_rawequal(l, part, whole) != 0 {
            return true;
        } else if kind != ffi::lua_type(l, whole) || kind != ffi::LUA_TTABLE || depth == 0 {
            return kind == ffi::LUA_TUSERDATA && ffi::lua_type(l, whole) == kind;
        }
        ffi::luaL_checkstack(l, 4, std::ptr::null());
        ffi::lua_pushnil(l);
        let mut agrees = true;
        while agrees && ffi::lua_next(l, part) != 0 {
            ffi::lua_pushvalue(l, top + 1);
            ffi::lua_rawget(l, whole);
            agrees = is_within(l, top + 2, top + 3, depth - 1);
            ffi::lua_settop(l, top + 1);
        }
        ffi::lua_settop(l, top);
        agrees
    }
}
