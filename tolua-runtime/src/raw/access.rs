//! Borrowing the Rust value behind a userdata, and what must follow when the borrow is through a view.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use mlua::MaybeSend;

use super::fault::{Cause, Fault, Outcome, quietly};
use super::property::WriteBack;
use super::reach;
use super::stack::{Stack, Tail};
use super::userdata::{Flags, Instance, Residence};
use crate::descriptor::Hook;
use crate::object::{Borrow, Mode};

/// A borrowed value.
pub struct Guard {
    pub(crate) data: NonNull<u8>,
    pub(super) borrow: Borrow,
}

/// What is left to do when a call's own borrows have ended, last step first.
#[derive(Default)]
pub(super) struct Sequel(Vec<Duty>);

thread_local! {
    /// A finished call's, emptied, which spares the next one two allocations.
    static SPARE_SEQUEL: Cell<Option<Box<Sequel>>> = const { Cell::new(None) };
}

pub(super) enum Duty {
    /// Keeps the owner borrowed until the hook has run on it.
    Hook { hook: Hook, owner: NonNull<u8>, _borrow: Borrow },
    /// Keeps a property's value while it is borrowed, and then gives it to the setter if it may have changed.
    Temporary { value: Temporary, write_back: Option<WriteBack> },
}

/// A boxed value that raw pointers may point into while it is moved about.
pub struct Temporary(pub(super) NonNull<dyn Any>);

impl Temporary {
    pub(crate) fn new(value: impl Any + MaybeSend) -> Self {
        Self(NonNull::from(Box::leak(Box::new(value) as Box<dyn Any>)))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl Instance<'_> {
    /// Borrows the part of the value that lies at `offset`.
    #[inline]
    pub(crate) fn lock(self, stack: &Stack<'_>, offset: usize, mode: Mode) -> Outcome<Guard> {
        let flag = self.head.flag.get();
        // SAFETY: a cell outlives its borrows, and an inline value's userdata is on the stack until the call ends.
        // The offset was found for this class.
        unsafe {
            if (mode == Mode::Read || !self.head.has(Flags::CONST))
                && let Ok(borrow) = Borrow::new(flag, mode)
            {
                return Ok(Guard { data: flag.cast::<u8>().add(usize::from(self.head.reach) + offset), borrow });
            }
            let Guard { data, borrow } = self.lock_slowly(stack, mode)?;
            Ok(Guard { data: data.add(offset), borrow })
        }
    }

    #[cold]
    fn lock_slowly(self, stack: &Stack<'_>, mode: Mode) -> Outcome<Guard> {
        let name = self.info.name;
        if mode == Mode::Write && self.head.has(Flags::CONST) {
            Err(Fault::new(Cause::Const(name)))
        } else if let Some((data, flag)) = reach::through_view(self, mode)
            // SAFETY: the view keeps the flag's userdata, and so is as good as that on the stack.
            && let Some(borrow) = unsafe { Borrow::attempt(flag, mode) }
        {
            Ok(Guard { data, borrow })
        } else if let Some(view) = self.view() {
            view.lock(stack, mode)
        // SAFETY: the userdata's link keeps the cell.
        } else if mode == Mode::Write && self.head.cell().is_some_and(|cell| unsafe { cell.as_ref() }.touch()) {
            self.lock(stack, 0, mode)
        } else if self.is_released() {
            Err(Fault::new(Cause::Dead(name)))
        } else {
            Err(Fault::new(Cause::Busy(name)))
        }
    }

    /// Whether it has been destroyed, or is a view of something that is gone.
    #[inline]
    pub(crate) fn is_dead(self, stack: &Stack<'_>) -> bool {
        if self.head.residence.get() == Residence::View {
            let gone = |fault: Fault| matches!(fault.details().cause, Cause::Dead(_) | Cause::Verbatim(_));
            return self.lock(stack, 0, Mode::Read).is_err_and(gone);
        }
        self.is_released()
    }

    /// Whether it has been destroyed. Runs no code of the user's, and so says no for any view.
    #[inline]
    pub(super) fn is_released(self) -> bool {
        // SAFETY: the userdata keeps whatever its flag lies in.
        self.head.residence.get() != Residence::View && unsafe { self.head.flag.get().as_ref() }.is_dead()
    }
}

impl Stack<'_> {
    /// Leaves a duty for the end of the call, and gives a guard on `data`, which the duty keeps valid.
    pub(super) fn guard_until_end(&self, data: NonNull<u8>, duty: Duty) -> Guard {
        let spare = || SPARE_SEQUEL.try_with(Cell::take).ok().flatten();
        let mut sequel = self.take_sequel().or_else(spare).unwrap_or_default();
        sequel.0.push(duty);
        self.sequel.set(Some(NonNull::from(Box::leak(sequel))));
        // SAFETY: guards do not outlive their stack.
        let borrow = unsafe { Borrow::new(NonNull::from(&self.spare_flag), Mode::Read) };
        Guard { data, borrow: borrow.expect("the spare flag has only readers") }
    }

