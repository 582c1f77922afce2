//! Reads the VM's memory, with the interface and the contracts of `portable.rs`.
//!
//! A member lookup takes up to seven C API calls for each class in the chain, and few VMs can tell when a script has
//! changed a class table, so they cannot be cached away. Done here, each is a few loads. Nothing is allocated here, and
//! no write needs a barrier: they are to the top of the stack, and the few that each say why.

mod check;
#[cfg_attr(feature = "lua51", path = "lua51.rs")]
#[cfg_attr(feature = "lua54", path = "lua54.rs")]
#[cfg_attr(feature = "luajit", path = "luajit.rs")]
mod layout;
#[cfg(change_marks)]
mod marks;

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

pub(crate) use self::check::works;
use self::layout::{Str, Table, Value};
use super::Followed;

#[inline(always)]
unsafe fn at(l: *mut lua_State, index: c_int) -> Value {
    // SAFETY: the caller's index is valid.
    unsafe {
        debug_assert!((1..=top(l)).contains(&index));
        layout::base(l).offset(index as isize - 1).read()
    }
}

#[inline(always)]
unsafe fn push(l: *mut lua_State, value: Value) {
    // SAFETY: the caller has room.
    unsafe {
        layout::restore_room(l);
        let slot = *layout::top(l);
        value.store(slot);
        *layout::top(l) = slot.add(1);
    }
}

#[inline(always)]
#[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "a frame's size fits a C int")]
pub(crate) unsafe fn top(l: *mut lua_State) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { count(l) as c_int }
}

#[inline(always)]
pub(crate) unsafe fn count(l: *mut lua_State) -> usize {
    // SAFETY: both point into the thread's stack.
    unsafe { (*layout::top(l)).offset_from_unsigned(layout::base(l)) }
}

#[inline(always)]
pub(crate) unsafe fn truncate(l: *mut lua_State, top: c_int) {
    // SAFETY: lowering the top only forgets values, since we make no to-be-closed slot.
    unsafe {
        let wanted = layout::base(l).wrapping_offset(top as isize);
        if wanted <= *layout::top(l) { *layout::top(l) = wanted } else { ffi::lua_settop(l, top) }
    }
}

#[inline(always)]
pub(crate) unsafe fn kind(l: *mut lua_State, index: c_int) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { at(l, index) }.kind()
}

macro_rules! pushes {
    ($($name:ident($($argument:ident: $ty:ty),*) = $value:expr;)*) => {$(
        #[inline(always)]
        pub(crate) unsafe fn $name(l: *mut lua_State, $($argument: $ty),*) {
            let value = $value;
            // SAFETY: the caller has room.
            unsafe { push(l, value) }
        }
    )*};
}

pushes! {
    push_nil() = Value::NIL;
    push_bool(value: bool) = Value::of_bool(value);
    push_number(value: f64) = Value::of_number(value);
    push_integer(value: i64) = Value::of_integer(value);
    push_address(address: *const c_void) = Value::of_address(address);
}

#[inline(always)]
pub(crate) unsafe fn push_copy(l: *mut lua_State, index: c_int) {
    // SAFETY: the caller's promise.
    unsafe { push(l, at(l, index)) }
}

#[inline(always)]
pub(crate) unsafe fn push_kept(l: *mut lua_State, table: Kept) {
    // SAFETY: the caller has room, and the registry keeps the table.
    unsafe { push(l, Value::of_table(table.0)) }
}

#[inline(always)]
pub(crate) unsafe fn give_metatable(l: *mut lua_State, table: Kept) {
    // SAFETY: the caller's promise. The registry keeps the table, so the collector need not hear of this reference.
    unsafe {
        if layout::Table::needs_no_notice(table.0) {
            (*(*layout::top(l)).sub(1).read().object::<layout::Userdata>().as_ptr()).metatable = table.0.as_ptr();
        } else {
            push_kept(l, table);
            ffi::lua_setmetatable(l, -2);
        }
    }
}

