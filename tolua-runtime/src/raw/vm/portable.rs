//! Reads through the C API. This file documents the interface that `direct` has too.
//!
//! Every function needs a valid thread, an index that is positive and valid, and room for what it pushes. None
//! of them raises.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::Followed;

/// Whether this implementation works with the running VM. May raise.
pub(crate) unsafe fn works(_: *mut lua_State) -> bool {
    true
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? = $call:ident;)*) => {$(
        #[inline(always)]
        pub(crate) unsafe fn $name(l: *mut lua_State, $($argument: $ty),*) $(-> $result)? {
            // SAFETY: the caller's promise.
            unsafe { ffi::$call(l, $($argument.into()),*) }
        }
    )*};
}

forward! {
    top() -> c_int = lua_gettop;
    truncate(top: c_int) = lua_settop;
    kind(index: c_int) -> c_int = lua_type;
    push_nil() = lua_pushnil;
    push_bool(value: bool) = lua_pushboolean;
    push_number(value: f64) = lua_pushnumber;
    push_integer(value: i64) = lua_pushinteger;
    push_copy(index: c_int) = lua_pushvalue;
}

/// The same as [`top`].
#[inline(always)]
pub(crate) unsafe fn count(l: *mut lua_State) -> usize {
    // SAFETY: the caller's promise.
    unsafe { top(l) }.unsigned_abs() as usize
}

/// Pushes a value for [`upvalue_address`]. May raise.
pub(crate) unsafe fn push_address(l: *mut lua_State, address: *const c_void) {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_pushlightuserdata(l, address.cast_mut()) };
}

/// The address that is the running closure's second upvalue.
#[inline(always)]
pub(crate) unsafe fn upvalue_address(l: *mut lua_State) -> *const c_void {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_touserdata(l, ffi::lua_upvalueindex(2)) }
}

#[inline(always)]
pub(crate) unsafe fn push_kept(l: *mut lua_State, table: Kept) {
    // SAFETY: the caller's promise.
    unsafe { super::fetch(l, ffi::LUA_REGISTRYINDEX, table.0) };
}

/// Gives our new userdata on top its first metatable. Needs room for one value.
#[inline(always)]
pub(crate) unsafe fn give_metatable(l: *mut lua_State, table: Kept) {
    // SAFETY: the caller's promise.
    unsafe {
        push_kept(l, table);
        ffi::lua_setmetatable(l, -2);
    }
}

/// Pushes the table's raw entry for an integer. Needs room for two values.
#[inline(always)]
pub(crate) unsafe fn push_item(l: *mut lua_State, table: Kept, key: c_int) {
    // SAFETY: the caller's promise.
    unsafe {
        if table.0 == ffi::LUA_REGISTRYINDEX {
            return super::fetch(l, ffi::LUA_REGISTRYINDEX, key);
        }
        push_kept(l, table);
        super::fetch(l, -1, key);
        ffi::lua_replace(l, -2);
    }
}

/// The same for the table at `index`.
#[inline(always)]
pub(crate) unsafe fn push_item_of(l: *mut lua_State, index: c_int, key: c_int) {
    // SAFETY: the caller has a table there.
    unsafe { super::fetch(l, index, key) };
}

/// Whether the table at `index` has a metatable. Needs room for one value.
#[inline(always)]
pub(crate) unsafe fn has_metatable(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: a metatable is popped only if one was pushed.
    unsafe { (ffi::lua_getmetatable(l, index) != 0).then(|| ffi::lua_pop(l, 1)).is_some() }
}

/// Whether the table at `index`, which has this raw length, is known to have no key outside `1..=length`. It may always
/// say no. Needs room for two values.
#[cfg(not(feature = "luau"))]
#[inline(always)]
pub(crate) unsafe fn has_only_items(_: *mut lua_State, _index: c_int, _length: usize) -> bool {
    false
}

/// A table's length always lies in its array, which Luau's iteration visits first.
#[cfg(feature = "luau")]
#[inline(always)]
pub(crate) unsafe fn has_only_items(l: *mut lua_State, index: c_int, length: usize) -> bool {
    // SAFETY: the caller has a table there, and a pair is popped only if one was pushed.
    c_int::try_from(length)
        .is_ok_and(|length| unsafe { (ffi::lua_rawiter(l, index, length) >= 0).then(|| ffi::lua_pop(l, 2)).is_none() })
}

/// The memory of a value that is either our userdata or no userdata.
#[inline(always)]
pub(crate) unsafe fn memory(l: *mut lua_State, index: c_int) -> Option<NonNull<c_void>> {
    // SAFETY: the caller's promise.
    NonNull::new(unsafe { ffi::lua_touserdata(l, index) })
}

/// What a table is known by. Any other value gives something that is no table's address.
#[inline(always)]
pub(crate) unsafe fn address(l: *mut lua_State, index: c_int) -> *const c_void {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_topointer(l, index) }
}

#[inline(always)]
pub(crate) unsafe fn truth(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_toboolean(l, index) != 0 }
}

/// A number or a numeric string.
#[inline(always)]
pub(crate) unsafe fn number(l: *mut lua_State, index: c_int) -> Option<f64> {
    // SAFETY: the caller's promise.
    unsafe { super::convert_number(l, index) }
}

