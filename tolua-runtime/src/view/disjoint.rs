//! Lends one call several parts of an object, as in `a.left:absorb(a.right)`.
//!
//! An object has one borrow flag. A second part is lent in spite of it if every borrow on that flag is this call's own,
//! and is of a part that does not overlap.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use smallvec::SmallVec;

use super::{Held, Step, View, writes};
use crate::object::{BorrowFlag, Mode};
use crate::raw::{Cause, Guard, Instance, Outcome, Stack};

/// So many views can be borrowed together from one object.
const MAX_PARTS: usize = 8;

#[derive(Clone, Copy)]
struct Part {
    view: Held,
    root: NonNull<BorrowFlag>,
    mode: Mode,
}

/// The views that a call has borrowed for its function.
pub(crate) struct LentParts {
    count: Cell<u8>,
    /// Whether the borrow that is being taken may share its root's flag.
    pub(crate) is_sharing: Cell<bool>,
    parts: Cell<[MaybeUninit<Part>; MAX_PARTS]>,
}

impl LentParts {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { count: Cell::new(0), is_sharing: Cell::new(false), parts: Cell::new([MaybeUninit::uninit(); MAX_PARTS]) }
    }

    /// Comes before a function's arguments are borrowed, since those of another overload no longer are.
    #[inline(always)]
    pub(crate) fn clear(&self) {
        self.count.set(0);
    }

    fn iter(&self) -> impl Iterator<Item = Part> {
        // SAFETY: so many have been written.
        self.parts.as_array_of_cells()[..self.count.get().into()].iter().map(|part| unsafe { part.get().assume_init() })
    }

    pub(super) fn writers(&self) -> usize {
        self.iter().filter(|part| part.mode == Mode::Write).count()
    }

    /// Whether the view may be borrowed beside those that have been. Keys can be compared only once it `is_found`.
    fn has_room_beside(&self, this: Instance<'_>, root: &BorrowFlag, mode: Mode, is_found: bool) -> bool {
        let others = || self.iter().filter(|part| part.root == NonNull::from(root));
        (is_found || root.is_borrowed_only_by(others().map(|part| part.mode)))
            && others().all(|part| {
                // SAFETY: the call's arguments are still on the stack.
                let other = unsafe { part.view.get() };
                (part.mode, mode) == (Mode::Read, Mode::Read) || are_disjoint(this, other, is_found)
            })
    }
}

impl Instance<'_> {
    /// Borrows a view for as long as the call's function runs.
    #[inline(never)]
    pub(crate) fn lend_view(self, stack: &Stack<'_>, mode: Mode) -> Outcome<Guard> {
        if mode == Mode::Write {
            stack.before_call(self);
        }
        let (lent, mut outcome) = (&stack.lent_parts, self.lock_slowly(stack, mode));
        let place = lent.parts.as_array_of_cells().get(usize::from(lent.count.get()));
        // A property is borrowed as a copy.
        let root = writes::root(self).filter(|_| self.view().is_some() && !self.is_in_property());
        let Some((place, root)) = place.zip(root) else { return outcome };
        let is_busy = outcome.as_ref().is_err_and(|fault| matches!(fault.details().cause, Cause::Busy(_)));
        if is_busy && lent.has_room_beside(self, root, mode, false) {
            lent.is_sharing.set(true);
            let shared = self.lock_slowly(stack, mode);
            lent.is_sharing.set(false);
            stack.order_hooks();
            if shared.is_err() || lent.has_room_beside(self, root, mode, true) {
                outcome = shared;
            }
        }
        if outcome.is_ok() {
            place.set(MaybeUninit::new(Part { view: Held::new(self), root: root.into(), mode }));
            lent.count.set(lent.count.get() + 1);
        }
        outcome
    }
}

/// Whether the ways from the root to the two views part before either ends.
fn are_disjoint(first: Instance<'_>, second: Instance<'_>, is_found: bool) -> bool {
    let [first, second] = [first, second].map(|it| it.path().collect::<SmallVec<&View, 8>>());
    let fork = first.iter().rev().zip(second.iter().rev()).find(|&(&a, &b)| !std::ptr::eq(a, b));
    let Some((first, second)) = fork else { return false };
    let is_one_owner = first.owner().zip(second.owner()).is_some_and(|(a, b)| a.is(b));
    is_one_owner
        && match (first.step.get(), second.step.get()) {
            (Step::Field { offset: a, field: first }, Step::Field { offset: b, field: second }) => {
                let (a, b) = (a + first.offset, b + second.offset);
                a + first.storage.size <= b || b + second.storage.size <= a
            }
            (Step::Position(a), Step::Position(b)) => a != b,
            // Only the map knows which keys are equal.
            (Step::Key(_), Step::Key(_)) => !is_found || first.found_at.get() != second.found_at.get(),
            _ => false,
        }
}