/// The table's raw entry for an integer. Needs room for two values.
#[inline(always)]
unsafe fn item(l: *mut lua_State, table: NonNull<Table>, key: c_int) -> Value {
    #[cold]
    unsafe fn ask(l: *mut lua_State, table: NonNull<Table>, key: c_int) -> Value {
        // SAFETY: the caller's promise. A raw read does not collect.
        unsafe {
            push(l, Value::of_table(table));
            super::fetch(l, -1, key);
            let value = at(l, top(l));
            truncate(l, top(l) - 2);
            value
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        let in_array = Table::item(table, key.cast_unsigned()).map(|item| item.read());
        in_array.map_or_else(|| ask(l, table, key), |item| if item.is_nil() { Value::NIL } else { item })
    }
}

#[inline(always)]
pub(crate) unsafe fn push_item(l: *mut lua_State, table: Kept, key: c_int) {
    // SAFETY: the caller has room, and the registry keeps the table.
    unsafe { push(l, item(l, table.0, key)) }
}

#[inline(always)]
pub(crate) unsafe fn push_item_of(l: *mut lua_State, index: c_int, key: c_int) {
    // SAFETY: the caller has a table there, and room.
    unsafe { push(l, item(l, at(l, index).object(), key)) }
}

#[inline(always)]
pub(crate) unsafe fn has_metatable(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the caller has a table there.
    unsafe { Reader::of_table(l, index).metatable() }.is_some()
}

#[inline]
pub(crate) unsafe fn has_only_items(l: *mut lua_State, index: c_int, length: usize) -> bool {
    // SAFETY: the caller has a table there, and nothing changes it while its parts are looked at.
    let (array, nodes) = unsafe { Table::parts(at(l, index).object()) };
    let (before, items) = array.split_at_checked(layout::FIRST_ITEM).unwrap_or_default();
    let are_nil = |values: &[Value]| values.iter().all(|value| value.is_nil());
    are_nil(before) && items.get(length..).is_some_and(are_nil) && nodes.iter().all(layout::Node::is_empty)
}

#[inline(always)]
pub(crate) unsafe fn memory(l: *mut lua_State, index: c_int) -> Option<NonNull<c_void>> {
    // SAFETY: the caller's promise.
    unsafe { at(l, index).userdata().map(|userdata| layout::Userdata::memory(userdata)) }
}

#[inline(always)]
pub(crate) unsafe fn address(l: *mut lua_State, index: c_int) -> *const c_void {
    // SAFETY: the caller's promise.
    unsafe { at(l, index) }.table().map_or(std::ptr::null(), |table| table.as_ptr().cast())
}

#[inline(always)]
pub(crate) unsafe fn truth(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { at(l, index) }.is_true()
}

#[inline(always)]
pub(crate) unsafe fn number(l: *mut lua_State, index: c_int) -> Option<f64> {
    #[cold]
    unsafe fn convert(l: *mut lua_State, index: c_int) -> Option<f64> {
        // SAFETY: the caller's promise.
        unsafe { super::convert_number(l, index) }
    }
    // SAFETY: the caller's promise.
    unsafe { at(l, index).number().or_else(|| convert(l, index)) }
}

#[inline(always)]
pub(crate) unsafe fn plain_number(l: *mut lua_State, index: c_int) -> Option<f64> {
    // SAFETY: the caller's promise.
    unsafe { at(l, index) }.number()
}

#[inline(always)]
pub(crate) unsafe fn plain_integer(l: *mut lua_State, index: c_int) -> Option<i64> {
    // SAFETY: the caller's promise.
    unsafe { at(l, index) }.integer()
}

#[inline(always)]
pub(crate) unsafe fn holds(l: *mut lua_State, count: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { layout::base(l).wrapping_offset(count as isize) == *layout::top(l) }
}

#[inline(always)]
pub(crate) unsafe fn integer(l: *mut lua_State, index: c_int) -> Option<i64> {
    #[cold]
    unsafe fn convert(l: *mut lua_State, index: c_int) -> Option<i64> {
        // SAFETY: the caller's promise.
        unsafe { super::convert_integer(l, index) }
    }
    // SAFETY: the caller's promise.
    unsafe { at(l, index).integer().or_else(|| convert(l, index)) }
}

#[inline(always)]
pub(crate) unsafe fn string<'a>(l: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    // SAFETY: the slot keeps the string.
    unsafe { at(l, index).string().map(|string| Str::bytes(string)) }
}

#[inline(always)]
pub(crate) unsafe fn upvalue(l: *mut lua_State) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { layout::Userdata::memory(layout::upvalues(l).read().object()).as_ptr() }
}

#[inline(always)]
pub(crate) unsafe fn upvalue_address(l: *mut lua_State) -> *const c_void {
    // SAFETY: the caller's promise.
    unsafe { layout::upvalues(l).add(1).read().object().as_ptr() }
}

#[inline(always)]
pub(crate) unsafe fn userdata(l: *mut lua_State, index: c_int) -> Option<(NonNull<c_void>, usize, *const c_void)> {
    // SAFETY: the slot keeps the userdata.
    unsafe {
        let userdata = at(l, index).userdata()?;
        let (size, metatable) = layout::Userdata::size_and_metatable(userdata)?;
        Some((layout::Userdata::memory(userdata), size, metatable.cast()))
    }
}

/// A table's array, whose pointer is null when it is empty.
#[inline(always)]
unsafe fn array<'a>(start: *const Value, length: u32) -> &'a [Value] {
    // SAFETY: the caller's table has that many values there.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length as usize) } }
}