/// A number, with no coercion.
#[inline(always)]
pub(crate) unsafe fn plain_number(l: *mut lua_State, index: c_int) -> Option<f64> {
    // SAFETY: the caller's promise.
    unsafe { (ffi::lua_type(l, index) == ffi::LUA_TNUMBER).then(|| ffi::lua_tonumber(l, index)) }
}

/// What [`integer`] gives for a number, or perhaps none. A string might be rounded on its way.
#[inline(always)]
pub(crate) unsafe fn plain_integer(l: *mut lua_State, index: c_int) -> Option<i64> {
    // SAFETY: the caller's promise.
    unsafe { if ffi::lua_type(l, index) == ffi::LUA_TNUMBER { integer(l, index) } else { None } }
}

/// Whether the frame holds exactly this many values.
#[inline(always)]
pub(crate) unsafe fn holds(l: *mut lua_State, count: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_gettop(l) == count }
}

/// The integer that most numbers convert to.
#[inline(always)]
pub(crate) unsafe fn integer(l: *mut lua_State, index: c_int) -> Option<i64> {
    // SAFETY: the caller's promise.
    unsafe { super::convert_integer(l, index) }
}

/// A string, with no coercion. It lasts while the slot holds it.
#[inline(always)]
pub(crate) unsafe fn string<'a>(l: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    let mut length = 0;
    // SAFETY: the caller's promise. A string is not converted, so nothing is allocated.
    unsafe {
        (ffi::lua_type(l, index) == ffi::LUA_TSTRING)
            .then(|| std::slice::from_raw_parts(ffi::lua_tolstring(l, index, &raw mut length).cast(), length))
    }
}

/// The memory of the running closure's first upvalue, which is a userdata of ours.
#[inline(always)]
pub(crate) unsafe fn upvalue(l: *mut lua_State) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { ffi::lua_touserdata(l, ffi::lua_upvalueindex(1)) }
}

/// A userdata's memory, its size and its metatable's address. A light one's size is 0.
#[inline(always)]
pub(crate) unsafe fn userdata(l: *mut lua_State, index: c_int) -> Option<(NonNull<c_void>, usize, *const c_void)> {
    // SAFETY: the caller's promise.
    unsafe {
        let memory = NonNull::new(ffi::lua_touserdata(l, index))?;
        if ffi::lua_getmetatable(l, index) == 0 {
            return None;
        }
        let metatable = ffi::lua_topointer(l, -1);
        ffi::lua_pop(l, 1);
        Some((memory, ffi::lua_rawlen(l, index), metatable))
    }
}

/// Stores the value at `index` in a table that has one under the name already. It may always decline.
#[inline(always)]
pub(crate) unsafe fn overwrite(_: *mut lua_State, _table: impl FnOnce() -> Reader, _: Name, _index: c_int) -> bool {
    false
}

/// The same for an integer that the table has room for. It neither allocates nor raises.
#[inline(always)]
pub(crate) unsafe fn overwrite_item(_: *mut lua_State, _: Kept, _key: c_int, _index: c_int) -> bool {
    false
}

/// Moves a value other than nil to the same key of another table, if that is as simple. False if nothing was done.
#[inline(always)]
pub(crate) unsafe fn move_item(_from: Kept, _to: Kept, _key: c_int) -> bool {
    false
}

/// Comes before a change to the metatable or the user value of our userdata, which may be awaiting its finalizer.
#[inline(always)]
pub(crate) unsafe fn before_change(_: *mut lua_State, _index: c_int) {}

/// Whether a script or the host has stopped the collector, if that can be told.
#[cfg(feature = "lua51")]
pub(crate) unsafe fn has_stopped_collector(_: *mut lua_State) -> Option<bool> {
    None
}

/// A table that the registry keeps for as long as the state lasts.
#[derive(Clone, Copy)]
pub(crate) struct Kept(c_int);

impl Kept {
    /// Pops the table. May raise.
    pub(crate) unsafe fn new(l: *mut lua_State) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX) })
    }

    /// Pops the table into a key that the registry has. It is kept until that is overwritten. Never raises.
    pub(crate) unsafe fn replacing(l: *mut lua_State, key: c_int) -> Self {
        // SAFETY: the caller has a table on top, and the registry has the key.
        unsafe { ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, key.into()) };
        Self(key)
    }

    /// The registry itself, which is only for [`push_item`].
    pub(crate) unsafe fn registry(_: *mut lua_State) -> Self {
        Self(ffi::LUA_REGISTRYINDEX)
    }
}

/// A key to look up.
pub(crate) trait Key: Copy {
    fn index(self) -> c_int;
}

/// The commonest key: a string that cannot be a number. `direct` finds it fastest.
#[derive(Clone, Copy)]
pub(crate) struct Name(c_int);

/// The value at an index.
#[derive(Clone, Copy)]
pub(crate) struct AnyKey(c_int);

impl AnyKey {
    #[inline(always)]
    pub(crate) fn at(_: *mut lua_State, index: c_int) -> Self {
        Self(index)
    }
}

