//! One word that says who is using a value, and whether it is still there.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;

use super::cell::{Due, Header};
use super::counted::AnyObj;

/// The link relies on the value not changing, and must be told before anybody writes.
const WATCHED: u32 = 1;
/// A view wants to know whether the value has been written to. The next write clears it.
const OBSERVED: u32 = 2;
/// The link wants to measure the value after the next write, which clears it.
const ARMED: u32 = 4;
const READER: u32 = 8;
/// A few writers can be counted, for parts of the value that do not overlap.
const WRITER: u32 = 1 << 26;
/// Dead, but its destructor has yet to run. Set only in a [`Header`].
const UNDROPPED: u32 = 1 << 30;
const DEAD: u32 = 1 << 31;

/// The access that a borrow gives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    /// As `&T`.
    Read,
    /// As `&mut T`.
    Write,
}

impl Mode {
    #[inline]
    fn share(self) -> u32 {
        if self == Self::Read { READER } else { WRITER }
    }
}

/// Why a value cannot be borrowed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Refusal {
    /// It has been destroyed.
    Dead,
    /// A borrow that excludes this one is still running.
    Busy,
}

#[derive(Default)]
#[repr(transparent)]
pub(crate) struct BorrowFlag(Cell<u32>);

impl BorrowFlag {
    /// A flag that refuses every borrow, and so is never written.
    pub(crate) fn refusing() -> NonNull<Self> {
        static REFUSING: AtomicU32 = AtomicU32::new(DEAD);
        NonNull::from(&REFUSING).cast()
    }

    #[inline]
    pub(crate) fn is_dead(&self) -> bool {
        self.0.get() & DEAD != 0
    }

    /// Ends the life of a value that has nothing to drop.
    pub(crate) fn kill(&self) {
        self.0.set(self.0.get() | DEAD);
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.shares() != 0
    }

    fn shares(&self) -> u32 {
        self.0.get() & !(WATCHED | OBSERVED | ARMED | UNDROPPED | DEAD)
    }

    /// Whether there are borrows of these modes, and no others.
    pub(crate) fn is_borrowed_only_by(&self, modes: impl Iterator<Item = Mode>) -> bool {
        self.shares() == modes.map(Mode::share).sum()
    }

    #[inline]
    pub(crate) fn is_observed(&self) -> bool {
        self.0.get() & OBSERVED != 0
    }

    /// False if the value is dead or being written to.
    pub(crate) fn observe(&self) -> bool {
        let is_readable = self.allows(Mode::Read);
        if is_readable {
            self.0.set(self.0.get() | OBSERVED);
        }
        is_readable
    }

    /// False if there was none.
    pub(crate) fn end_observation(&self) -> bool {
        let is_observed = self.is_observed();
        if is_observed {
            self.0.set(self.0.get() & !OBSERVED);
        }
        is_observed
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.0.get() & WATCHED != 0
    }

    /// Only a header's flag is ever watched, and only while it is alive.
    pub(crate) fn set_watched(&self, watched: bool) {
        self.0.set(if watched { self.0.get() | WATCHED } else { self.0.get() & !WATCHED });
    }

    pub(crate) fn is_armed(&self) -> bool {
        self.0.get() & ARMED != 0
    }

    /// Only for a header's flag, while it is alive. False if it was armed already.
    pub(crate) fn arm(&self) -> bool {
        self.0.replace(self.0.get() | ARMED) & ARMED == 0
    }

    /// False if it was not armed.
    pub(super) fn disarm(&self) -> bool {
        self.0.replace(self.0.get() & !ARMED) & ARMED != 0
    }

    pub(super) fn kill_pending_drop(&self) {
        self.0.set(self.0.get() & !(OBSERVED | ARMED) | DEAD | UNDROPPED);
    }

    /// True once: when the value is dead and its last borrow has ended.
    pub(super) fn claim_drop(&self) -> bool {
        let due = self.0.get() == DEAD | UNDROPPED;
        if due {
            self.0.set(DEAD);
        }
        due
    }

    /// Dead, unborrowed and handed to its destructor.
    pub(super) fn is_spent(&self) -> bool {
        self.0.get() == DEAD
    }

    /// Whether a borrow would succeed.
    #[inline]
    pub(crate) fn allows(&self, mode: Mode) -> bool {
        match mode {
            Mode::Read => self.0.get() < WRITER - READER,
            Mode::Write => self.0.get() == 0,
        }
    }
}

