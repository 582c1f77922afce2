//! The layout of our userdata, and how it is told from anybody else's.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::ptr::{self, NonNull};

use mlua::ffi::lua_State;

use super::state::State;
use super::vm::{self, Kept};
use crate::class::{LuaClass, LuaType};
use crate::object::{BorrowFlag, Header, TypeInfo};

/// The key under which a table holds the object that it stands in for.
pub(crate) const STAND_IN_KEY: &CStr = c".c_instance";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Flags(u8);

impl Flags {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const CONST: Self = Self(1);
    /// Lua owns it, in tolua++'s sense.
    pub(crate) const OWNED: Self = Self(2);
    pub(crate) const PEER: Self = Self(4);
    /// The user value is a table of extras, not the peer itself.
    pub(crate) const EXTRAS: Self = Self(8);
    /// Refuses keys that its class does not declare.
    pub(crate) const SEALED: Self = Self(16);
    /// A script's collector has been called for it.
    pub(crate) const COLLECTED: Self = Self(32);
    /// Made only to hold the object's published edges. No script has seen it yet.
    pub(crate) const PHANTOM: Self = Self(64);

    #[inline]
    pub(crate) fn with(self, flag: Self, on: bool) -> Self {
        Self(if on { self.0 | flag.0 } else { self.0 & !flag.0 })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Residence {
    /// In a cell, to which the flag pointer leads.
    Cell,
    /// After the head.
    Inline,
    /// Inside something else; the head begins a `View`.
    View,
    /// Nowhere any more.
    Released,
}

/// The start of every userdata of ours.
#[repr(C)]
pub(crate) struct Head {
    tag: u32,
    pub(crate) residence: Cell<Residence>,
    flags: Cell<Flags>,
    /// The distance from the borrow flag to the value.
    pub(crate) reach: u16,
    /// A view's or a released object's refuses every borrow, which sends it down the slow path.
    pub(crate) flag: Cell<NonNull<BorrowFlag>>,
}

/// A userdata that is known to be ours, and its class.
#[derive(Clone, Copy)]
pub(crate) struct Instance<'a> {
    pub(crate) head: HeadRef<'a>,
    pub(crate) info: &'static TypeInfo,
}

/// A reference to a head that may also reach the memory after it.
#[derive(Clone, Copy)]
pub(crate) struct HeadRef<'a>(pub(crate) NonNull<Head>, std::marker::PhantomData<&'a Head>);

impl HeadRef<'_> {
    /// # Safety
    /// The userdata is ours, and stays reachable for the lifetime.
    #[inline]
    pub(crate) unsafe fn new(head: NonNull<Head>) -> Self {
        Self(head, std::marker::PhantomData)
    }
}

impl std::ops::Deref for HeadRef<'_> {
    type Target = Head;

    #[inline]
    fn deref(&self) -> &Head {
        // SAFETY: what `new` was promised.
        unsafe { self.0.as_ref() }
    }
}

#[inline]
#[expect(clippy::cast_possible_truncation, reason = "the low bits differ most")]
fn tag(head: NonNull<Head>, info: &TypeInfo) -> u32 {
    (head.addr().get() ^ ptr::from_ref(info).addr()) as u32
}

impl Head {
    #[inline]
    pub(crate) fn has(&self, flag: Flags) -> bool {
        self.flags.get().0 & flag.0 != 0
    }

    #[inline]
    pub(crate) fn set(&self, flag: Flags, on: bool) {
        self.flags.set(self.flags.get().with(flag, on));
    }

    /// The object's cell, which the userdata's link keeps allocated until a script or a finalizer next runs.
    #[inline]
    pub(crate) fn cell(&self) -> Option<NonNull<Header>> {
        (self.residence.get() == Residence::Cell).then(|| self.flag.get().cast())
    }

    pub(crate) fn release(&self) {
        self.residence.set(Residence::Released);
        self.flag.set(BorrowFlag::refusing());
    }
}

/// Recognises our userdata.
///
/// The metatable must be one that we made, before any of the memory is read. The size and the tag then exclude a
/// userdata that C code has given that metatable.
///
/// # Safety
/// The index is positive and valid, there is room for one value, and the userdata stays reachable for the
/// lifetime.
#[inline(always)]
pub(crate) unsafe fn identify<'a>(l: *mut lua_State, state: &State, index: c_int) -> Option<Instance<'a>> {
    // SAFETY: the caller's promise.
    unsafe {
        let (memory, size, metatable) = vm::userdata(l, index)?;
        confirm(memory, size, state.metatables.get(metatable)?)
    }
}