/// The barrier is only for an object that goes into a table that has been traversed.
#[inline(always)]
unsafe fn needs_no_barrier(table: NonNull<Table>, value: Value) -> bool {
    // SAFETY: the caller's table is alive.
    value.number().is_some() || !value.is_true() || unsafe { (*table.as_ptr()).colour } & layout::BLACK == 0
}

#[inline(always)]
pub(crate) unsafe fn overwrite_item(l: *mut lua_State, table: Kept, key: c_int, index: c_int) -> bool {
    // SAFETY: the caller's promise, and the registry keeps the table.
    unsafe {
        let value = at(l, index);
        let place = Table::item(table.0, key.cast_unsigned()).filter(|_| needs_no_barrier(table.0, value));
        place.map(|place| value.store(place)).is_some()
    }
}

#[inline(always)]
pub(crate) unsafe fn move_item(from: Kept, to: Kept, key: c_int) -> bool {
    // SAFETY: the registry keeps both tables, and each place is in an array.
    unsafe {
        let [Some(from), Some(place)] = [from, to].map(|table| Table::item(table.0, key.cast_unsigned())) else {
            return false;
        };
        let value = from.read();
        let is_simple = !value.is_nil() && needs_no_barrier(to.0, value);
        if is_simple {
            value.store(place);
            Value::NIL.store(from);
        }
        is_simple
    }
}

#[inline(always)]
pub(crate) unsafe fn overwrite(l: *mut lua_State, table: impl FnOnce() -> Reader, name: Name, index: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let (table, value) = (table(), at(l, index));
        let Some(place) = table.get(name).filter(|_| needs_no_barrier(table.0, value)) else { return false };
        value.store(place.0.as_ptr());
        #[cfg(change_marks)]
        table.unmark();
    }
    true
}

#[inline(always)]
pub(crate) unsafe fn before_change(l: *mut lua_State, index: c_int) {
    // SAFETY: the caller has our userdata there.
    unsafe { layout::Userdata::before_change(l, at(l, index).object()) }
}

/// A collector that has been stopped waits for at least this much.
#[cfg(not(feature = "lua54"))]
const NEVER: usize = 1 << 46;

#[cfg(feature = "lua51")]
#[expect(clippy::unnecessary_wraps, reason = "the C API cannot tell")]
pub(crate) unsafe fn has_stopped_collector(l: *mut lua_State) -> Option<bool> {
    // SAFETY: the thread is valid.
    Some(unsafe { *layout::pace(l).0 } >= NEVER)
}

/// Brings the collector's next step nearer, as allocating would.
#[cfg(not(feature = "lua54"))]
pub(crate) unsafe fn count_as_allocated(l: *mut lua_State, bytes: usize) {
    // SAFETY: the collector takes any number there, and `lua_gc` too lowers it.
    unsafe {
        let (next_step_at, _) = layout::pace(l);
        if *next_step_at < NEVER {
            *next_step_at = (*next_step_at).saturating_sub(bytes);
        }
    }
}

/// The size of the full userdata that has this memory.
#[cfg(jit_glue)]
#[inline(always)]
pub(crate) unsafe fn userdata_size(memory: NonNull<c_void>) -> usize {
    // SAFETY: the memory follows the header.
    unsafe { layout::Userdata::size_and_metatable(memory.cast::<layout::Userdata>().sub(1)) }
        .map_or(0, |(size, _)| size)
}

#[derive(Clone, Copy)]
pub(crate) struct Kept(NonNull<Table>);

impl Kept {
    pub(crate) unsafe fn new(l: *mut lua_State) -> Self {
        // SAFETY: the caller has a table on top.
        unsafe {
            let table = at(l, top(l)).object();
            ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX);
            Self(table)
        }
    }

    pub(crate) unsafe fn replacing(l: *mut lua_State, key: c_int) -> Self {
        // SAFETY: the caller has a table on top, and the registry has the key.
        unsafe {
            let table = at(l, top(l)).object();
            ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, key.into());
            Self(table)
        }
    }

    pub(crate) unsafe fn registry(l: *mut lua_State) -> Self {
        // SAFETY: the registry is a table.
        Self(unsafe { NonNull::new_unchecked(ffi::lua_topointer(l, ffi::LUA_REGISTRYINDEX).cast_mut().cast()) })
    }
}

pub(crate) trait Key: Copy {
    unsafe fn look_up(self, reader: &Reader) -> Option<NonNull<Value>>;
}

/// A string that is compared by its address.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Name(NonNull<Str>);

#[derive(Clone, Copy)]
pub(crate) struct AnyKey(*mut lua_State, c_int);

impl AnyKey {
    #[inline(always)]
    pub(crate) fn at(l: *mut lua_State, index: c_int) -> Self {
        Self(l, index)
    }
}

impl Name {
    #[inline(always)]
    pub(crate) unsafe fn at(l: *mut lua_State, index: c_int) -> Option<Self> {
        // SAFETY: the caller's promise. A string ends in a NUL even when it is empty.
        unsafe { at(l, index).interned().filter(|name| super::begins_name(name.add(1).cast().read())).map(Self) }
    }