    /// Narrows a guard on a struct to its field, and sees to the field's change hook.
    #[inline]
    pub(super) fn narrow(&self, owner: Guard, offset: usize, hook: Option<Hook>) -> Guard {
        // SAFETY: callers pass the offset of a field of the guarded struct.
        let data = unsafe { owner.data.add(offset) };
        match hook {
            None => Guard { data, borrow: owner.borrow },
            Some(hook) => self.guard_until_end(data, Duty::Hook { hook, owner: owner.data, _borrow: owner.borrow }),
        }
    }

    #[inline]
    pub(super) fn take_sequel(&self) -> Option<Box<Sequel>> {
        // SAFETY: `guard_until_end` leaked this box.
        self.sequel.take().map(|sequel| unsafe { Box::from_raw(sequel.as_ptr()) })
    }

    /// Runs `work` and then the duties that it left, and turns a panic into a fault.
    #[inline(always)]
    pub(super) fn contain<R>(&self, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
        self.state.begin_use();
        let outcome = self.contain_in_use(work);
        self.state.end_use();
        outcome
    }

    /// The same for a caller that keeps the state open itself.
    #[inline(always)]
    pub(super) fn contain_in_use<R>(&self, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
        let _switched = self.state.current_thread.switch_to(self.l);
        let work = || self.state.entrance.holding(|| self.conclude(work()));
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(self.abandon(payload)))
    }

    /// After a panic the duties are dropped undone.
    #[cold]
    fn abandon(&self, payload: Box<dyn Any + Send>) -> Fault {
        quietly(&mut || drop(self.take_sequel()));
        Fault::panicked(payload)
    }

    /// Does the duties that were left. They are done after a failure too, since it may have come after a write.
    #[inline(always)]
    pub(super) fn conclude<R>(&self, outcome: Outcome<R>) -> Outcome<R> {
        if self.sequel.get().is_none() {
            return outcome;
        }
        let done = self.do_duties();
        outcome.and_then(|result| done.map(|()| result))
    }

    #[cold]
    fn do_duties(&self) -> Outcome<()> {
        let mut sequel = self.take_sequel().unwrap_or_default();
        let (tail, top) = (self.tail.replace(Tail::Closed), self.top());
        let mut outcome = Ok(());
        while let Some(duty) = sequel.0.pop() {
            let done = match &duty {
                // SAFETY: the duty holds the owner's borrow, and the hook was declared for the owner's type.
                Duty::Hook { hook, owner, .. } => unsafe { hook(*owner) },
                Duty::Temporary { value, write_back: Some(write_back) } if outcome.is_ok() => {
                    write_back.run(self, value)
                }
                Duty::Temporary { .. } => Ok(()),
            };
            outcome = outcome.and(done);
        }
        _ = SPARE_SEQUEL.try_with(|spare| spare.set(Some(sequel)));
        self.truncate(top);
        self.tail.set(tail);
        outcome
    }
}

impl Drop for Sequel {
    fn drop(&mut self) {
        // A later duty may point into an earlier one.
        while self.0.pop().is_some() {}
    }
}