/// The same for a short cut. It may give none for ours, though not just after [`identify`] has given it.
#[inline(always)]
pub(crate) unsafe fn recognise<'a>(l: *mut lua_State, state: &State, index: c_int) -> Option<Instance<'a>> {
    // SAFETY: the caller's promise.
    unsafe {
        let (memory, size, metatable) = vm::userdata(l, index)?;
        confirm(memory, size, state.metatables.get_if_recent(metatable)?)
    }
}

/// The rest of [`identify`], for a userdata whose metatable is known to be `info`'s.
#[inline(always)]
pub(crate) unsafe fn confirm<'a>(
    memory: NonNull<c_void>,
    size: usize,
    info: &'static TypeInfo,
) -> Option<Instance<'a>> {
    let head = memory.cast::<Head>();
    // SAFETY: the caller's promise. The tag is read only from a userdata that is large enough.
    unsafe {
        if size < size_of::<Head>() || (*head.as_ptr()).tag != tag(head, info) {
            return super::declined();
        }
        Some(Instance { head: HeadRef::new(head), info })
    }
}

/// Makes the new userdata on top ours, with `table` as its metatable. It holds nothing yet.
///
/// # Safety
/// `memory` is that userdata's, and large enough. Needs room for one value.
#[inline(always)]
pub(crate) unsafe fn adopt(
    l: *mut lua_State,
    memory: *mut c_void,
    info: &TypeInfo,
    table: Kept,
    flags: Flags,
) -> NonNull<Head> {
    // SAFETY: the caller's promise; the head is written before the metatable makes the userdata recognisable.
    unsafe {
        let head = NonNull::new_unchecked(memory).cast::<Head>();
        head.write(Head {
            tag: tag(head, info),
            residence: Cell::new(Residence::Released),
            flags: Cell::new(flags),
            reach: 0,
            flag: Cell::new(BorrowFlag::refusing()),
        });
        vm::give_metatable(l, table);
        head
    }
}

/// Pushes a userdata of `size` bytes that holds nothing yet.
///
/// # Safety
/// May raise, and may run finalizers. Needs room for two values.
#[inline(always)]
pub(crate) unsafe fn push_released(
    l: *mut lua_State,
    info: &TypeInfo,
    table: Kept,
    flags: Flags,
    size: usize,
) -> NonNull<Head> {
    // SAFETY: the caller's promise.
    unsafe { adopt(l, vm::new_userdata(l, size), info, table, flags) }
}

/// Gives a new userdata its value, which lies `reach` bytes after its flag.
///
/// # Safety
/// No reference to the head exists.
#[inline]
#[expect(clippy::cast_possible_truncation, reason = "`TypeInfo` limits the alignment")]
pub(crate) unsafe fn settle_in(head: NonNull<Head>, residence: Residence, flag: NonNull<BorrowFlag>, reach: usize) {
    // SAFETY: the caller's promise.
    let head = unsafe { &mut *head.as_ptr() };
    head.residence.set(residence);
    head.flag.set(flag);
    head.reach = reach as u16;
}

/// Pushes a userdata that holds a copy of `value`.
///
/// # Safety
/// As for [`push_released`]; `value` is the bytes of a `T`, which is a value class and so `Copy`.
pub(crate) unsafe fn push_value<T: LuaClass<D>, D: LuaType>(
    l: *mut lua_State,
    table: Kept,
    flags: Flags,
    value: *const u8,
) {
    let (info, size, align) = (T::INFO, size_of::<T>(), align_of::<T>());
    // The flag ends 4 bytes past a multiple of 8, and the value follows at its own alignment.
    let padding = align.saturating_sub(size_of::<BorrowFlag>());
    // SAFETY: the userdata has room for the head, the flag, the worst padding and the value.
    unsafe {
        let head = push_released(l, info, table, flags, size_of::<Head>() + size_of::<BorrowFlag>() + padding + size);
        let flag = head.add(1).cast::<BorrowFlag>();
        flag.write(BorrowFlag::default());
        let after_flag = flag.add(1).cast::<u8>();
        let skip = after_flag.addr().get().wrapping_neg() & (align - 1);
        value.copy_to_nonoverlapping(after_flag.add(skip).as_ptr(), size);
        settle_in(head, Residence::Inline, flag, size_of::<BorrowFlag>() + skip);
    }
}
