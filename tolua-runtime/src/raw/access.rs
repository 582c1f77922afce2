//! Borrowing the Rust value behind a userdata, and what must follow when the borrow is through a view.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use mlua::MaybeSend;

use super::fault::{Cause, Fault, Outcome, quietly};
use super::stack::{Stack, Tail};
use super::userdata::{Flags, Instance, Residence};
use crate::descriptor::{Hook, Storage};
use crate::object::{Borrow, BorrowFlag, Mode};
use crate::view::{InUse, Renewal, WriteBack, through_view};

/// A borrowed value.
pub struct Guard {
    pub(crate) data: NonNull<u8>,
    pub(crate) borrow: Borrow,
}

/// What is left to do when a call's own borrows have ended, last step first.
#[derive(Default)]
pub(crate) struct Sequel(Vec<Duty>);

thread_local! {
    /// A finished call's, emptied, which spares the next one two allocations.
    static SPARE_SEQUEL: Cell<Option<Box<Sequel>>> = const { Cell::new(None) };
}

pub(crate) enum Duty {
    /// Keeps the owner borrowed until the hook has run on it.
    Hook {
        hook: Hook,
        owner: NonNull<u8>,
        /// How many views lie between the root and the owner. None if the owner is in a getter's result.
        depth: Option<usize>,
        _borrow: Borrow,
    },
    /// Keeps a property's value while it is borrowed, and then gives it to the setter if it may have changed.
    Temporary {
        value: Temporary,
        write_back: Option<WriteBack>,
    },
    /// Keeps a view with its owner for the sake of a setter.
    Keep(#[expect(dead_code, reason = "it is only dropped")] InUse),
    Renew(Renewal),
    /// Measures an armed object that has been written to.
    Measure,
}

/// A boxed value that raw pointers may point into while it is moved about.
pub struct Temporary(NonNull<dyn Any>);

impl Temporary {
    pub(crate) fn new(value: impl Any + MaybeSend) -> Self {
        Self::stored(value)
    }

    /// For a part of a class or of a getter's result, which can go to another thread as that can.
    pub(crate) fn stored(value: impl Any) -> Self {
        Self(NonNull::from(Box::leak(Box::new(value) as Box<dyn Any>)))
    }

    #[inline]
    pub(crate) fn data(&self) -> NonNull<u8> {
        self.0.cast()
    }

    /// No part of the value is borrowed for writing.
    #[inline]
    pub(crate) fn is_of(&self, storage: &Storage) -> bool {
        // SAFETY: the box is this one's own.
        unsafe { self.0.as_ref() }.type_id() == (storage.id)()
    }

    /// None if it is of another type.
    pub(crate) fn into_inner<T: Any>(self) -> Option<T> {
        // SAFETY: `stored` leaked this box, which is now not dropped again.
        unsafe { Box::from_raw(std::mem::ManuallyDrop::new(self).0.as_ptr()) }.downcast().ok().map(|value| *value)
    }

    /// # Safety
    /// `place` is a value of the same type, borrowed for writing.
    #[inline]
    pub(crate) unsafe fn swap(&mut self, place: NonNull<u8>) {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::swap_nonoverlapping(self.data().as_ptr(), place.as_ptr(), size_of_val(self.0.as_ref())) };
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // SAFETY: `stored` leaked this box.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl Instance<'_> {
    /// Borrows the part of the value that lies at `offset`.
    #[inline]
    pub(crate) fn lock(self, stack: &Stack<'_>, offset: usize, mode: Mode) -> Outcome<Guard> {
        self.lock_or(offset, mode, || self.lock_slowly(stack, mode))
    }

    /// The same for as long as the call's function runs, beside its other arguments.
    #[inline]
    pub(crate) fn lend(self, stack: &Stack<'_>, offset: usize, mode: Mode) -> Outcome<Guard> {
        self.lock_or(offset, mode, || self.lend_view(stack, mode))
    }

    #[inline(always)]
    fn lock_or(self, offset: usize, mode: Mode, slowly: impl FnOnce() -> Outcome<Guard>) -> Outcome<Guard> {
        let flag = self.head.flag.get();
        // SAFETY: a cell outlives its borrows, and an inline value's userdata is on the stack until the call ends.
        // The offset was found for this class.
        unsafe {
            if (mode == Mode::Read || !self.head.has(Flags::CONST))
                && let Ok(borrow) = Borrow::new(flag, mode)
            {
                return Ok(Guard { data: flag.cast::<u8>().add(usize::from(self.head.reach) + offset), borrow });
            }
            let Guard { data, borrow } = slowly()?;
            Ok(Guard { data: data.add(offset), borrow })
        }
    }

