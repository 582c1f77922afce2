//! A Lua value that Rust holds, such as a callback's function.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::lua_State;
use mlua::{Lua, WeakLua};

use super::Collector;
use super::references::Reference;
use crate::raw::{Fault, Outcome, Slot, Stack, State, kinds, locked, vm, with_stack};

/// It belongs to the state and to no coroutine. Its owner shares it, and reports each change in the number of holders.
pub(crate) struct HeldValue {
    lua: WeakLua,
    /// Valid while `lua` can be upgraded.
    state: NonNull<State>,
    pub(super) reference: Reference,
    holders: Cell<u32>,
    /// How many of its holders are published edges.
    published: Cell<u32>,
    is_anchored: Cell<bool>,
    /// Whether Lua would clear its reference while its holder awaits a finalizer.
    pub(super) is_cleared_early: bool,
}

// SAFETY: its cells are used only under the state's lock, or by the one thread that closes the state.
#[cfg(feature = "send")]
unsafe impl Send for HeldValue {}
// SAFETY: sharing it gives no other way to the cells.
#[cfg(feature = "send")]
unsafe impl Sync for HeldValue {}

impl HeldValue {
    /// Keeps a value other than nil, for one holder. May run finalizers.
    pub(crate) fn keep(value: Slot<'_>) -> Outcome<Self> {
        let (stack, gc) = (value.stack, &value.stack.state.gc);
        let lua = stack.state.lua()?.weak();
        // SAFETY: scripts may run on a stack's thread.
        unsafe { gc.step_if_due(stack.l) };
        let (reference, is_anchored) = (gc.anchor(value)?, Cell::new(true));
        gc.pacer.count_new(size_of::<Self>());
        let is_cleared_early = vm::CLEARS_BEFORE_RESURRECTING || value.is(kinds::USERDATA);
        let (holders, published) = (Cell::new(1), Cell::new(0));
        Ok(Self { lua, state: gc.state, reference, holders, published, is_anchored, is_cleared_early })
    }

    /// Runs `work` under the state's lock, unless the state has begun to close.
    #[inline]
    fn with_state<R>(&self, work: impl FnOnce(&Lua, &State) -> R) -> Option<R> {
        // SAFETY: the state's memory lasts until Lua is closed, which `lua` prevents.
        self.lua.try_upgrade().map(|lua| locked(&lua, || work(&lua, unsafe { self.state.as_ref() })))
    }

    /// Runs `work` on the value's state.
    #[inline]
    pub(crate) fn enter<R>(&self, work: impl FnOnce(&Stack<'_>) -> Outcome<R>) -> Outcome<R> {
        let entered = self.with_state(|lua, state| (!state.is_closed()).then(|| with_stack(lua, state, work)));
        entered.flatten().unwrap_or_else(|| Err(Fault::failed("the callback's Lua state has been closed")))
    }

    #[inline]
    fn has_wrong_anchor(&self) -> bool {
        (self.holders.get() > self.published.get()) != self.is_anchored.get()
    }

    /// Anchors the value exactly if some holder is not published.
    #[inline]
    fn update_anchor(&self, gc: &Collector) {
        if self.has_wrong_anchor() && gc.set_anchor(self.reference, !self.is_anchored.get()) {
            self.is_anchored.set(!self.is_anchored.get());
        }
    }

    #[inline]
    pub(crate) fn count_holder(&self, change: i32) {
        let count = || {
            self.holders.set(self.holders.get().checked_add_signed(change).expect("too many clones of one callback"));
            if self.has_wrong_anchor() {
                self.with_state(|_, state| self.update_anchor(&state.gc));
            }
        };
        // Once the state has begun to close, the count no longer matters.
        if cfg!(feature = "send") { self.with_state(|_, _| count()).unwrap_or(()) } else { count() }
    }

    /// Only for the collector that it [belongs to](HeldValue::belongs_to).
    #[inline]
    pub(super) fn count_published(&self, gc: &Collector, change: i32) {
        self.published.set(self.published.get().saturating_add_signed(change));
        self.update_anchor(gc);
    }

    #[inline]
    pub(super) fn belongs_to(&self, gc: &Collector) -> bool {
        // The address of a closed state may have been reused.
        self.state == gc.state && self.lua.try_upgrade().is_some()
    }

    /// Pushes the value, if it belongs to this stack's state and has not been cleared.
    #[inline]
    pub(super) fn try_push(&self, stack: &Stack<'_>) -> bool {
        let gc = &stack.state.gc;
        // SAFETY: a stack has room.
        self.belongs_to(gc) && unsafe { gc.references.push(stack.l, self.reference, self.is_anchored.get()) }
    }

    #[inline]
    pub(crate) fn push(&self, stack: &Stack<'_>) -> Outcome<()> {
        if self.try_push(stack) { Ok(()) } else { self.push_from_garbage(stack) }
    }

    #[cold]
    fn push_from_garbage(&self, stack: &Stack<'_>) -> Outcome<()> {
        if self.belongs_to(&stack.state.gc) {
            stack.state.gc.resurrect_all();
        }
        let lost = || Fault::failed("the callback belongs to another Lua state, or has been collected");
        self.try_push(stack).then_some(()).ok_or_else(lost)
    }
}

impl Drop for HeldValue {
    fn drop(&mut self) {
        self.with_state(|_, state| state.gc.remove_reference(self.reference));
    }
}

impl Collector {
    /// Keeps a value other than nil until its reference is [removed](Collector::remove_reference). May run finalizers.
    #[inline]
    pub(crate) fn anchor(&self, value: Slot<'_>) -> Outcome<Reference> {
        let (stack, l) = (value.stack, value.stack.l);
        // A protected call may run finalizers as it returns, and they may use the room up.
        while !self.state().is_closed() {
            // SAFETY: a slot's index is valid, and a stack has room.
            if let Some(reference) = unsafe { self.add_reference(l, value.index, true) } {
                return Ok(reference);
            }
            // SAFETY: the closure owns nothing.
            unsafe { stack.protect(0, 0, || self.reserve(l)) }?;
        }
        Err(Fault::failed("the Lua state is closing"))
    }

    /// Pushes what [`Collector::anchor`] has kept. False, with nothing pushed, once the state has closed.
    pub(crate) fn push_anchored(&self, stack: &Stack<'_>, reference: Reference) -> bool {
        // SAFETY: a stack has room.
        unsafe { self.references.push(stack.l, reference, true) }
    }

    /// [`References::insert`](super::references::References::insert), with the pacer told.
    #[inline]
    pub(super) unsafe fn add_reference(&self, l: *mut lua_State, index: c_int, is_anchored: bool) -> Option<Reference> {
        // SAFETY: the contracts are the same.
        unsafe { self.references.insert(l, index, is_anchored) }.inspect(|_| self.pacer.count_references(1))
    }

    #[inline]
    pub(crate) fn remove_reference(&self, reference: Reference) {
        self.references.remove(reference);
        self.pacer.count_references(-1);
    }
}