impl Name {
    /// None if it is not such a string, and perhaps for some that are.
    #[inline(always)]
    pub(crate) unsafe fn at(l: *mut lua_State, index: c_int) -> Option<Self> {
        // SAFETY: the caller's promise.
        super::begins_name(*unsafe { string(l, index) }?.first()?).then_some(Self(index))
    }

    /// The running closure's upvalue, counted from 1, which is a short string.
    #[inline(always)]
    pub(crate) unsafe fn upvalue(_: *mut lua_State, number: u8) -> Self {
        Self(ffi::lua_upvalueindex(number.into()))
    }
}

impl Key for Name {
    fn index(self) -> c_int {
        self.0
    }
}

impl Key for AnyKey {
    fn index(self) -> c_int {
        self.0
    }
}

/// A table that is being read raw. Nothing else may be pushed, and no script may run, until its last use.
///
/// With what it finds it takes at most three slots, which are left for the caller's frame to drop.
pub(crate) struct Reader(*mut lua_State);

/// A value that is not nil. It lasts until the stack is next changed.
#[derive(Clone, Copy)]
pub(crate) struct Found(*mut lua_State);

impl Reader {
    /// The table at `index`.
    #[inline(always)]
    pub(crate) unsafe fn of_table(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_pushvalue(l, index) };
        Self(l)
    }

    /// The metatable of our userdata at `index`.
    #[inline(always)]
    pub(crate) unsafe fn of_metatable(l: *mut lua_State, index: c_int) -> Option<Self> {
        // SAFETY: the caller's promise.
        (unsafe { ffi::lua_getmetatable(l, index) } != 0).then_some(Self(l))
    }

    /// The user value of our userdata at `index`, which is a table.
    #[inline(always)]
    pub(crate) unsafe fn of_user_value(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller's promise.
        unsafe { super::push_user_value(l, index) };
        Self(l)
    }

    #[inline(always)]
    pub(crate) unsafe fn get(&self, key: impl Key) -> Option<Found> {
        // SAFETY: the table is on top.
        unsafe {
            ffi::lua_pushvalue(self.0, key.index());
            if ffi::lua_rawget(self.0, -2) != ffi::LUA_TNIL {
                return Some(Found(self.0));
            }
            ffi::lua_pop(self.0, 1);
        }
        None
    }

    /// `table[shelf][key]`, if `table[shelf]` is a table.
    #[inline(always)]
    pub(crate) unsafe fn get_within(&self, shelf: Name, key: impl Key) -> Option<Found> {
        // SAFETY: the table is on top.
        unsafe {
            ffi::lua_pushvalue(self.0, shelf.0);
            let found = (ffi::lua_rawget(self.0, -2) == ffi::LUA_TTABLE).then(|| self.get(key)).flatten();
            if found.is_none() {
                ffi::lua_pop(self.0, 1);
            }
            found
        }
    }

    /// Looks in the table, and perhaps in some that its `__index` leads to. `index_key` is that string.
    #[inline(always)]
    pub(crate) unsafe fn follow(self, key: impl Key, _index_key: Name) -> Followed {
        // SAFETY: the table is on top.
        unsafe {
            if let Some(found) = self.get(key) {
                Followed::Found(found)
            } else if ffi::lua_getmetatable(self.0, -1) == 0 {
                Followed::Missing
            } else {
                ffi::lua_pop(self.0, 1);
                Followed::Unknown(self)
            }
        }
    }

    /// Goes on to the table that this one has for an integer.
    #[inline(always)]
    pub(crate) unsafe fn table_at(self, l: *mut lua_State, key: c_int) -> Self {
        // SAFETY: the table is on top.
        unsafe {
            super::fetch(l, -1, key);
            ffi::lua_replace(l, -2);
        }
        self
    }

    /// Leaves the table on top.
    #[inline(always)]
    #[expect(clippy::unused_self, reason = "it is there already")]
    pub(crate) unsafe fn push(self, _: *mut lua_State) {}

    /// Goes on to the table's metatable.
    #[inline(always)]
    pub(crate) unsafe fn metatable(self) -> Option<Self> {
        // SAFETY: the table is on top.
        unsafe {
            if ffi::lua_getmetatable(self.0, -1) == 0 {
                return None;
            }
            ffi::lua_replace(self.0, -2);
        }
        Some(self)
    }
}

impl Found {
    /// What a function is known by. Any other value gives something that is no function's address.
    #[inline(always)]
    pub(crate) unsafe fn address(self) -> *const c_void {
        // SAFETY: the value is on top.
        unsafe { ffi::lua_topointer(self.0, -1) }
    }

    /// Lets the reader that found it go on.
    #[inline(always)]
    #[expect(clippy::unused_self, reason = "it is on top")]
    pub(crate) unsafe fn discard(self, l: *mut lua_State) {
        // SAFETY: the value is on top.
        unsafe { ffi::lua_pop(l, 1) };
    }

    /// Leaves it on top.
    #[inline(always)]
    #[expect(clippy::unused_self, reason = "it is there already")]
    pub(crate) unsafe fn push(self, _: *mut lua_State) {}
}
