//! The moments at which the collector works: as objects are made, as each of Lua's cycles ends, and on request.

use std::cell::Cell;
use std::ffi::c_int;
use std::time::Instant;

use mlua::ffi::{self, lua_State};

use super::Collector;
use super::pacer::{STEP, Work};
use crate::object::Stage;
use crate::raw::{Outcome, Stack, State, vm};

#[derive(Default)]
pub(super) struct Steps {
    /// Whether something is waiting to hear of the end of Lua's next cycle.
    has_sentinel: Cell<bool>,
    cycles: Cell<u64>,
    /// The number of the cycle after the last one in which [`Collector::collect_until`] has ended a pass.
    next_budgeted_pass: Cell<u64>,
    is_running: Cell<bool>,
    is_manual: Cell<bool>,
}

impl Collector {
    /// Does a bounded amount of work, if enough has been made since the last. Never raises: a failure puts it off.
    ///
    /// # Safety
    /// Scripts may run on the thread.
    #[inline(always)]
    pub(crate) unsafe fn step_if_due(&self, l: *mut lua_State) {
        if self.pacer.is_step_due() {
            // SAFETY: the thread can be called on, and a step makes its own room.
            self.step(&unsafe { Stack::new(l, self.state()) });
        }
        if self.heap.is_due() {
            // SAFETY: the thread can be called on.
            unsafe { self.tend_heap(l) };
        }
    }

    /// How many of Lua's cycles have been seen to end.
    pub(super) fn cycles(&self) -> u64 {
        self.steps.cycles.get()
    }

    #[cold]
    fn step(&self, stack: &Stack<'_>) {
        let l = stack.l;
        // SAFETY: asking does not raise.
        let orders = self.pacer.begin_step(unsafe { vm::heap_size(l) }, self.objects.total());
        self.heap.count_step();
        if orders.publish > 0 && !self.steps.is_manual.get() {
            drop(self.exclusively(stack, || {
                let progress = self.publish(stack, orders.publish)?;
                self.pacer.end_step(progress.spent, progress.has_ended_pass);
                Ok(())
            }));
        }
        if orders.report == 0 && !orders.hurry && self.steps.has_sentinel.get() {
            return;
        }
        drop(stack.contain(|| {
            stack.reserve(0)?;
            self.post_sentinel(stack)?;
            // SAFETY: the closure owns nothing.
            unsafe {
                stack.protect(0, 0, || {
                    if orders.report > 0 {
                        vm::report_allocation(l, orders.report);
                    }
                    if orders.hurry {
                        vm::end_pause(l);
                    }
                })
            }
        }));
    }

    /// Runs `work`, unless this is inside other such work, which a finalizer has interrupted.
    fn exclusively(&self, stack: &Stack<'_>, work: impl FnOnce() -> Outcome<()>) -> Outcome<()> {
        if self.steps.is_running.replace(true) {
            return Ok(());
        }
        let top = stack.top();
        let outcome = stack.contain(|| stack.reserve(0).and_then(|()| work()));
        stack.truncate(top);
        self.steps.is_running.set(false);
        outcome
    }

    /// Leaves a userdata for the collector to find, whose finalizer tells us that a cycle has ended. It is finalized
    /// before the objects that are older than it.
    fn post_sentinel(&self, stack: &Stack<'_>) -> Outcome<()> {
        let l = stack.l;
        if self.steps.has_sentinel.get() || self.state().is_closing() {
            return Ok(());
        }
        // SAFETY: the closure owns nothing.
        unsafe {
            stack.protect(0, 0, || {
                vm::new_userdata(l, 0);
                vm::expect_finalizer(l);
                ffi::lua_createtable(l, 0, 1);
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state().fixtures.state);
                ffi::lua_pushcclosure(l, on_cycle, 1);
                ffi::lua_setfield(l, -2, c"__gc".as_ptr());
                // A finalizer may have posted another meanwhile.
                if !self.steps.has_sentinel.replace(true) {
                    ffi::lua_setmetatable(l, -2);
                }
            })
        }
    }

    /// `is_requested` if the program has asked for every cycle to be freed.
    fn end_cycle(&self, stack: &Stack<'_>, is_requested: bool) -> Outcome<()> {
        let share = self.pacer.end_cycle(self.objects.count(Stage::Unpublished)).filter(|_| !is_requested);
        let outcome = self.exclusively(stack, || {
            self.settle_unreachable(stack, share.is_none())?;
            match share {
                _ if self.steps.is_manual.get() && !is_requested => {}
                // A share would only overrun the budget that has just paid for a whole pass.
                Some(_) if self.steps.next_budgeted_pass.get() == self.steps.cycles.get() => {}
                Some(share) => self.publish_share(stack, share)?,
                None => self.publish_all(stack)?,
            }
            if self.pacer.should_shrink(self.objects.total(), is_requested) {
                self.objects.shrink();
                self.stale.borrow_mut().shrink_to_fit();
                self.shrink_identity_maps(stack)?;
            }
            Ok(())
        });
        self.pacer.rest();
        outcome
    }

    /// A pass that was under way has not visited the newest objects, so another follows if the share allows.
    fn publish_share(&self, stack: &Stack<'_>, share: Work) -> Outcome<()> {
        let was_under_way = self.publisher.is_under_way();
        let progress = self.publish(stack, share)?;
        if was_under_way && progress.has_ended_pass {
            self.publish(stack, share - progress.spent)?;
        }
        Ok(())
    }

    /// Publishes every object and settles the unreachable. Lua's collector has just ended a cycle.
    pub(crate) fn settle(&self, stack: &Stack<'_>) -> Outcome<()> {
        self.end_cycle(stack, true)
    }

    pub(super) fn is_manual(&self) -> bool {
        self.steps.is_manual.get()
    }

    pub(crate) fn set_manual(&self, is_manual: bool) {
        self.steps.is_manual.set(is_manual);
    }

    /// Works in steps until the deadline, or until a cycle ends, which gives true. Each cycle has one pass.
    pub(crate) fn collect_until(&self, stack: &Stack<'_>, deadline: Option<Instant>) -> Outcome<bool> {
        let (steps, cycle) = (&self.steps, self.steps.cycles.get());
        // Inside a finalizer no cycle could end.
        // SAFETY: asking does not raise.
        if steps.is_running.get() || unsafe { vm::heap_size(stack.l) }.is_none() || self.state().is_closing() {
            return Ok(false);
        }
        self.post_sentinel(stack)?;
        loop {
            let mut has_ended = false;
            if steps.next_budgeted_pass.get() <= cycle {
                self.exclusively(stack, || {
                    let has_ended_pass = self.publish(stack, STEP)?.has_ended_pass;
                    steps.next_budgeted_pass.set(cycle + u64::from(has_ended_pass));
                    Ok(())
                })?;
            } else {
                // SAFETY: the closure owns nothing.
                unsafe { stack.protect(0, 0, || has_ended = vm::step(stack.l)) }?;
                stack.run_finalizers();
                // A generational collector's step is a whole collection, and does not say so.
                has_ended |= steps.cycles.get() > cycle + 1;
            }
            if has_ended || deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(has_ended);
            }
        }
    }
}

unsafe extern "C-unwind" fn on_cycle(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with the state, and nothing here raises.
    let stack = unsafe { Stack::new(l, State::of_closure(l)) };
    let gc = &stack.state.gc;
    gc.steps.cycles.set(gc.steps.cycles.get() + 1);
    if !stack.state.is_closing() {
        drop(gc.end_cycle(&stack, false));
    }
    gc.steps.has_sentinel.set(false);
    drop(gc.post_sentinel(&stack));
    0
}
