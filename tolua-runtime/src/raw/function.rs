//! Lua functions that Rust keeps, and calling them.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi;
use mlua::{Lua, WeakLua};

use super::call::MAX_DEPTH;
use super::fault::{Fault, Outcome};
use super::slot::{Slot, kinds};
use super::stack::Stack;
use super::state::State;
use super::vm::{self, AnyKey, Reader};
use super::{locked, with_stack};

/// A function in a slot, which belongs to the state and to no coroutine. Its owner shares it, and reports each
/// change in the number of holders.
pub(crate) struct ScriptFunction {
    lua: WeakLua,
    /// Valid while `lua` can be upgraded.
    state: NonNull<State>,
    slot: c_int,
    holders: Cell<usize>,
    /// How many of its holders are mirrored in Lua.
    mirrored: Cell<u32>,
    anchored: Cell<bool>,
}

// SAFETY: its cells are used only under the state's lock, or by the one thread that closes the state.
#[cfg(feature = "send")]
unsafe impl Send for ScriptFunction {}
// SAFETY: as above.
#[cfg(feature = "send")]
unsafe impl Sync for ScriptFunction {}

impl ScriptFunction {
    /// Keeps a function, or something with `__call`.
    pub(crate) fn new(value: Slot<'_>) -> Outcome<Self> {
        let state = value.stack.state;
        if !value.is(kinds::FUNCTION) && !value.has_call_event()? {
            return Err(value.mismatch("function"));
        }
        let (lua, slot, anchored) = (state.lua()?.weak(), value.anchor()?, Cell::new(true));
        Ok(Self { lua, state: NonNull::from(state), slot, holders: Cell::new(1), mirrored: Cell::new(0), anchored })
    }

    pub(crate) fn slot(&self) -> c_int {
        self.slot
    }

    #[inline]
    fn with_state<R>(&self, work: impl FnOnce(&Lua, &State) -> R) -> Option<R> {
        // SAFETY: the state's memory lasts until Lua is closed, which `lua` prevents.
        self.lua.try_upgrade().map(|lua| locked(&lua, || work(&lua, unsafe { self.state.as_ref() })))
    }

    /// Anchors the function exactly if some holder is not mirrored.
    #[inline]
    fn update_anchor(&self) {
        let wanted = self.holders.get() > self.mirrored.get() as usize;
        if wanted != self.anchored.get()
            && self.with_state(|_, state| state.set_anchor(self.slot, wanted)) == Some(true)
        {
            self.anchored.set(wanted);
        }
    }

    #[inline]
    pub(crate) fn count_holder(&self, change: isize) {
        let count = || {
            self.holders.set(self.holders.get().saturating_add_signed(change));
            self.update_anchor();
        };
        // Once the state has begun to close, the count no longer matters.
        if cfg!(feature = "send") { self.with_state(|_, _| count()).unwrap_or(()) } else { count() }
    }

    /// Only for the state's own thread.
    pub(super) fn count_mirror(&self, change: i32) {
        self.mirrored.set(self.mirrored.get().saturating_add_signed(change));
        self.update_anchor();
    }

    /// Pushes the function, if it belongs to this stack's state and is still there.
    #[inline]
    pub(super) fn try_push(&self, stack: &Stack<'_>) -> bool {
        // The address of a closed state may have been reused.
        if self.state != NonNull::from(stack.state) || self.lua.try_upgrade().is_none() {
            return false;
        }
        // SAFETY: there is room.
        unsafe { stack.state.push_slot(stack.l, self.slot, self.anchored.get()) };
        let is_there = !stack.last().is_nil();
        if !is_there {
            stack.truncate(stack.top() - 1);
        }
        is_there
    }

    #[inline]
    pub(crate) fn push(&self, stack: &Stack<'_>) -> Outcome<()> {
        if self.try_push(stack) { Ok(()) } else { self.push_from_garbage(stack) }
    }

    #[cold]
    fn push_from_garbage(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.wake_all_garbage()?;
        let lost = || Fault::failed("the callback belongs to another Lua state, or has been collected");
        self.try_push(stack).then_some(()).ok_or_else(lost)
    }

    /// Runs `work` on the function's state.
    #[inline]
    pub(crate) fn enter<R>(&self, work: impl FnOnce(&Stack<'_>) -> Outcome<R>) -> Outcome<R> {
        let entered = self.with_state(|lua, state| (!state.is_closed()).then(|| with_stack(lua, state, work)));
        entered.flatten().unwrap_or_else(|| Err(Fault::failed("the callback's Lua state has been closed")))
    }
}

impl Drop for ScriptFunction {
    fn drop(&mut self) {
        self.with_state(|_, state| state.free_slot(self.slot));
    }
}

impl Slot<'_> {
    /// Keeps the value, which is not nil, in a slot of the state's.
    pub(crate) fn anchor(self) -> Outcome<c_int> {
        let (stack, mut slot) = (self.stack, 0);
        self.push_copy();
        // SAFETY: the closure owns nothing, and is given the value.
        unsafe { stack.protect(1, 0, || slot = stack.state.fill_slot(stack.l, None)) }?;
        stack.state.set_anchor(slot, true);
        Ok(slot)
    }

    #[cold]
    fn has_call_event(self) -> Outcome<bool> {
        let (stack, top) = (self.stack, self.stack.top());
        // Every object has the event, only to refuse the call.
        if self.instance().is_some() || !self.is(kinds::TABLE | kinds::USERDATA) {
            return Ok(false);
        }
        stack.push_bytes(b"__call")?;
        // SAFETY: the index is valid and there is room.
        let found = unsafe {
            ffi::lua_getmetatable(stack.l, self.index) != 0
                && Reader::of_table(stack.l, top + 2).get(AnyKey::at(stack.l, top + 1)).is_some()
        };
        stack.truncate(top);
        Ok(found)
    }
}

impl Stack<'_> {
    /// Pushes the message handler, which must come just before the function.
    #[inline]
    pub(crate) fn push_handler(&self) -> c_int {
        // SAFETY: there is room.
        unsafe { vm::fetch(self.l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.on_error) };
        self.top()
    }

    /// Calls the function above the handler with the values above that, and gives the first result's slot.
    #[inline]
    pub(crate) fn call_above(&self, handler: c_int, results: c_int) -> Outcome<Slot<'_>> {
        let depth = self.state.depth.get();
        if depth >= MAX_DEPTH {
            return Err(super::call::too_deep());
        }
        self.state.depth.set(depth + 1);
        // SAFETY: the caller has pushed the handler, a function and its arguments; the results fit in the room.
        let status = unsafe { ffi::lua_pcall(self.l, self.top() - handler - 1, results, handler) };
        self.state.depth.set(depth);
        if status != ffi::LUA_OK {
            return Err(self.pop_handled_error(depth + 1));
        } else if results > 4 || results == ffi::LUA_MULTRET {
            self.reserve(0)?;
        }
        Ok(Slot { stack: self, index: handler + 1 })
    }
}
