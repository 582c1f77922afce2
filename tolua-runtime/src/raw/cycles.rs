//! When objects are parked, and what becomes of the condemned.
//!
//! New objects are parked in small batches, so that a cycle that dies young is ordinary garbage. All are parked once
//! in each of the collector's cycles, which visits them anyway.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::Lua;
use mlua::ffi::{self, lua_State};
use rustc_hash::FxHashMap;

use super::fault::{Outcome, quietly};
use super::mirror::Mirror;
use super::stack::Stack;
use super::state::State;
use super::userdata::Flags;
use super::{finalizer, vm, with_stack};
use crate::object::{self, AnyWeak, Header, Mark, Ownership};

/// How many new objects make a batch.
const BATCH: usize = 128;
/// How many of the last batch are looked at again. An object is often given its callback just after its birth.
const OVERLAP: usize = 16;
/// While no object holds anything, this many new objects are left to the collector's next cycle.
const REST: usize = 7 * BATCH;

#[derive(Default)]
pub(super) struct Cycles {
    pub(super) mirrors: RefCell<FxHashMap<NonNull<Header>, Mirror>>,
    pub(super) condemned: RefCell<Vec<AnyWeak>>,
    /// How many were left condemned when they were last looked at.
    left_condemned: Cell<usize>,
    /// Traced objects since the last batch.
    young: Cell<usize>,
    /// How many of those are to be passed over.
    rest: Cell<usize>,
    /// Whether something is waiting to hear of the collector's next cycle.
    has_sentinel: Cell<bool>,
    is_due: Cell<bool>,
    is_running: Cell<bool>,
    is_manual: Cell<bool>,
}

impl Cycles {
    #[inline]
    pub(super) fn count_new(&self, traced: bool) {
        if traced && !self.is_manual.get() {
            self.young.set(self.young.get() + 1);
            self.is_due.set(self.has_batch() || !self.has_sentinel.get());
        }
    }

    #[inline]
    fn has_batch(&self) -> bool {
        self.young.get() >= BATCH + self.rest.get()
    }

    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.is_due.get()
    }

    pub(super) fn clear(&self) {
        self.mirrors.take();
        self.condemned.take();
    }
}

/// How much to look at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Young,
    /// Once in each of the collector's cycles.
    All,
}

impl State {
    /// Parks every object and settles the condemned. The collector must not be in the middle of its finalizers.
    pub(crate) fn settle_cycles(&self, lua: &Lua) -> Outcome<()> {
        with_stack(lua, self, |stack| stack.pass(Pass::All))
    }

    pub(crate) fn set_manual_cycles(&self, lua: &Lua, manual: bool) -> Outcome<()> {
        with_stack(lua, self, |stack| {
            self.cycles.is_manual.set(manual);
            stack.post_sentinel()
        })
    }
}

