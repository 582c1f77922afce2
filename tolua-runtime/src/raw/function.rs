//! Lua functions that Rust keeps, and calling them.

use std::ffi::c_int;

use mlua::ffi;

use super::call::MAX_DEPTH;
use super::fault::Outcome;
use super::slot::{Slot, kinds};
use super::stack::Stack;
use super::vm::{self, AnyKey, Reader};
use crate::gc::HeldValue;

impl Slot<'_> {
    /// Keeps a function, or something with `__call`.
    pub(crate) fn keep_function(self) -> Outcome<HeldValue> {
        if !self.is(kinds::FUNCTION) && !self.has_call_event()? {
            return Err(self.mismatch("function"));
        }
        HeldValue::keep(self)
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
