//! From Lua 5.3 on, the `table` library edits a view by single assignments. Two of them need to know the whole edit.

use std::ffi::CStr;

use crate::raw::{Outcome, Slot, Stack, vm};

impl Stack<'_> {
    /// Whether the running metamethod was called by this function of the `table` library.
    pub(super) fn is_called_by_table(&self, name: &CStr) -> Outcome<bool> {
        let (l, top, mut is_caller) = (self.l, self.top(), false);
        // SAFETY: a native function is running, and there is room. The closure owns nothing, and is given the caller.
        unsafe {
            if vm::HAS_INTEGERS && vm::push_calling_c_function(l) {
                self.protect(1, 0, || is_caller = vm::is_library_function(l, 1, c"table", name))?;
            }
        }
        self.truncate(top);
        Ok(is_caller)
    }

    /// Pushes the value that `table.insert` is making room for, if that is the caller.
    pub(super) fn value_for_table_insert(&self) -> Outcome<Option<Slot<'_>>> {
        // Its frame has the list, the position, the value and then the element that it is shifting.
        // SAFETY: a native function is running, and there is room.
        let push = |index| unsafe { vm::push_callers_value(self.l, index) };
        Ok((self.is_called_by_table(c"insert")? && push(4) && push(3)).then(|| self.last()))
    }
}