    #[cold]
    pub(crate) fn lock_slowly(self, stack: &Stack<'_>, mode: Mode) -> Outcome<Guard> {
        let name = self.info.name;
        if mode == Mode::Write && self.head.has(Flags::CONST) {
            Err(Fault::new(Cause::Const(name)))
        } else if let Some((data, flag)) = through_view(self, mode)
            // SAFETY: the view keeps the flag's userdata, and so is as good as that on the stack.
            && let Some(borrow) = unsafe { Borrow::attempt(flag, mode) }
        {
            Ok(Guard { data, borrow })
        } else if mode == Mode::Write && self.head.flag.get() != BorrowFlag::refusing() && self.announce_write(stack) {
            self.lock(stack, 0, mode)
        } else if let Some(view) = self.view() {
            view.lock(self, stack, mode)
        } else if stack.lent_parts.is_sharing.get() && !self.is_released() {
            let flag = self.head.flag.get();
            // SAFETY: the flag's other borrows keep it, and the value follows it. Only a part that does not overlap
            // theirs is used.
            Ok(unsafe { Guard { data: flag.cast().add(self.head.reach.into()), borrow: Borrow::share(flag, mode) } })
        } else if self.is_released() {
            Err(Fault::new(Cause::Dead(name)))
        } else {
            Err(Fault::new(Cause::Busy(name)))
        }
    }

    /// Tells whoever relies on the value not changing. False if nobody did.
    fn announce_write(self, stack: &Stack<'_>) -> bool {
        // SAFETY: the userdata keeps whatever its flag lies in.
        if unsafe { self.head.flag.get().as_ref() }.is_armed() {
            stack.leave_duty(Duty::Measure);
        }
        // SAFETY: the userdata keeps its cell, or whatever else its flag lies in.
        unsafe {
            self.head
                .cell()
                .map_or_else(|| self.head.flag.get().as_ref().end_observation(), |cell| cell.as_ref().touch())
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
    pub(crate) fn is_released(self) -> bool {
        // SAFETY: the userdata keeps whatever its flag lies in.
        self.head.residence.get() != Residence::View && unsafe { self.head.flag.get().as_ref() }.is_dead()
    }
}

impl Stack<'_> {
    pub(crate) fn leave_duty(&self, duty: Duty) {
        let spare = || SPARE_SEQUEL.try_with(Cell::take).ok().flatten();
        let mut sequel = self.take_sequel().or_else(spare).unwrap_or_default();
        sequel.0.push(duty);
        self.sequel.set(Some(NonNull::from(Box::leak(sequel))));
    }

    /// Leaves a duty for the end of the call, and gives a guard on `data`, which the duty keeps valid.
    pub(crate) fn guard_until_end(&self, data: NonNull<u8>, duty: Duty) -> Guard {
        self.leave_duty(duty);
        // SAFETY: guards do not outlive their stack.
        let borrow = unsafe { Borrow::new(NonNull::from(&self.spare_flag), Mode::Read) };
        Guard { data, borrow: borrow.expect("the spare flag has only readers") }
    }

    /// Narrows a guard on the struct behind `instance` to its field, and sees to the field's change hook.
    #[inline]
    pub(crate) fn narrow(&self, instance: Instance<'_>, guard: Guard, offset: usize, hook: Option<Hook>) -> Guard {
        let Guard { data: owner, borrow } = guard;
        // SAFETY: callers pass the offset of a field of the guarded struct.
        let data = unsafe { owner.add(offset) };
        match hook {
            None => Guard { data, borrow },
            Some(hook) => {
                self.guard_until_end(data, Duty::Hook { hook, owner, depth: instance.depth(), _borrow: borrow })
            }
        }
    }

    /// Makes the hooks of several parts of one object run deepest first, since a hook may free what its owner holds.
    #[cold]
    pub(crate) fn order_hooks(&self) {
        if let Some(mut sequel) = self.take_sequel() {
            sequel.0.sort_by_key(|duty| if let Duty::Hook { depth, .. } = duty { *depth } else { None });
            self.sequel.set(Some(NonNull::from(Box::leak(sequel))));
        }
    }

    #[inline]
    pub(crate) fn take_sequel(&self) -> Option<Box<Sequel>> {
        // SAFETY: `guard_until_end` leaked this box.
        self.sequel.take().map(|sequel| unsafe { Box::from_raw(sequel.as_ptr()) })
    }

    /// Runs `work` and then the duties that it left, and turns a panic into a fault.
    #[inline(always)]
    pub(crate) fn contain<R>(&self, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
        self.state.begin_use();
        let outcome = self.contain_in_use(work);
        self.state.end_use();
        outcome
    }

    /// The same for a caller that keeps the state open itself.
    #[inline(always)]
    pub(crate) fn contain_in_use<R>(&self, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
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
    pub(crate) fn conclude<R>(&self, outcome: Outcome<R>) -> Outcome<R> {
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
                Duty::Hook { hook, owner, .. } => {
                    self.state.writes.count_hook();
                    // SAFETY: the duty holds the owner's borrow, and the hook was declared for the owner's type.
                    unsafe { hook(*owner) }
                }
                Duty::Temporary { value, write_back: Some(write_back) } if outcome.is_ok() => {
                    self.state.writes.count_hook();
                    write_back.run(self, value)
                }
                Duty::Measure => {
                    self.state.gc.after_armed_write(self);
                    Ok(())
                }
                Duty::Renew(renewal) => {
                    renewal.run(self);
                    Ok(())
                }
                Duty::Temporary { .. } | Duty::Keep(_) => Ok(()),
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
