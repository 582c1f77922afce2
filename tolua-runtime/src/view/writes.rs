//! Tells whether a root object has been written to since some moment.
//!
//! Observing a root sets a bit in its borrow flag, which sends the next write down the slow path, where it is cleared.
//! So writes cost nothing while nobody observes. A stamp tells one period between two writes from another.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;

use rustc_hash::FxHashMap;

use super::{Held, Pending};
use crate::object::BorrowFlag;
use crate::raw::access::Duty;
use crate::raw::{Instance, Stack, vm};

/// So many roots are remembered at least. One that is forgotten counts as written to.
const ROOTS: usize = 1024;
/// How many writes to other parts may come between the two steps of a move. Each of them takes the slow path, so a copy
/// that never becomes a move cannot be waited for for ever.
const GRACE: u16 = u16::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp(u32);

impl Stamp {
    /// For what has no root, and so nothing to compare with.
    pub(super) const ANY: Self = Self(0);
}

/// The stamps of a root, which differ in the writes that they overlook.
#[derive(Clone, Copy)]
pub(super) struct Period {
    /// Ends with any write.
    pub(super) unchanged: Stamp,
    /// Lasts through the assignments that are made on `line`.
    pub(super) statement: Stamp,
    /// Lasts through a script's assignments.
    assignments: Stamp,
    /// Also lasts through calls that borrow only a part in which no element has been copied. It never equals the others.
    elements: Stamp,
    line: Option<c_int>,
    grace: u16,
    /// How many copies of elements may yet become moves.
    copies: u32,
}

impl Period {
    /// What a copy waits under, within a collection or elsewhere.
    pub(super) fn for_move(self, is_element: bool) -> Stamp {
        if is_element { self.elements } else { self.assignments }
    }

    pub(super) fn still_has(self, stamp: Stamp) -> bool {
        [self.assignments, self.elements].contains(&stamp)
    }

    /// Stops waiting, if this is one of its placeholders. After the last, writes are fast again.
    fn end_move(&mut self, pending: Pending) {
        if matches!(pending, Pending::Placeholder { stamp, .. } if stamp == self.elements) {
            self.copies = self.copies.saturating_sub(1);
            self.grace = if self.copies == 0 { 0 } else { self.grace };
        }
    }

    /// This period, lasting through at least one more write.
    pub(super) fn prolonged(self) -> Self {
        Self { grace: self.grace.max(1), ..self }
    }
}

#[derive(Default)]
pub(crate) struct Writes {
    /// By the address of the root's flag: the recent ones, and those before them.
    periods: RefCell<[FxHashMap<usize, Period>; 2]>,
    serial: Cell<u32>,
    /// Counts the runs of change hooks, and of setters for a write through a view. Either may rearrange its owner.
    hooks: Cell<u32>,
}

/// The flag of the object that a value lies in. A static property has none.
pub(super) fn root(instance: Instance<'_>) -> Option<&BorrowFlag> {
    let root = instance.lineage().last()?;
    // SAFETY: a userdata keeps whatever its flag lies in, and is kept by the views into it.
    Some(unsafe { root.head.flag.get().as_ref() }).filter(|flag| !flag.is_dead())
}

fn address(flag: &BorrowFlag) -> usize {
    std::ptr::from_ref(flag).addr()
}

impl Writes {
    /// A number that has not been given lately.
    pub(super) fn next_serial(&self) -> u32 {
        self.serial.set(self.serial.get().wrapping_add(1));
        self.serial.get()
    }

    #[inline]
    pub(crate) fn count_hook(&self) {
        self.hooks.update(|count| count.wrapping_add(1));
    }

    pub(super) fn hooks(&self) -> u32 {
        self.hooks.get()
    }

    pub(crate) fn clear(&self) {
        self.periods.take();
    }

    /// The period that the root is in, if it is being observed.
    #[inline]
    pub(super) fn current(&self, instance: Instance<'_>) -> Option<Period> {
        let flag = root(instance).filter(|flag| flag.is_observed())?;
        self.periods.borrow().iter().find_map(|periods| periods.get(&address(flag))).copied()
    }

    /// The same, beginning one if need be. None while the root is being written to.
    pub(super) fn observe(&self, instance: Instance<'_>) -> Option<Period> {
        self.current(instance).or_else(|| self.enter(instance, self.new_period()))
    }

