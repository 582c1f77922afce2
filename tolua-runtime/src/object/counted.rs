//! Untyped strong and weak pointers to a cell.

use std::cell::Cell;
use std::ptr::NonNull;

use super::cell::{self, Change, Due, Header};
use super::info::TypeInfo;

/// A handle to an object of any class.
#[repr(transparent)]
pub struct AnyObj(NonNull<Header>);

pub(crate) struct AnyWeak(NonNull<Header>);

#[inline]
fn increment(count: &Cell<u32>) {
    // One step is kept free for the count that a running destructor holds.
    assert!(count.get() < u32::MAX - 1, "too many handles to one object");
    count.set(count.get() + 1);
}

impl AnyObj {
    /// # Safety
    /// `info` describes `T`.
    pub(crate) unsafe fn new<T>(value: T, info: &'static TypeInfo) -> Self {
        Self(cell::allocate(value, info))
    }

    /// Takes a new handle.
    ///
    /// # Safety
    /// The cell has not been freed, and the caller holds its lock.
    #[inline]
    pub(crate) unsafe fn acquire(cell: NonNull<Header>) -> Self {
        // SAFETY: the caller's promise.
        let header = unsafe { cell.as_ref() };
        let was_held = header.is_held();
        increment(&header.handles);
        if !was_held {
            header.notify(Change::Held);
        }
        Self(cell)
    }

    #[inline]
    pub(crate) fn cell(&self) -> NonNull<Header> {
        self.0
    }

    /// Only its `info` may be read without its lock.
    #[inline]
    pub(crate) fn header(&self) -> &Header {
        // SAFETY: a handle keeps its cell.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub(crate) fn locked<R>(&self, work: impl FnOnce(&Header) -> R) -> R {
        self.header().home.locked(|| work(self.header()))
    }

    pub(crate) fn destroy(&self) {
        // SAFETY: a handle keeps its cell.
        unsafe { Header::destroy(self.0) };
    }

    pub(crate) fn downgrade(&self) -> AnyWeak {
        // SAFETY: a handle keeps its cell.
        unsafe { AnyWeak::new(self.0) }
    }

    /// Leaves this handle with the link, which ends it when it goes. The object must be linked.
    pub(crate) fn pin(self) {
        increment(self.header().pins());
        std::mem::forget(self);
    }

    /// Takes back a handle that was pinned.
    ///
    /// # Safety
    /// The cell has not been freed.
    pub(crate) unsafe fn unpin(cell: NonNull<Header>) -> Option<Self> {
        // SAFETY: the caller's promise.
        let pins = unsafe { cell.as_ref() }.pins();
        pins.set(pins.get().checked_sub(1)?);
        Some(Self(cell))
    }
}

impl Clone for AnyObj {
    #[inline]
    fn clone(&self) -> Self {
        // SAFETY: a handle keeps its cell.
        self.locked(|_| unsafe { Self::acquire(self.0) })
    }
}

impl Drop for AnyObj {
    #[inline]
    fn drop(&mut self) {
        let cell = self.0;
        // SAFETY: this gives up the count that has kept the cell.
        unsafe {
            Header::change(cell, |header| {
                header.handles.set(header.handles.get() - 1);
                if header.is_held() || header.rests_on_link() { Due::Nothing } else { release(cell) }
            });
        }
    }
}

/// For an object that Rust has let go of.
#[inline(never)]
unsafe fn release(cell: NonNull<Header>) -> Due {
    // SAFETY: the caller has the cell, and its lock.
    unsafe {
        cell.as_ref().notify(Change::Released);
        Header::due(cell)
    }
}

impl AnyWeak {
    /// # Safety
    /// The cell has not been freed.
    pub(crate) unsafe fn new(cell: NonNull<Header>) -> Self {
        // SAFETY: the caller's promise.
        let header = unsafe { cell.as_ref() };
        header.home.locked(|| increment(&header.weak));
        Self(cell)
    }

    pub(crate) fn header(&self) -> &Header {
        // SAFETY: a weak handle keeps the cell's memory.
        unsafe { self.0.as_ref() }
    }

    pub(crate) fn cell(&self) -> NonNull<Header> {
        self.0
    }

    pub(super) fn destroy(&self) {
        // SAFETY: a weak handle keeps the cell's memory.
        unsafe { Header::destroy(self.0) };
    }

    pub(crate) fn upgrade(&self) -> Option<AnyObj> {
        let header = self.header();
        let is_whole = || !header.flag.is_dead() && header.notify(Change::Upgrading);
        // SAFETY: a weak handle keeps the cell's memory.
        header.home.locked(|| is_whole().then(|| unsafe { AnyObj::acquire(self.0) }))
    }
}

impl Clone for AnyWeak {
    fn clone(&self) -> Self {
        // SAFETY: a weak handle keeps the cell's memory.
        unsafe { Self::new(self.0) }
    }
}

impl Drop for AnyWeak {
    fn drop(&mut self) {
        // SAFETY: this gives up the count that the handle owns.
        unsafe { Header::drop_weak(self.0) };
    }
}

#[cfg(feature = "send")]
mod between_threads {
    // SAFETY: a handle changes the header only under its lock, and every class is `Send` and `Sync`.
    unsafe impl Send for super::AnyObj {}
    // SAFETY: as above.
    unsafe impl Sync for super::AnyObj {}
    // SAFETY: as above.
    unsafe impl Send for super::AnyWeak {}
    // SAFETY: as above.
    unsafe impl Sync for super::AnyWeak {}
}
