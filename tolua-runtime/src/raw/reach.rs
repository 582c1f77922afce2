//! Finds a value that is within plain reach: one that could be borrowed right now, with no code of the user's to run
//! before or after. Anything else is declined, and is left to `access.rs` to reach or to refuse.

use std::ptr::NonNull;

use super::userdata::{Flags, Instance};
use crate::object::{BorrowFlag, Mode, TypeInfo};
use crate::view::through_view;

/// The value, and the flag that a borrow of it takes.
pub(crate) type Reached = (NonNull<u8>, NonNull<BorrowFlag>);

/// How far to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Not into a view, which takes a call.
    Own,
    Views,
}

#[inline(always)]
pub(crate) fn whole(this: Instance<'_>, mode: Mode, reach: Reach) -> Option<Reached> {
    let flag = this.head.flag.get();
    if mode == Mode::Write && this.head.has(Flags::CONST) {
        return None;
    }
    // SAFETY: the userdata keeps its flag, and a flag that allows a borrow has the value after it.
    unsafe {
        if flag.as_ref().allows(mode) {
            Some((flag.cast::<u8>().add(this.head.reach.into()), flag))
        } else if reach == Reach::Views {
            through_view(this, mode)
        } else {
            None
        }
    }
}

/// The part of the value that is of this class.
#[inline(always)]
pub(crate) fn part(this: Instance<'_>, class: &TypeInfo, mode: Mode, reach: Reach) -> Option<NonNull<u8>> {
    let offset = this.info.offset_of(class)?;
    // SAFETY: the part lies within the value.
    whole(this, mode, reach).map(|(value, _)| unsafe { value.add(offset) })
}
