//! The layout of Lua 5.1's objects, as far as it is read. Each function needs a pointer to a live one.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use crate::raw::{rarely, vm};

#[derive(Clone, Copy)]
#[repr(C)]
union Payload {
    object: *mut c_void,
    number: f64,
    boolean: c_int,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Value {
    payload: Payload,
    tag: c_int,
}

#[repr(C)]
struct Thread {
    _header: [usize; 2],
    top: *mut Value,
    base: *mut Value,
    global: *mut Global,
}

#[repr(C)]
struct Global {
    _strings_and_lists: [usize; 14],
    next_step_at: usize,
    allocated: usize,
}

#[repr(C)]
pub(super) struct Str {
    _header: [u8; 12],
    hash: u32,
    length: usize,
}

#[repr(C)]
pub(super) struct Table {
    _header: [u8; 9],
    pub(super) colour: u8,
    pub(super) absent_events: u8,
    log_nodes: u8,
    pub(super) metatable: *mut Table,
    array: *mut Value,
    nodes: *const Node,
    _last_free_and_gray_list: [usize; 2],
    array_size: u32,
}

#[repr(C)]
pub(super) struct Node {
    value: Value,
    key: Value,
    next: *const Node,
}

#[repr(C)]
pub(super) struct Userdata {
    _header: [usize; 2],
    pub(super) metatable: *mut Table,
    environment: NonNull<Table>,
    size: usize,
}

pub(super) const BLACK: u8 = 1 << 2;
/// Where in a table's array the key 1 is.
pub(super) const FIRST_ITEM: usize = 0;
const CLOSURE_UPVALUES: usize = 40;

#[inline(always)]
pub(super) unsafe fn top(l: *mut lua_State) -> *mut *mut Value {
    // SAFETY: the caller's promise.
    unsafe { &raw mut (*l.cast::<Thread>()).top }
}

#[inline(always)]
pub(super) unsafe fn base(l: *mut lua_State) -> *mut Value {
    // SAFETY: the caller's promise.
    unsafe { (*l.cast::<Thread>()).base }
}

/// The running function must be a C closure.
#[inline(always)]
pub(super) unsafe fn upvalues(l: *mut lua_State) -> *const Value {
    // SAFETY: a C function sits just below its arguments.
    unsafe { base(l).sub(1).read().object::<Value>().byte_add(CLOSURE_UPVALUES).as_ptr() }
}

pub(super) unsafe fn pace(l: *mut lua_State) -> (*mut usize, usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let global = (*l.cast::<Thread>()).global;
        (&raw mut (*global).next_step_at, (*global).allocated)
    }
}

/// The collector never takes back room that a frame was given.
#[inline(always)]
pub(super) unsafe fn restore_room(_: *mut lua_State) {}

impl Value {
    pub(super) const NIL: Self = Self { payload: Payload { number: 0.0 }, tag: ffi::LUA_TNIL };

    #[inline(always)]
    pub(super) fn of_bool(value: bool) -> Self {
        Self { payload: Payload { boolean: value.into() }, tag: ffi::LUA_TBOOLEAN }
    }

    #[inline(always)]
    pub(super) fn of_number(number: f64) -> Self {
        Self { payload: Payload { number }, tag: ffi::LUA_TNUMBER }
    }

    #[inline(always)]
    #[expect(clippy::cast_precision_loss, reason = "Lua converts in the same way")]
    pub(super) fn of_integer(integer: i64) -> Self {
        Self::of_number(integer as f64)
    }

    #[inline(always)]
    pub(super) fn of_table(table: NonNull<Table>) -> Self {
        Self { payload: Payload { object: table.as_ptr().cast() }, tag: ffi::LUA_TTABLE }
    }

    pub(super) fn of_address(address: *const c_void) -> Self {
        Self { payload: Payload { object: address.cast_mut() }, tag: ffi::LUA_TLIGHTUSERDATA }
    }

    /// Field by field, as Lua does. A wider copy would have to wait for the stores that made the value.
    #[inline(always)]
    pub(super) unsafe fn store(self, slot: *mut Self) {
        // SAFETY: the caller has a slot there.
        unsafe { ((*slot).payload, (*slot).tag) = (self.payload, self.tag) };
    }

    #[inline(always)]
    pub(super) fn kind(self) -> c_int {
        self.tag
    }

    #[inline(always)]
    pub(super) fn is_nil(self) -> bool {
        self.tag == ffi::LUA_TNIL
    }

    #[inline(always)]
    pub(super) fn is_true(self) -> bool {
        // SAFETY: the tag says what the payload is.
        !self.is_nil() && (self.tag != ffi::LUA_TBOOLEAN || unsafe { self.payload.boolean } != 0)
    }