    /// Observes the root of a new placeholder for the second step of a move.
    pub(super) fn begin_move(&self, copy: Instance<'_>, is_element: bool) -> Option<Period> {
        let period = self.observe(copy)?;
        let copies = period.copies.saturating_add(1);
        if is_element { self.enter(copy, Period { grace: GRACE, copies, ..period }) } else { Some(period) }
    }

    /// Stops waiting for this view, if it is a placeholder.
    pub(super) fn end_move(&self, copy: Instance<'_>) {
        if let Some(pending @ Pending::Placeholder { .. }) = copy.view().map(|view| view.pending.get())
            && let Some(mut period) = self.current(copy)
        {
            period.end_move(pending);
            self.enter(copy, period);
        }
    }

    /// Observes the root for the rest of a statement.
    pub(super) fn observe_statement(&self, instance: Instance<'_>, line: c_int) -> Option<Stamp> {
        self.enter(instance, Period { line: Some(line), ..self.observe(instance)? }).map(|period| period.statement)
    }

    /// Goes on with a period after a script's assignment.
    pub(super) fn resume(&self, stack: &Stack<'_>, instance: Instance<'_>, before: Period) {
        // SAFETY: the thread is running a native function.
        let is_same_statement = before.line.is_some() && before.line == unsafe { vm::calling_line(stack.l) };
        let new = self.new_period();
        if is_same_statement || before.grace > 0 {
            let statement = if is_same_statement { before.statement } else { new.statement };
            self.enter(instance, Period { statement, unchanged: new.unchanged, ..before });
        }
    }

    fn new_period(&self) -> Period {
        let [stamp, elements] = [(); 2].map(|()| Stamp(self.next_serial()));
        Period { unchanged: stamp, statement: stamp, assignments: stamp, elements, line: None, grace: 0, copies: 0 }
    }

    fn enter(&self, instance: Instance<'_>, period: Period) -> Option<Period> {
        let flag = root(instance).filter(|flag| flag.observe())?;
        let [recent, earlier] = &mut *self.periods.borrow_mut();
        if recent.len() >= ROOTS {
            std::mem::swap(recent, earlier);
            recent.clear();
        }
        recent.insert(address(flag), period);
        Some(period)
    }

    /// Comes before a script assigns to a part of `owner`, which is then no longer what was copied.
    #[inline]
    pub(super) fn before_assignment(&self, owner: Instance<'_>) -> Option<Period> {
        let mut period = self.current(owner)?;
        for view in owner.path() {
            view.count_edit();
            period.end_move(view.pending.get());
            if matches!(view.pending.get(), Pending::Copied { .. } | Pending::Placeholder { .. }) {
                view.pending.set(Pending::None);
            }
        }
        Some(period)
    }
}

/// Resumes a period once a call's assignment is over.
pub(crate) struct Renewal(Held, Period);

impl Renewal {
    pub(crate) fn run(&self, stack: &Stack<'_>) {
        // Only the first part that a call borrows for writing has been looked at.
        if stack.lent_parts.writers() <= 1 {
            // SAFETY: what was assigned to is still on the stack.
            stack.state.writes.resume(stack, unsafe { self.0.get() }, self.1);
        }
    }
}

impl Stack<'_> {
    /// Comes before a script assigns something that has no views to a part of `owner`, which is on the stack.
    #[inline]
    pub(crate) fn before_plain_assignment(&self, owner: Instance<'_>) {
        if let Some(period) = self.state.writes.before_assignment(owner) {
            self.renew(owner, period);
        }
    }

    /// Comes before a function borrows a view for writing, as `particles[i]:update()` does. It can change nothing
    /// outside that view.
    #[inline]
    pub(super) fn before_call(&self, part: Instance<'_>) {
        if part.view().is_some_and(|view| !view.has_had_copies.get())
            && let Some(period) = self.state.writes.before_assignment(part).filter(|period| period.grace > 0)
        {
            let assignments = Stamp(self.state.writes.next_serial());
            self.renew(part, Period { assignments, line: None, ..period });
        }
    }

    fn renew(&self, written: Instance<'_>, period: Period) {
        let period = Period { grace: period.grace.saturating_sub(1), ..period };
        self.leave_duty(Duty::Renew(Renewal(Held::new(written), period)));
    }
}