/// A running borrow. If the value was destroyed meanwhile, the last one drops it.
pub(crate) struct Borrow {
    flag: NonNull<BorrowFlag>,
    share: u32,
}

impl Borrow {
    /// # Safety
    /// The flag outlives the borrow. If it is a header's, the pointer is the cell's own, and the borrow keeps it.
    #[inline]
    pub(crate) unsafe fn new(flag: NonNull<BorrowFlag>, mode: Mode) -> Result<Self, Refusal> {
        // SAFETY: the caller's promise.
        unsafe {
            Self::attempt(flag, mode).ok_or_else(|| if flag.as_ref().is_dead() { Refusal::Dead } else { Refusal::Busy })
        }
    }

    /// # Safety
    /// As for [`Borrow::new`].
    #[inline]
    pub(crate) unsafe fn attempt(flag: NonNull<BorrowFlag>, mode: Mode) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { flag.as_ref().allows(mode).then(|| Self::share(flag, mode)) }
    }

    /// Borrows whatever the flag says.
    ///
    /// # Safety
    /// As for [`Borrow::new`]. No other borrow conflicts with the part that this one is used for, and there are fewer
    /// than fifteen writers.
    #[inline]
    pub(crate) unsafe fn share(flag: NonNull<BorrowFlag>, mode: Mode) -> Self {
        // SAFETY: the caller's promise.
        let (state, share) = (unsafe { flag.as_ref() }, mode.share());
        state.0.set(state.0.get() + share);
        Self { flag, share }
    }

    /// Called once. True if the value is now to be dropped.
    #[inline]
    fn end(&self) -> bool {
        // SAFETY: `new` was promised that the flag is still there.
        let flag = unsafe { self.flag.as_ref() };
        flag.0.set(flag.0.get() - self.share);
        flag.0.get() == DEAD | UNDROPPED
    }
}

impl Drop for Borrow {
    #[inline]
    fn drop(&mut self) {
        if self.end() {
            // SAFETY: only a header's flag is ever `UNDROPPED`, and it is the header's first field.
            unsafe { Header::settle(self.flag.cast()) };
        }
    }
}

/// A borrow of an object through a handle, which takes the header's lock to begin and to end.
pub(crate) struct HandleBorrow(ManuallyDrop<Borrow>);

impl HandleBorrow {
    #[inline]
    pub(crate) fn new(object: &AnyObj, mode: Mode) -> Result<Self, Refusal> {
        // SAFETY: the handle keeps the cell.
        object.locked(|_| unsafe { Header::borrow(object.cell(), mode) }.map(|borrow| Self(ManuallyDrop::new(borrow))))
    }
}

impl Drop for HandleBorrow {
    #[inline]
    fn drop(&mut self) {
        let cell = self.0.flag.cast();
        // SAFETY: the flag is a header's first field, and the borrow has kept the cell.
        unsafe { Header::change(cell, |_| if self.0.end() { Header::due(cell) } else { Due::Nothing }) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn borrow(flag: &BorrowFlag, mode: Mode) -> Result<Borrow, Refusal> {
        // SAFETY: each test drops its borrows before its flag.
        unsafe { Borrow::new(NonNull::from(flag), mode) }
    }

    #[test]
    fn readers_share_and_a_writer_excludes() {
        let flag = BorrowFlag::default();
        let readers = [borrow(&flag, Mode::Read).unwrap(), borrow(&flag, Mode::Read).unwrap()];
        assert_eq!(borrow(&flag, Mode::Write).err(), Some(Refusal::Busy));
        drop(readers);
        let _writer = borrow(&flag, Mode::Write).unwrap();
        assert_eq!(borrow(&flag, Mode::Read).err(), Some(Refusal::Busy));
    }

    #[test]
    fn death_is_reported_before_a_conflict() {
        let flag = BorrowFlag::default();
        let _writer = borrow(&flag, Mode::Write).unwrap();
        flag.kill();
        assert_eq!(borrow(&flag, Mode::Read).err(), Some(Refusal::Dead));
    }

    #[test]
    fn leaked_readers_never_count_up_to_a_writer() {
        let flag = BorrowFlag(Cell::new(WRITER - READER));
        assert_eq!(borrow(&flag, Mode::Read).err(), Some(Refusal::Busy));
    }
}
