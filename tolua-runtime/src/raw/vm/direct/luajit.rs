//! The layout of `LuaJIT` 2.1's objects on x86-64, as far as it is read. Each function needs a pointer to a live one.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};

use mlua::ffi::{self, lua_State};

use crate::raw::{rarely, vm};

/// A value is a float, or a NaN whose top 17 bits are the complement of one of these and whose rest is an address.
const NIL: u64 = 0;
const FALSE: u64 = 1;
const TRUE: u64 = 2;
const STRING: u64 = 4;
const FUNCTION: u64 = 8;
const TABLE: u64 = 11;
const USERDATA: u64 = 12;
/// Used only by a build with an integer subtype, whose integers are then left to the C API.
const INTEGER: u64 = 13;
const TAG_SHIFT: u32 = 47;

/// The C API's type for each tag.
const KINDS: [u8; 14] = [0, 1, 1, 2, 4, 0, 8, 9, 6, 0, 10, 5, 7, 3];

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(crate) struct Value(u64);

#[repr(C)]
struct Thread {
    _header: [usize; 2],
    global: *mut Global,
    _gray_list: usize,
    base: *mut Value,
    top: *mut Value,
    end: *mut Value,
}

#[repr(C)]
struct Global {
    _allocator: [usize; 2],
    allocated: usize,
    next_step_at: usize,
    current_white: u8,
    collector_phase: u8,
}

#[repr(C)]
pub(super) struct Str {
    _header: [u8; 12],
    id: u32,
    _hash: u32,
    length: u32,
}

#[repr(C)]
pub(super) struct Table {
    _next: usize,
    pub(super) colour: u8,
    array: *mut Value,
    _gray_list: usize,
    pub(super) metatable: *mut Table,
    nodes: *const Node,
    array_size: u32,
    node_mask: u32,
}

#[repr(C)]
pub(super) struct Node {
    value: Value,
    key: Value,
    next: *const Node,
}

#[repr(C)]
pub(super) struct Userdata {
    _next: usize,
    colour: u8,
    environment: NonNull<Table>,
    size: u32,
    pub(super) metatable: *mut Table,
    _padding: usize,
}

pub(super) const BLACK: u8 = 1 << 2;
/// Where in a table's array the key 1 is.
pub(super) const FIRST_ITEM: usize = 1;
const CLOSURE_UPVALUES: usize = 48;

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
    // SAFETY: the function and its frame link sit just below the arguments.
    unsafe { base(l).sub(2).read().object::<Value>().byte_add(CLOSURE_UPVALUES).as_ptr() }
}

pub(super) unsafe fn pace(l: *mut lua_State) -> (*mut usize, usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let global = (*l.cast::<Thread>()).global;
        (&raw mut (*global).next_step_at, (*global).allocated)
    }
}