    #[inline(always)]
    pub(crate) unsafe fn upvalue(l: *mut lua_State, number: u8) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { layout::upvalues(l).add(usize::from(number) - 1).read().object() })
    }
}

impl Key for Name {
    #[inline(always)]
    unsafe fn look_up(self, reader: &Reader) -> Option<NonNull<Value>> {
        // SAFETY: nothing has collected since the table was reached.
        unsafe { Table::get(reader.0, self.0) }
    }
}

impl Key for AnyKey {
    /// The value is left just above the top, where it stays until the next push.
    unsafe fn look_up(self, reader: &Reader) -> Option<NonNull<Value>> {
        // SAFETY: the caller has room, and a raw read does not collect.
        unsafe {
            let Self(l, index) = self;
            push(l, Value::of_table(reader.0));
            push_copy(l, index);
            ffi::lua_rawget(l, -2);
            let top = layout::top(l);
            *top = (*top).sub(2);
            NonNull::new((*top).add(1))
        }
    }
}

#[cfg_attr(change_marks, derive(Clone, Copy, PartialEq))]
pub(crate) struct Reader(NonNull<Table>);

#[derive(Clone, Copy)]
pub(crate) struct Found(NonNull<Value>);

impl Reader {
    #[inline(always)]
    pub(crate) unsafe fn of_table(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller has a table there.
        Self(unsafe { at(l, index).object() })
    }

    #[inline(always)]
    pub(crate) unsafe fn of_metatable(l: *mut lua_State, index: c_int) -> Option<Self> {
        // SAFETY: the caller has our userdata there, which has the layout that ours have.
        let (_, metatable) = unsafe { layout::Userdata::size_and_metatable(at(l, index).object()).unwrap_unchecked() };
        NonNull::new(metatable).map(Self)
    }

    #[inline(always)]
    pub(crate) unsafe fn of_user_value(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller has our userdata there, whose user value is a table.
        Self(unsafe { layout::Userdata::user_table(at(l, index).object()) })
    }

    #[inline(always)]
    pub(crate) unsafe fn get(&self, key: impl Key) -> Option<Found> {
        // SAFETY: the caller's promise.
        unsafe {
            let value = key.look_up(self)?;
            if value.read().is_nil() { None } else { Some(Found(value)) }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn get_within(&self, shelf: Name, key: impl Key) -> Option<Found> {
        // SAFETY: the caller's promise.
        unsafe { self.table_under(shelf)?.get(key) }
    }

    #[inline(always)]
    pub(crate) unsafe fn table_under(&self, name: Name) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { name.look_up(self)?.read() }.table().map(Self)
    }

    #[inline(always)]
    pub(crate) unsafe fn follow(mut self, key: impl Key, index_key: Name) -> Followed {
        /// A longer chain is left to Lua, which knows what to say of a circular one.
        const LINKS: usize = 16;
        // SAFETY: the caller's promise.
        unsafe {
            for _ in 0..LINKS {
                if let Some(found) = self.get(key) {
                    return Followed::Found(found);
                }
                let Some(next) = Self(self.0).metatable().and_then(|metatable| metatable.get(index_key)) else {
                    return Followed::Missing;
                };
                let Some(table) = next.0.read().table() else { break };
                self = Self(table);
            }
        }
        Followed::Unknown(self)
    }

    #[inline(always)]
    pub(crate) unsafe fn table_at(self, l: *mut lua_State, key: c_int) -> Self {
        // SAFETY: the caller has room, and knows that a table is there.
        Self(unsafe { item(l, self.0, key).object() })
    }

    #[inline(always)]
    pub(crate) unsafe fn push(self, l: *mut lua_State) {
        // SAFETY: the caller has room.
        unsafe { push(l, Value::of_table(self.0)) }
    }

    #[inline(always)]
    pub(crate) unsafe fn metatable(self) -> Option<Self> {
        // SAFETY: as in `get`.
        NonNull::new(unsafe { self.0.as_ref() }.metatable).map(Self)
    }
}

impl Found {
    #[inline(always)]
    #[expect(clippy::unused_self, reason = "finding it has pushed nothing")]
    pub(crate) unsafe fn discard(self, _: *mut lua_State) {}

    #[inline(always)]
    pub(crate) unsafe fn address(self) -> *const c_void {
        // SAFETY: the value still lasts.
        unsafe { self.0.read() }.c_closure().map_or(std::ptr::null(), |closure| closure.as_ptr().cast_const())
    }

    #[inline(always)]
    pub(crate) unsafe fn push(self, l: *mut lua_State) {
        // SAFETY: the caller has room.
        unsafe { push(l, self.0.read()) }
    }
}
