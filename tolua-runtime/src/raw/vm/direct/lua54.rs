//! The layout of Lua 5.4's objects, as far as it is read. Each function needs a pointer to a live one.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::lua_State;

use crate::raw::rarely;

/// A tag is the type in four bits, the variant in two, and a bit for a collectable value.
const FALSE: u8 = 0x01;
const TRUE: u8 = 0x11;
const LIGHT_USERDATA: u8 = 0x02;
const INTEGER: u8 = 0x03;
const FLOAT: u8 = 0x13;
const SHORT_STRING: u8 = 0x44;
const LONG_STRING: u8 = 0x54;
const VARIANT: u8 = SHORT_STRING ^ LONG_STRING;
const TABLE: u8 = 0x45;
const C_CLOSURE: u8 = 0x66;
const USERDATA: u8 = 0x47;

#[derive(Clone, Copy)]
#[repr(C)]
union Payload {
    object: *mut c_void,
    integer: i64,
    float: f64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Value {
    payload: Payload,
    tag: u8,
}

#[repr(C)]
struct Thread {
    _header: [usize; 2],
    top: *mut Value,
    _global: usize,
    /// The running call's record, which begins with its function's slot.
    call: *const *mut Value,
}

#[repr(C)]
pub(super) struct Str {
    _header: [u8; 11],
    /// 255 in a long string.
    short_length: u8,
    hash: u32,
    long_length: usize,
}

#[repr(C)]
pub(super) struct Table {
    _header: [u8; 9],
    pub(super) colour: u8,
    absent_events: u8,
    log_nodes: u8,
    /// The array may be longer.
    array_size: u32,
    array: *mut Value,
    nodes: *const Node,
    _last_free: usize,
    pub(super) metatable: *mut Table,
}

/// It begins as a `Value` does, and keeps the rest in that one's padding.
#[repr(C)]
pub(super) struct Node {
    _payload: Payload,
    tag: u8,
    key_tag: u8,
    next: i32,
    key: Payload,
}

/// With one user value, as all of ours have.
#[repr(C)]
pub(super) struct Userdata {
    _header: [u8; 10],
    user_values: u16,
    size: usize,
    pub(super) metatable: *mut Table,
    _gray_list: usize,
    user_value: Value,
}

pub(super) const BLACK: u8 = 1 << 5;
/// Where in a table's array the key 1 is.
pub(super) const FIRST_ITEM: usize = 0;
const CLOSURE_UPVALUES: usize = 32;

#[inline(always)]
pub(super) unsafe fn top(l: *mut lua_State) -> *mut *mut Value {
    // SAFETY: the caller's promise, here and below.
    unsafe { &raw mut (*l.cast::<Thread>()).top }
}

#[inline(always)]
pub(super) unsafe fn base(l: *mut lua_State) -> *mut Value {
    // SAFETY: the arguments follow the function.
    unsafe { (*(*l.cast::<Thread>()).call).add(1) }
}

/// The running function must be a C closure.
#[inline(always)]
pub(super) unsafe fn upvalues(l: *mut lua_State) -> *const Value {
    // SAFETY: the caller's promise.
    unsafe { base(l).sub(1).read().object::<Value>().byte_add(CLOSURE_UPVALUES).as_ptr() }
}

/// The collector never takes back room that a frame was given.
#[inline(always)]
pub(super) unsafe fn restore_room(_: *mut lua_State) {}

impl Value {
    pub(super) const NIL: Self = Self { payload: Payload { integer: 0 }, tag: 0 };

    #[inline(always)]
    pub(super) fn of_bool(value: bool) -> Self {
        Self { tag: if value { TRUE } else { FALSE }, ..Self::NIL }
    }

    #[inline(always)]
    pub(super) fn of_number(float: f64) -> Self {
        Self { payload: Payload { float }, tag: FLOAT }
    }

    #[inline(always)]
    pub(super) fn of_integer(integer: i64) -> Self {
        Self { payload: Payload { integer }, tag: INTEGER }
    }

    #[inline(always)]
    pub(super) fn of_table(table: NonNull<Table>) -> Self {
        Self { payload: Payload { object: table.as_ptr().cast() }, tag: TABLE }
    }

    pub(super) fn of_address(address: *const c_void) -> Self {
        Self { payload: Payload { object: address.cast_mut() }, tag: LIGHT_USERDATA }
    }

    /// Field by field, as Lua does. A wider copy would have to wait for the stores that made the value.
    #[inline(always)]
    pub(super) unsafe fn store(self, slot: *mut Self) {
        // SAFETY: the caller has a slot there.
        unsafe { ((*slot).payload, (*slot).tag) = (self.payload, self.tag) };
    }

    #[inline(always)]
    pub(super) fn kind(self) -> c_int {
        (self.tag & 0x0F).into()
    }

    #[inline(always)]
    pub(super) fn is_nil(self) -> bool {
        self.kind() == 0
    }

    #[inline(always)]
    pub(super) fn is_true(self) -> bool {
        !self.is_nil() && self.tag != FALSE
    }