/// The collector may shrink a stack below the room that was reserved, and the C API grows it again at each push.
#[inline(always)]
pub(super) unsafe fn restore_room(l: *mut lua_State) {
    #[cold]
    unsafe fn grow(l: *mut lua_State) {
        // SAFETY: a stack always has a few slots past its end.
        unsafe {
            ffi::lua_pushnil(l);
            ffi::lua_pop(l, 1);
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        if (*top(l)).wrapping_add(1) >= (*l.cast::<Thread>()).end {
            grow(l);
        }
    }
}

impl Value {
    pub(super) const NIL: Self = Self(!(NIL << TAG_SHIFT));

    #[inline(always)]
    pub(super) fn of_bool(value: bool) -> Self {
        Self(!(if value { TRUE } else { FALSE } << TAG_SHIFT))
    }

    /// Any other NaN could be mistaken for a tagged value.
    #[inline(always)]
    pub(super) fn of_number(number: f64) -> Self {
        Self(if number.is_nan() { 0xFFF8 << 48 } else { number.to_bits() })
    }

    #[inline(always)]
    #[expect(clippy::cast_precision_loss, reason = "Lua converts in the same way")]
    pub(super) fn of_integer(integer: i64) -> Self {
        Self((integer as f64).to_bits())
    }

    #[inline(always)]
    fn of_object<T>(object: NonNull<T>, tag: u64) -> Self {
        Self(!tag << TAG_SHIFT | object.as_ptr().expose_provenance() as u64)
    }

    #[inline(always)]
    pub(super) fn of_table(table: NonNull<Table>) -> Self {
        Self::of_object(table, TABLE)
    }

    /// A tiny float with the address's bits. A light userdata's would have to be looked up in a table.
    pub(super) fn of_address(address: *const c_void) -> Self {
        Self(address.expose_provenance() as u64)
    }

    #[inline(always)]
    pub(super) unsafe fn store(self, slot: *mut Self) {
        // SAFETY: the caller has a slot there.
        unsafe { slot.write(self) };
    }

    #[inline(always)]
    fn tag(self) -> u64 {
        !self.0 >> TAG_SHIFT
    }

    #[inline(always)]
    pub(super) fn kind(self) -> c_int {
        KINDS[self.tag().min(INTEGER) as usize].into()
    }

    #[inline(always)]
    pub(super) fn is_nil(self) -> bool {
        self == Self::NIL
    }

    #[inline(always)]
    pub(super) fn is_true(self) -> bool {
        self.tag() > FALSE
    }

    #[inline(always)]
    pub(super) fn number(self) -> Option<f64> {
        (self.tag() > INTEGER).then(|| f64::from_bits(self.0))
    }

    #[inline(always)]
    pub(super) fn integer(self) -> Option<i64> {
        self.number().and_then(vm::truncate_unrounded)
    }

    /// The value must be a collectable `T`, or the address of one.
    #[inline(always)]
    pub(super) unsafe fn object<T>(self) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { NonNull::new_unchecked(ptr::with_exposed_provenance_mut((self.0 & ((1 << TAG_SHIFT) - 1)) as usize)) }
    }

    #[inline(always)]
    fn tagged<T>(self, tag: u64) -> Option<NonNull<T>> {
        // SAFETY: only collectable tags are asked for.
        (self.tag() == tag).then(|| unsafe { self.object() })
    }

    #[inline(always)]
    pub(super) fn interned(self) -> Option<NonNull<Str>> {
        self.string()
    }

    #[inline(always)]
    pub(super) fn string(self) -> Option<NonNull<Str>> {
        self.tagged(STRING)
    }

    #[inline(always)]
    pub(super) fn table(self) -> Option<NonNull<Table>> {
        self.tagged(TABLE)
    }

    #[inline(always)]
    pub(super) fn userdata(self) -> Option<NonNull<Userdata>> {
        self.tagged(USERDATA)
    }

    /// Or any other function.
    #[inline(always)]
    pub(super) fn c_closure(self) -> Option<NonNull<c_void>> {
        self.tagged(FUNCTION)
    }
}

impl Str {
    #[inline(always)]
    pub(super) unsafe fn bytes<'a>(this: NonNull<Self>) -> &'a [u8] {
        // SAFETY: the bytes follow the header.
        unsafe { std::slice::from_raw_parts(this.add(1).cast().as_ptr(), (*this.as_ptr()).length as usize) }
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
            (
                super::array(table.array, table.array_size),
                std::slice::from_raw_parts(table.nodes, table.node_mask as usize + 1),
            )
        }
    }

    /// The place for this key, if it belongs in the array.
    #[inline(always)]
    pub(super) unsafe fn item(this: NonNull<Self>, key: u32) -> Option<*mut Value> {
        let (this, place) = (this.as_ptr(), key);
        // SAFETY: the array is at least that long.
        unsafe { (place < (*this).array_size).then(|| (*this).array.add(place as usize)) }
    }

    #[inline(always)]
    pub(super) unsafe fn get(this: NonNull<Self>, key: NonNull<Str>) -> Option<NonNull<Value>> {
        // SAFETY: there is always at least one node, and `next` stays among them.
        unsafe {
            let mut node = (*this.as_ptr()).nodes.add(((*key.as_ptr()).id & (*this.as_ptr()).node_mask) as usize);
            while (*node).key != Value::of_object(key, STRING) {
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
    /// A userdata that awaits its finalizer is still black. The write barrier would whiten it, but in a debug build
    /// first aborts, on an assertion that no such object exists. So it is whitened here.
    #[inline(always)]
    pub(super) unsafe fn before_change(l: *mut lua_State, this: NonNull<Self>) {
        const FINALIZING: u8 = 5;
        const WHITES: u8 = 3;
        // SAFETY: the caller's promise. Nothing is being marked in this phase, so colours carry no invariant.
        unsafe {
            let (global, colour) = ((*l.cast::<Thread>()).global, &raw mut (*this.as_ptr()).colour);
            if (*global).collector_phase == FINALIZING && *colour & BLACK != 0 {
                *colour = *colour & !BLACK | (*global).current_white & WHITES;
            }
        }
    }

    #[inline(always)]
    #[expect(clippy::unnecessary_wraps, reason = "another layout can tell that it is not ours")]
    pub(super) unsafe fn size_and_metatable(this: NonNull<Self>) -> Option<(usize, *mut Table)> {
        // SAFETY: the caller's promise.
        unsafe { Some(((*this.as_ptr()).size as usize, (*this.as_ptr()).metatable)) }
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
