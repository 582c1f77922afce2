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
/// How many assignments of numbers, strings and the like may come between the two steps of a move. Each of them takes
/// the slow path, so they cannot be allowed for ever.
const GRACE: u8 = 32;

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
    pub(super) assignments: Stamp,
    line: Option<c_int>,
    grace: u8,
}

#[derive(Default)]
pub(crate) struct Writes {
    /// By the address of the root's flag: the recent ones, and those before them.
    periods: RefCell<[FxHashMap<usize, Period>; 2]>,
    serial: Cell<u32>,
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

    /// Observes the root for the second step of a move.
    pub(super) fn observe_move(&self, instance: Instance<'_>, is_patient: bool) -> Option<Stamp> {
        let period = self.observe(instance)?;
        let grace = if is_patient { GRACE } else { period.grace };
        self.enter(instance, Period { grace, ..period }).map(|period| period.assignments)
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
            self.enter(instance, Period { statement, unchanged: new.unchanged, grace: before.grace, ..before });
        }
    }

    fn new_period(&self) -> Period {
        let stamp = Stamp(self.next_serial());
        Period { unchanged: stamp, statement: stamp, assignments: stamp, line: None, grace: 0 }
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
        let period = self.current(owner)?;
        for view in owner.path() {
            view.count_edit();
            if matches!(view.pending.get(), Pending::Copied { .. }) {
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
        // SAFETY: what was assigned to is still on the stack.
        stack.state.writes.resume(stack, unsafe { self.0.get() }, self.1);
    }
}

impl Stack<'_> {
    /// Comes before a script assigns something that has no views to a part of `owner`, which is on the stack.
    #[inline]
    pub(crate) fn before_plain_assignment(&self, owner: Instance<'_>) {
        if let Some(period) = self.state.writes.before_assignment(owner) {
            self.leave_duty(Duty::Renew(Renewal(
                Held::new(owner),
                Period { grace: period.grace.saturating_sub(1), ..period },
            )));
        }
    }
}