    #[inline(always)]
    #[expect(clippy::cast_precision_loss, reason = "Lua converts in the same way")]
    pub(super) fn number(self) -> Option<f64> {
        // SAFETY: the tag says what the payload is.
        if self.tag == FLOAT { Some(unsafe { self.payload.float }) } else { self.integer().map(|it| it as f64) }
    }

    #[inline(always)]
    pub(super) fn integer(self) -> Option<i64> {
        // SAFETY: the tag says what the payload is.
        if self.tag == INTEGER { Some(unsafe { self.payload.integer }) } else { None }
    }

    /// The value must be a collectable `T`, or the address of one.
    #[inline(always)]
    pub(super) unsafe fn object<T>(self) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { NonNull::new_unchecked(self.payload.object).cast() }
    }

    #[inline(always)]
    fn tagged<T>(self, tag: u8) -> Option<NonNull<T>> {
        // SAFETY: only collectable tags are asked for.
        (self.tag == tag).then(|| unsafe { self.object() })
    }

    #[inline(always)]
    pub(super) fn interned(self) -> Option<NonNull<Str>> {
        self.tagged(SHORT_STRING)
    }

    #[inline(always)]
    pub(super) fn string(self) -> Option<NonNull<Str>> {
        // SAFETY: the tag says what the payload is.
        (self.tag | VARIANT == LONG_STRING).then(|| unsafe { self.object() })
    }

    #[inline(always)]
    pub(super) fn table(self) -> Option<NonNull<Table>> {
        self.tagged(TABLE)
    }

    #[inline(always)]
    pub(super) fn userdata(self) -> Option<NonNull<Userdata>> {
        self.tagged(USERDATA)
    }

    #[inline(always)]
    pub(super) fn c_closure(self) -> Option<NonNull<c_void>> {
        self.tagged(C_CLOSURE)
    }
}

impl Str {
    #[inline(always)]
    pub(super) unsafe fn bytes<'a>(this: NonNull<Self>) -> &'a [u8] {
        // SAFETY: the bytes follow the header.
        unsafe {
            let short = (*this.as_ptr()).short_length;
            let length = if short == u8::MAX { (*this.as_ptr()).long_length } else { short.into() };
            std::slice::from_raw_parts(this.add(1).cast().as_ptr(), length)
        }
    }
}

impl Table {
    /// Whether a userdata can have this metatable unknown to the collector: Lua has noted that it has no `__gc`.
    #[inline(always)]
    pub(super) unsafe fn needs_no_notice(this: NonNull<Self>) -> bool {
        const NO_FINALIZER: u8 = 1 << 2;
        // SAFETY: the caller's promise.
        unsafe { (*this.as_ptr()).absent_events & NO_FINALIZER != 0 }
    }

    /// The array and the hash part. They last until the table is next changed.
    #[inline(always)]
    pub(super) unsafe fn parts<'a>(this: NonNull<Self>) -> (&'a [Value], &'a [Node]) {
        const SIZE_IS_A_HINT: u8 = 1 << 7;
        // SAFETY: these are the sizes that the VM allocated, and there is always at least one node.
        unsafe {
            let table = this.as_ref();
            let is_hint = table.absent_events & SIZE_IS_A_HINT != 0 && table.array_size != 0;
            let size = if is_hint { table.array_size.next_power_of_two() } else { table.array_size };
            (super::array(table.array, size), std::slice::from_raw_parts(table.nodes, 1 << table.log_nodes))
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
            let mask = (1 << (*this.as_ptr()).log_nodes) - 1;
            let mut node = (*this.as_ptr()).nodes.add(((*key.as_ptr()).hash & mask) as usize);
            while (*node).key_tag != SHORT_STRING || (*node).key.object != key.as_ptr().cast() {
                if (*node).next == 0 {
                    return None;
                }
                rarely();
                node = node.offset((*node).next as isize);
            }
            Some(NonNull::new_unchecked(node.cast_mut().cast()))
        }
    }
}

impl Node {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        Value { tag: self.tag, ..Value::NIL }.is_nil()
    }
}

impl Userdata {
    #[inline(always)]
    pub(super) unsafe fn before_change(_: *mut lua_State, _: NonNull<Self>) {}

    /// None for one that has another number of user values, and so cannot be ours.
    #[inline(always)]
    pub(super) unsafe fn size_and_metatable(this: NonNull<Self>) -> Option<(usize, *mut Table)> {
        let this = this.as_ptr();
        // SAFETY: every userdata has these fields.
        unsafe { ((*this).user_values == 1).then(|| ((*this).size, (*this).metatable)) }
    }

    #[inline(always)]
    pub(super) unsafe fn memory(this: NonNull<Self>) -> NonNull<c_void> {
        // SAFETY: it has one user value, and its memory follows that.
        unsafe { this.add(1).cast() }
    }

    #[inline(always)]
    pub(super) unsafe fn user_table(this: NonNull<Self>) -> NonNull<Table> {
        // SAFETY: the caller knows that the user value is a table.
        unsafe { (*this.as_ptr()).user_value.object() }
    }
}
