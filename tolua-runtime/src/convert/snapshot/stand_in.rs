//! The empty userdata that stands in for one table of a snapshot.
//!
//! All of a snapshot's userdata have the same user value, which maps each to its table and each table back.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_CFunction, lua_State};

use crate::raw::{Outcome, Slot, kinds, vm};

const READ_ONLY: &CStr = c"value of const table cannot be changed\n     \
    it is a copy of a Rust value, which only an assignment of the whole field or property can change.\n";

/// The events that go to the table's own metatable, and what runs if that lacks one.
const FORWARDED: [(&CStr, lua_CFunction); 16] = [
    (c"__len", length),
    (c"__pairs", iterate::<false>),
    (c"__ipairs", iterate::<true>),
    (c"__call", iterate::<false>),
    (c"__tostring", to_string),
    (c"__eq", unequal),
    (c"__lt", no_operator),
    (c"__le", no_operator),
    (c"__add", no_operator),
    (c"__sub", no_operator),
    (c"__mul", no_operator),
    (c"__div", no_operator),
    (c"__mod", no_operator),
    (c"__pow", no_operator),
    (c"__unm", no_operator),
    (c"__concat", no_operator),
];

pub(super) fn push<'a>(table: Slot<'a>, stand_ins: Slot<'a>) -> Outcome<Slot<'a>> {
    let (stack, l) = (table.stack, table.stack.l);
    stand_ins.push_copy();
    // SAFETY: the closure owns nothing, and is given the user value, which it replaces with the userdata.
    unsafe {
        stack.protect(1, 1, || {
            vm::new_userdata(l, 0);
            ffi::lua_insert(l, -2);
            vm::set_user_value(l, ffi::lua_gettop(l) - 1);
            super::push_metatable(l, fill_metatable);
            ffi::lua_setmetatable(l, -2);
        })?;
    }
    let stand_in = stack.last();
    stand_ins.raw_set(stand_in, table).map(|()| stand_in)
}

/// An item is looked up when it is read.
#[expect(clippy::unnecessary_wraps, reason = "Luau's can fail")]
pub(super) fn fill(_stand_in: Slot<'_>, _key: Slot<'_>, _item: Slot<'_>) -> Outcome<()> {
    Ok(())
}

pub(super) fn is_const(slot: Slot<'_>) -> bool {
    slot.is_snapshot()
}

