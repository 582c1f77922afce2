//! Reads the VM's memory, with the interface and the contracts of `portable.rs`.
//!
//! A member lookup takes up to seven C API calls for each class in the chain, and nothing tells us when a script has
//! changed a class table, so they cannot be cached away. Done here, each is a few loads. The only writes are to the
//! top of the stack, which needs no barrier.

mod check;
#[cfg_attr(feature = "lua51", path = "lua51.rs")]
#[cfg_attr(feature = "lua54", path = "lua54.rs")]
#[cfg_attr(feature = "luajit", path = "luajit.rs")]
mod layout;

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

pub(crate) use self::check::works;
use self::layout::{Str, Table, Value};

/// The value at `index`, or none above the top.
#[inline(always)]
unsafe fn at(l: *mut lua_State, index: c_int) -> Option<Value> {
    // SAFETY: the slots from the frame's base to the top hold values.
    unsafe {
        let slot = layout::base(l).wrapping_offset(index as isize - 1);
        (slot < *layout::top(l)).then(|| slot.read())
    }
}

#[inline(always)]
unsafe fn push(l: *mut lua_State, value: Value) {
    // SAFETY: the caller has room.
    unsafe {
        layout::restore_room(l);
        let top = layout::top(l);
        (*top).write(value);
        *top = (*top).add(1);
    }
}

#[inline(always)]
#[expect(clippy::cast_possible_truncation, reason = "a frame's size fits a C int")]
pub(crate) unsafe fn top(l: *mut lua_State) -> c_int {
    // SAFETY: both point into the thread's stack.
    unsafe { (*layout::top(l)).offset_from(layout::base(l)) as c_int }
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
    unsafe { at(l, index) }.map_or(ffi::LUA_TNONE, Value::kind)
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
}

#[inline(always)]
pub(crate) unsafe fn push_copy(l: *mut lua_State, index: c_int) {
    // SAFETY: the caller's promise.
    unsafe { push(l, at(l, index).unwrap_or(Value::NIL)) }
}

#[inline(always)]
pub(crate) unsafe fn address(l: *mut lua_State, index: c_int) -> *const c_void {
    // SAFETY: the caller's promise.
    unsafe { at(l, index) }.and_then(Value::table).map_or(std::ptr::null(), |table| table.as_ptr().cast())
}

#[inline(always)]
pub(crate) unsafe fn truth(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { at(l, index) }.is_some_and(Value::is_true)
}

#[inline(always)]
pub(crate) unsafe fn number(l: *mut lua_State, index: c_int) -> Option<f64> {
    #[cold]
    unsafe fn convert(l: *mut lua_State, index: c_int) -> Option<f64> {
        // SAFETY: the caller's promise.
        unsafe { super::convert_number(l, index) }
    }
    // SAFETY: the caller's promise.
    unsafe { at(l, index).and_then(Value::number).or_else(|| convert(l, index)) }
}

#[inline(always)]
pub(crate) unsafe fn integer(l: *mut lua_State, index: c_int) -> Option<i64> {
    #[cold]
    unsafe fn convert(l: *mut lua_State, index: c_int) -> Option<i64> {
        // SAFETY: the caller's promise.
        unsafe { super::convert_integer(l, index) }
    }
    // SAFETY: the caller's promise.
    unsafe { at(l, index).and_then(Value::integer).or_else(|| convert(l, index)) }
}

#[inline(always)]
pub(crate) unsafe fn string<'a>(l: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    // SAFETY: the slot keeps the string.
    unsafe { at(l, index)?.string().map(|string| Str::bytes(string)) }
}

#[inline(always)]
pub(crate) unsafe fn upvalue(l: *mut lua_State) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { layout::Userdata::memory(layout::upvalues(l).read().object()).as_ptr() }
}

#[inline(always)]
pub(crate) unsafe fn userdata(l: *mut lua_State, index: c_int) -> Option<(NonNull<c_void>, usize, *const c_void)> {
    // SAFETY: the slot keeps the userdata.
    unsafe {
        let userdata = at(l, index)?.userdata()?;
        let (size, metatable) = layout::Userdata::size_and_metatable(userdata)?;
        Some((layout::Userdata::memory(userdata), size, metatable.cast()))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Key {
    /// A string that is compared by its address. Any other key is looked up through the C API, from its index.
    interned: Option<NonNull<Str>>,
    index: c_int,
}

impl Key {
    #[inline(always)]
    pub(crate) unsafe fn at(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller's promise.
        Self { interned: unsafe { at(l, index) }.and_then(Value::interned), index }
    }

    #[inline(always)]
    pub(crate) unsafe fn upvalue(l: *mut lua_State, number: u8) -> Self {
        // SAFETY: the caller's promise.
        Self { interned: Some(unsafe { layout::upvalues(l).add(usize::from(number) - 1).read().object() }), index: 0 }
    }
}

pub(crate) struct Reader {
    l: *mut lua_State,
    table: NonNull<Table>,
}

#[derive(Clone, Copy)]
pub(crate) struct Found(Value);

#[cold]
unsafe fn get_any(l: *mut lua_State, table: NonNull<Table>, key: c_int) -> Value {
    // SAFETY: the caller has room. Nothing here collects, so the value stays where it was found.
    unsafe {
        push(l, Value::of_table(table));
        push_copy(l, key);
        ffi::lua_rawget(l, -2);
        let top = layout::top(l);
        *top = (*top).sub(2);
        (*top).add(1).read()
    }
}

impl Reader {
    #[inline(always)]
    pub(crate) unsafe fn of_table(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller has a table there.
        Self { l, table: unsafe { at(l, index).unwrap_unchecked().object() } }
    }

    #[inline(always)]
    pub(crate) unsafe fn of_metatable(l: *mut lua_State, index: c_int) -> Option<Self> {
        // SAFETY: the caller has our userdata there.
        let (_, metatable) = unsafe { layout::Userdata::size_and_metatable(at(l, index).unwrap_unchecked().object()) }?;
        NonNull::new(metatable).map(|table| Self { l, table })
    }

    #[inline(always)]
    pub(crate) unsafe fn of_user_value(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller has our userdata there, whose user value is a table.
        Self { l, table: unsafe { layout::Userdata::user_table(at(l, index).unwrap_unchecked().object()) } }
    }

    #[inline(always)]
    pub(crate) unsafe fn get(&self, key: Key) -> Option<Found> {
        // SAFETY: nothing has collected since the table was reached.
        let value = unsafe {
            key.interned.map_or_else(|| Some(get_any(self.l, self.table, key.index)), |key| Table::get(self.table, key))
        };
        value.filter(|value| !value.is_nil()).map(Found)
    }

    #[inline(always)]
    pub(crate) unsafe fn get_within(&self, shelf: Key, key: Key) -> Option<Found> {
        // SAFETY: as in `get`.
        unsafe { Self { l: self.l, table: self.get(shelf)?.0.table()? }.get(key) }
    }

    #[inline(always)]
    pub(crate) unsafe fn metatable(self) -> Option<Self> {
        // SAFETY: as in `get`.
        NonNull::new(unsafe { self.table.as_ref() }.metatable).map(|table| Self { table, ..self })
    }
}

impl Found {
    #[inline(always)]
    pub(crate) unsafe fn address(self) -> *const c_void {
        self.0.c_closure().map_or(std::ptr::null(), |closure| closure.as_ptr().cast_const())
    }

    #[inline(always)]
    pub(crate) unsafe fn push(self, l: *mut lua_State) {
        // SAFETY: the caller has room.
        unsafe { push(l, self.0) }
    }
}