impl Stack<'_> {
    /// Called for a new object when something is due. A failure only puts the work off.
    #[cold]
    pub(super) fn tend_cycles(&self) {
        let cycles = &self.state.cycles;
        cycles.is_due.set(false);
        drop(self.contain(|| {
            self.post_sentinel()?;
            if cycles.has_batch() { self.pass(Pass::Young) } else { Ok(()) }
        }));
    }

    fn pass(&self, pass: Pass) -> Outcome<()> {
        let (cycles, top) = (&self.state.cycles, self.top());
        if cycles.is_running.replace(true) {
            return Ok(());
        }
        let outcome = self.contain(|| {
            self.reserve(0)?;
            self.settle_condemned(pass)?;
            let traced = &self.state.objects[1];
            let mut place = if pass == Pass::All { 0 } else { traced.borrow().len().saturating_sub(BATCH + OVERLAP) };
            cycles.young.set(0);
            cycles.rest.set(if cycles.mirrors.borrow().is_empty() { REST } else { 0 });
            // Phantoms are added to the list on the way, and are parked in their turn.
            while let Some(cell) = { traced.borrow().get(place).copied() } {
                // SAFETY: a listed object's link keeps its cell.
                if unsafe {
                    !cell.as_ref().flag.is_watched() && object::has_edges(cell, &|class| self.state.traces(class))
                } {
                    cycles.rest.set(0);
                    // SAFETY: as above.
                    self.park(&unsafe { AnyWeak::new(cell) })?;
                    self.truncate(top);
                }
                place += 1;
            }
            Ok(())
        });
        self.truncate(top);
        cycles.is_running.set(false);
        outcome
    }

    /// Destroys the condemned that hold only each other, and parts the dead from their userdata.
    fn settle_condemned(&self, pass: Pass) -> Outcome<()> {
        let (state, cycles) = (self.state, &self.state.cycles);
        if pass == Pass::Young && cycles.condemned.borrow().len() <= 2 * cycles.left_condemned.get() {
            return Ok(());
        }
        let is_condemned = |object: &AnyWeak| state.owns(object.header()) && object.header().is(Mark::Condemned);
        // One that Lua still holds is waiting for its own finalizer.
        let is_ready = |object: &AnyWeak| pass == Pass::All || object.header().is(Mark::Unheld);
        let (ready, mut left): (Vec<_>, Vec<_>) =
            cycles.condemned.take().into_iter().filter(is_condemned).partition(is_ready);
        object::destroy_unreachable(&ready, &quietly);
        let mut outcome = Ok(());
        for object in ready {
            if !is_condemned(&object) {
                continue;
            }
            if object.header().flag.is_dead() {
                state.release(object.cell(), object.header());
            } else if pass == Pass::All && object.header().is(Mark::Doubted) {
                outcome = outcome.and(self.pardon(&object));
            } else {
                // Its holder may be garbage whose finalizer is still to come, and a pardon would keep their cycle.
                object.header().mark(Mark::Doubted, pass == Pass::All || object.header().is(Mark::Doubted));
                left.push(object);
            }
        }
        cycles.left_condemned.set(left.len());
        cycles.condemned.borrow_mut().append(&mut left);
        outcome
    }

    /// A destructor or a finalizer has handed the object to somebody, so it lives on as any other.
    fn pardon(&self, object: &AnyWeak) -> Outcome<()> {
        let (header, top) = (object.header(), self.top());
        // SAFETY: the object is linked to this state, and there is room.
        let Some(head) = (unsafe { self.state.push_userdata(self.l, header) }) else { return Ok(()) };
        header.mark(Mark::Condemned, false);
        header.mark(Mark::Doubted, false);
        header.mark(Mark::Unheld, header.info.ownership == Ownership::Counted || head.has(Flags::PHANTOM));
        let slot = self.last();
        let outcome = slot.instance().map_or(Ok(()), |instance| finalizer::reprieve(slot, instance));
        self.truncate(top);
        outcome
    }

    /// Leaves a userdata for the collector to find, whose finalizer tells us that a cycle has ended. It is finalized
    /// before the objects that are older than it.
    fn post_sentinel(&self) -> Outcome<()> {
        let (cycles, l) = (&self.state.cycles, self.l);
        let is_wanted = !cycles.is_manual.get() && !self.state.objects[1].borrow().is_empty();
        if cycles.has_sentinel.get() || !is_wanted || self.state.is_closing() {
            return Ok(());
        }
        self.reserve(0)?;
        // SAFETY: the closure owns nothing.
        unsafe {
            self.protect(0, 0, || {
                vm::new_userdata(l, 0);
                vm::expect_finalizer(l);
                ffi::lua_createtable(l, 0, 1);
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.state);
                ffi::lua_pushcclosure(l, on_collection, 1);
                ffi::lua_setfield(l, -2, c"__gc".as_ptr());
                ffi::lua_setmetatable(l, -2);
                cycles.has_sentinel.set(true);
            })
        }
    }
}

unsafe extern "C-unwind" fn on_collection(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with the state, and nothing here raises.
    let stack = unsafe { Stack::new(l, State::of_closure(l)) };
    let cycles = &stack.state.cycles;
    if !cycles.is_manual.get() && !stack.state.is_closing() {
        drop(stack.pass(Pass::All));
    }
    cycles.has_sentinel.set(false);
    drop(stack.post_sentinel());
    0
}