pub(super) fn seal(_stand_in: Slot<'_>) {}

#[inline]
pub(super) fn push_table(slot: Slot<'_>) -> Option<Slot<'_>> {
    // SAFETY: the index is valid and there is room.
    (slot.is(kinds::USERDATA) && unsafe { push_table_of(slot.stack.l, slot.index) }).then(|| slot.stack.last())
}

/// Pushes the table that the value stands in for, or returns false. Another library's userdata could pass only by having
/// such a table too.
///
/// # Safety
/// The index is positive, and there is room for two values.
unsafe fn push_table_of(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: each value's type is checked before it is looked into.
    unsafe {
        if ffi::lua_type(l, index) != ffi::LUA_TUSERDATA || ffi::lua_rawlen(l, index) != 0 {
            return false;
        }
        vm::push_user_value(l, index);
        if ffi::lua_type(l, -1) == ffi::LUA_TTABLE {
            ffi::lua_pushvalue(l, index);
            ffi::lua_rawget(l, -2);
            ffi::lua_remove(l, -2);
        }
        (ffi::lua_type(l, -1) != ffi::LUA_TTABLE).then(|| ffi::lua_pop(l, 1)).is_none()
    }
}

unsafe fn fill_metatable(l: *mut lua_State) {
    // SAFETY: the caller has the metatable on top, and may raise.
    unsafe {
        for (event, function) in [(c"__index", index as lua_CFunction), (c"__newindex", refuse_write)] {
            ffi::lua_pushcfunction(l, function);
            ffi::lua_setfield(l, -2, event.as_ptr());
        }
        for (event, fallback) in FORWARDED {
            ffi::lua_pushstring(l, event.as_ptr());
            ffi::lua_pushcfunction(l, fallback);
            ffi::lua_pushcclosure(l, forward, 2);
            ffi::lua_setfield(l, -2, event.as_ptr());
        }
    }
}

/// Keeps `count` arguments, and pushes the table that the first stands in for.
///
/// # Safety
/// This and the next may raise, so they are for a C function that owns nothing.
unsafe fn push_subject(l: *mut lua_State, count: c_int) {
    // SAFETY: a C function has room for twenty values.
    unsafe {
        ffi::lua_settop(l, count);
        if !push_table_of(l, 1) {
            ffi::luaL_argerror(l, 1, c"a const table is expected".as_ptr());
        }
    }
}

/// Replaces the item on top with its stand-in, if it has one.
///
/// # Safety
/// [`push_subject`] has accepted the first argument.
unsafe fn cover_item(l: *mut lua_State) {
    // SAFETY: the subject's user value is a table.
    unsafe {
        let item = ffi::lua_gettop(l);
        vm::push_user_value(l, 1);
        ffi::lua_pushvalue(l, item);
        if ffi::lua_rawget(l, -2) == ffi::LUA_TUSERDATA {
            ffi::lua_replace(l, item);
        }
        ffi::lua_settop(l, item);
    }
}

unsafe extern "C-unwind" fn index(l: *mut lua_State) -> c_int {
    // SAFETY: the key is at 2 and the table at 3.
    unsafe {
        push_subject(l, 2);
        ffi::lua_pushvalue(l, 2);
        ffi::lua_gettable(l, 3);
        cover_item(l);
    }
    1
}

unsafe extern "C-unwind" fn refuse_write(l: *mut lua_State) -> c_int {
    // SAFETY: the frame owns nothing, and the text has no `%`.
    unsafe { ffi::luaL_error(l, READ_ONLY.as_ptr()) }
}

/// Calls an operand's own metamethod on the tables, or else the fallback on their stand-ins.
unsafe extern "C-unwind" fn forward(l: *mut lua_State) -> c_int {
    // SAFETY: the upvalues are the event's name and the fallback. The function is pushed above the arguments.
    unsafe {
        let (count, event) = (ffi::lua_gettop(l), ffi::lua_tostring(l, ffi::lua_upvalueindex(1)));
        let has_own = |operand| {
            ffi::lua_settop(l, count);
            push_table_of(l, operand) && ffi::luaL_getmetafield(l, -1, event) != ffi::LUA_TNIL
        };
        if (1..=count.min(2)).any(has_own) {
            for operand in (1..=count.min(2)).filter(|&operand| push_table_of(l, operand)) {
                ffi::lua_replace(l, operand);
            }
        } else {
            ffi::lua_pushvalue(l, ffi::lua_upvalueindex(2));
        }
        ffi::lua_insert(l, 1);
        ffi::lua_settop(l, count + 1);
        ffi::lua_call(l, count, ffi::LUA_MULTRET);
        ffi::lua_gettop(l)
    }
}

unsafe extern "C-unwind" fn length(l: *mut lua_State) -> c_int {
    // SAFETY: the table is at 2.
    unsafe {
        push_subject(l, 1);
        ffi::lua_pushinteger(l, ffi::lua_rawlen(l, 2).cast_signed() as ffi::lua_Integer);
    }
    1
}

/// Gives a generic `for` the step function and the subject.
unsafe extern "C-unwind" fn iterate<const IN_ORDER: bool>(l: *mut lua_State) -> c_int {
    // SAFETY: there is room, and a missing argument is padded with nil.
    unsafe {
        ffi::lua_settop(l, 1);
        ffi::lua_pushcfunction(l, if IN_ORDER { next_index } else { next_key });
        ffi::lua_insert(l, 1);
    }
    2
}

unsafe extern "C-unwind" fn next_key(l: *mut lua_State) -> c_int {
    // SAFETY: the key is at 2 and the table at 3. `next` raises if the key is not the table's.
    unsafe {
        push_subject(l, 2);
        ffi::lua_pushvalue(l, 2);
        if ffi::lua_next(l, 3) == 0 {
            return 0;
        }
        cover_item(l);
    }
    2
}

unsafe extern "C-unwind" fn next_index(l: *mut lua_State) -> c_int {
    // SAFETY: the table is at 3. An index that is no number counts as 0.
    unsafe {
        push_subject(l, 2);
        let next = ffi::lua_tointeger(l, 2).wrapping_add(1);
        ffi::lua_pushinteger(l, next);
        if ffi::lua_geti(l, 3, next) == ffi::LUA_TNIL {
            return 0;
        }
        cover_item(l);
    }
    2
}

unsafe extern "C-unwind" fn to_string(l: *mut lua_State) -> c_int {
    // SAFETY: the format takes one pointer.
    unsafe { ffi::lua_pushfstring(l, c"table: %p".as_ptr(), ffi::lua_topointer(l, 1)) };
    1
}

unsafe extern "C-unwind" fn unequal(_: *mut lua_State) -> c_int {
    0
}

unsafe extern "C-unwind" fn no_operator(l: *mut lua_State) -> c_int {
    // SAFETY: the frame owns nothing.
    unsafe { ffi::luaL_error(l, c"Attempt to perform operation on an invalid operand".as_ptr()) }
}
