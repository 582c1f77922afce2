//! Finds a value that is within plain reach: one that could be borrowed right now, with no code of the user's to run
//! before or after. Anything else is declined, and is left to `access.rs` to reach or to refuse.

use std::ptr::{self, NonNull};

use super::userdata::{Flags, Instance};
use super::view::Step;
use crate::descriptor::Container;
use crate::object::{BorrowFlag, Mode, TypeInfo};

/// The value, and the flag that a borrow of it takes.
type Reached = (NonNull<u8>, NonNull<BorrowFlag>);

/// How far to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Not into a view, which takes a call.
    Own,
    Views,
}

#[inline(always)]
pub(super) fn whole(this: Instance<'_>, mode: Mode, reach: Reach) -> Option<Reached> {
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

/// For a view whose way leads only through fields and the positions of sequences.
#[inline(never)]
pub(super) fn through_view(this: Instance<'_>, mode: Mode) -> Option<Reached> {
    let view = this.view().filter(|view| mode == Mode::Read || !view.is_watched)?;
    // SAFETY: the view keeps its owner, which nothing has borrowed against this mode, and the step was made for it.
    unsafe {
        let owner = view.owner?.get();
        match view.plan.step {
            Step::Field { offset, field } if ptr::eq(field.storage, view.plan.storage) => {
                whole(owner, mode, Reach::Views).map(|(data, flag)| (data.add(offset + field.offset), flag))
            }
            Step::Position(position) => match owner.view()?.container()? {
                Container::Sequence(sequence) if ptr::eq(sequence.element, view.plan.storage) => {
                    let (data, flag) = whole(owner, mode, Reach::Views)?;
                    Some(((sequence.at)(data, position, mode)?, flag))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

/// The part of the value that is of this class.
#[inline(always)]
pub(super) fn part(this: Instance<'_>, class: &TypeInfo, mode: Mode, reach: Reach) -> Option<NonNull<u8>> {
    let offset = this.info.offset_of(class)?;
    // SAFETY: the part lies within the value.
    whole(this, mode, reach).map(|(value, _)| unsafe { value.add(offset) })
}
