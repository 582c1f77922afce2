//! Lua 5.1 keeps a byte for each table, of the metamethods that it lacks, and clears it on every write of a string key.
//! It uses five of the bits, so another can say that the table has not changed.

use std::ffi::c_void;

use super::{Name, Reader};

const MARK: u8 = 1 << 7;

impl Reader {
    #[inline(always)]
    pub(crate) fn address(self) -> *const c_void {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    pub(crate) unsafe fn metatable_address(self) -> *const c_void {
        // SAFETY: the table has not been collected.
        unsafe { (*self.0.as_ptr()).metatable.cast() }
    }

    /// A table that has never been written to has the mark too.
    #[inline(always)]
    pub(crate) unsafe fn is_marked(self) -> bool {
        // SAFETY: the table has not been collected.
        unsafe { (*self.0.as_ptr()).absent_events & MARK != 0 }
    }

    pub(crate) unsafe fn mark(self) {
        // SAFETY: as above.
        unsafe { (*self.0.as_ptr()).absent_events |= MARK };
    }

    /// For a write that Lua has not made.
    #[inline(always)]
    pub(super) unsafe fn unmark(self) {
        // SAFETY: as above.
        unsafe { (*self.0.as_ptr()).absent_events &= !MARK };
    }
}

impl Name {
    #[inline(always)]
    pub(crate) fn address(self) -> *const c_void {
        self.0.as_ptr().cast()
    }
}