    #[inline(always)]
    pub(super) fn number(self) -> Option<f64> {
        // SAFETY: the tag says what the payload is.
        if self.tag == ffi::LUA_TNUMBER { Some(unsafe { self.payload.number }) } else { None }
    }

    #[inline(always)]
    pub(super) fn integer(self) -> Option<i64> {
        self.number().and_then(vm::truncate_unrounded)
    }

    /// The value must be a collectable `T`, or the address of one.
    #[inline(always)]
    pub(super) unsafe fn object<T>(self) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { NonNull::new_unchecked(self.payload.object).cast() }
    }

    #[inline(always)]
    fn tagged<T>(self, tag: c_int) -> Option<NonNull<T>> {
        // SAFETY: only collectable tags are asked for.
        (self.tag == tag).then(|| unsafe { self.object() })
    }

    #[inline(always)]
    pub(super) fn interned(self) -> Option<NonNull<Str>> {
        self.string()
    }

    #[inline(always)]
    pub(super) fn string(self) -> Option<NonNull<Str>> {
        self.tagged(ffi::LUA_TSTRING)
    }

    #[inline(always)]
    pub(super) fn table(self) -> Option<NonNull<Table>> {
        self.tagged(ffi::LUA_TTABLE)
    }

    #[inline(always)]
    pub(super) fn userdata(self) -> Option<NonNull<Userdata>> {
        self.tagged(ffi::LUA_TUSERDATA)
    }

    /// Or any other function.
    #[inline(always)]
    pub(super) fn c_closure(self) -> Option<NonNull<c_void>> {
        self.tagged(ffi::LUA_TFUNCTION)
    }
}

impl Str {
    #[inline(always)]
    pub(super) unsafe fn bytes<'a>(this: NonNull<Self>) -> &'a [u8] {
        // SAFETY: the bytes follow the header.
        unsafe { std::slice::from_raw_parts(this.add(1).cast().as_ptr(), (*this.as_ptr()).length) }
    }
}

impl Table {
    /// Whether a userdata can have this metatable unknown to the collector, which here looks for `__gc` by itself.
    #[inline(always)]
    pub(super) unsafe fn needs_no_notice(_: NonNull<Self>) -> bool {
        true
    }

    /// The array and the hash part. They last until the table is next changed.
    #[inline(always)]
    pub(super) unsafe fn parts<'a>(this: NonNull<Self>) -> (&'a [Value], &'a [Node]) {
        // SAFETY: these are the sizes that the VM allocated, and there is always at least one node.
        unsafe {
            let table = this.as_ref();
            (super::array(table.array, table.array_size), std::slice::from_raw_parts(table.nodes, 1 << table.log_nodes))
        }
    }

    /// The place for this key, if it belongs in the array.
    #[inline(always)]
    pub(super) unsafe fn item(this: NonNull<Self>, key: u32) -> Option<*mut Value> {
        let (this, place) = (this.as_ptr(), key.wrapping_sub(1));
        // SAFETY: the array is at least that long.
        unsafe { (place < (*this).array_size).then(|| (*this).array.add(place as usize)) }
    }

    #[inline(always)]
    pub(super) unsafe fn get(this: NonNull<Self>, key: NonNull<Str>) -> Option<NonNull<Value>> {
        // SAFETY: there is always at least one node, and `next` stays among them.
        unsafe {
            let mask = !(u32::MAX << (*this.as_ptr()).log_nodes);
            let mut node = (*this.as_ptr()).nodes.add(((*key.as_ptr()).hash & mask) as usize);
            while (*node).key.string() != Some(key) {
                node = (*node).next;
                if node.is_null() {
                    return None;
                }
                rarely();
            }
            Some(NonNull::new_unchecked(node.cast_mut().cast()))
        }
    }
}

impl Node {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.value.is_nil()
    }
}

impl Userdata {
    #[inline(always)]
    pub(super) unsafe fn before_change(_: *mut lua_State, _: NonNull<Self>) {}

    #[inline(always)]
    #[expect(clippy::unnecessary_wraps, reason = "another layout can tell that it is not ours")]
    pub(super) unsafe fn size_and_metatable(this: NonNull<Self>) -> Option<(usize, *mut Table)> {
        // SAFETY: the caller's promise.
        unsafe { Some(((*this.as_ptr()).size, (*this.as_ptr()).metatable)) }
    }

    #[inline(always)]
    pub(super) unsafe fn memory(this: NonNull<Self>) -> NonNull<c_void> {
        // SAFETY: its memory follows the header.
        unsafe { this.add(1).cast() }
    }

    #[inline(always)]
    pub(super) unsafe fn user_table(this: NonNull<Self>) -> NonNull<Table> {
        // SAFETY: the caller's promise.
        unsafe { (*this.as_ptr()).environment }
    }
}
