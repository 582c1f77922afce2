//! Compares direct reads with the C API's answers, so that a VM with another layout is refused before any script runs.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::layout::Table;
use super::{Name, Reader};
use crate::raw::vm;

/// # Safety
/// May raise. Needs room for three values.
pub(crate) unsafe fn works(l: *mut lua_State) -> bool {
    // SAFETY: the caller's promise; the closure gets the upvalues that it expects.
    unsafe {
        vm::new_userdata(l, 1);
        vm::push_bytes(l, b"key");
        ffi::lua_pushcclosure(l, compare, 2);
        ffi::lua_call(l, 0, 1);
        let agrees = ffi::lua_toboolean(l, -1) != 0;
        ffi::lua_pop(l, 1);
        agrees
    }
}

/// Each test comes before the ones that follow a pointer which it has checked.
unsafe extern "C-unwind" fn compare(l: *mut lua_State) -> c_int {
    let (table, userdata, text, number) = (1, 2, 3, 4);
    // SAFETY: the frame holds the values that are named above, and has room.
    unsafe {
        ffi::lua_newtable(l);
        let memory = vm::new_userdata(l, 24);
        ffi::lua_pushvalue(l, ffi::lua_upvalueindex(2));
        ffi::lua_pushnumber(l, 1.5);
        ffi::lua_pushinteger(l, 7);
        ffi::lua_pushboolean(l, 0);
        ffi::lua_pushnil(l);
        ffi::lua_pushlightuserdata(l, memory);
        ffi::lua_pushboolean(l, 0);
        ffi::lua_pushcclosure(l, compare, 1);
        let function = ffi::lua_topointer(l, -1);
        ffi::lua_pushvalue(l, -1);
        ffi::lua_setfield(l, table, c"key".as_ptr());
        for other in [c"a", c"b", c"c", c"d", c"e", c"f", c"g"] {
            ffi::lua_pushvalue(l, number);
            ffi::lua_setfield(l, table, other.as_ptr());
        }
        for holder in [table, userdata] {
            ffi::lua_pushvalue(l, table);
            ffi::lua_setmetatable(l, holder);
        }
        ffi::lua_pushvalue(l, table);
        vm::set_user_value(l, userdata);

        let (top, address) = (ffi::lua_gettop(l), ffi::lua_topointer(l, table));
        let finds = |reader: Reader| reader.get(Name::upvalue(l, 2)).is_some_and(|found| found.address() == function);
        let agrees = super::top(l) == top
            && (1..=top).all(|index| super::kind(l, index) == ffi::lua_type(l, index))
            && (1..=top).all(|index| super::truth(l, index) == (ffi::lua_toboolean(l, index) != 0))
            && (super::number(l, number), super::integer(l, number + 1)) == (Some(1.5), Some(7))
            && super::address(l, table) == address
            && super::string(l, text) == Some(b"key")
            && super::userdata(l, userdata)
                .is_some_and(|found| (found.0.as_ptr(), found.1, found.2) == (memory, 24, address))
            && super::upvalue(l) == ffi::lua_touserdata(l, ffi::lua_upvalueindex(1))
            && finds(Reader::of_user_value(l, userdata))
            && Reader::of_table(l, table).metatable().is_some_and(finds)
            && tables_agree(l);
        ffi::lua_pushboolean(l, agrees.into());
    }
    1
}

/// The parts of a table and of the collector that are also written to.
unsafe fn tables_agree(l: *mut lua_State) -> bool {
    // SAFETY: there is room. Nothing is written directly before its place has been seen to be right.
    unsafe {
        ffi::lua_createtable(l, 2, 1);
        let index = ffi::lua_gettop(l);
        let table = Reader::of_table(l, index).0;
        let had_no_finalizer = Table::needs_no_notice(table);
        #[cfg(change_marks)]
        let was_marked = Reader(table).is_marked();
        ffi::lua_pushnumber(l, 2.5);
        ffi::lua_rawseti(l, index, 2);
        let ended_at = [1, 2].map(|length| super::has_only_items(l, index, length));
        vm::push_bytes(l, b"__gc");
        ffi::lua_pushboolean(l, 0);
        ffi::lua_rawset(l, index);
        #[cfg(change_marks)]
        if !was_marked || Reader(table).is_marked() {
            return false;
        }
        #[cfg(not(feature = "lua54"))]
        if Ok(super::layout::pace(l).1 / 1024) != usize::try_from(ffi::lua_gc(l, ffi::LUA_GCCOUNT, 0)) {
            return false;
        }
        had_no_finalizer
            && (ended_at, super::has_only_items(l, index, 2)) == ([false, true], false)
            && Table::needs_no_notice(table) != cfg!(feature = "lua54")
            && Table::item(table, 3).is_none()
            && Table::item(table, 2).and_then(|item| item.read().number()) == Some(2.5)
    }
}
