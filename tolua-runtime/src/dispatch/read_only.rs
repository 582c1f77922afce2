//! Refuses a write to a key that has a getter and no setter. Stored in Lua, the value would hide the engine's.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use crate::raw::vm::{self, Found};
use crate::raw::{Slot, Stack, State, call, chain};

const SUBJECT: c_int = 1;
const KEY: c_int = 2;

/// Raises, unless the getter is `shadowable`.
///
/// # Safety
/// The frame is a `__newindex` event's, which owns nothing, and `getter` has just been found.
#[cold]
pub(crate) unsafe fn refuse_unless_shadowable(l: *mut lua_State, state: &State, getter: Found) {
    // SAFETY: nothing has changed the stack since the getter was found.
    if unsafe { chain::native(state, getter) }.is_some_and(crate::descriptor::Entry::is_shadowable) {
        return;
    }
    // SAFETY: the frame has a subject and a key, and dropping the rest makes room.
    let stack = unsafe {
        vm::truncate(l, KEY);
        Stack::new(l, state)
    };
    let slot = |index| Slot { stack: &stack, index };
    let class = slot(SUBJECT).instance().map(|this| this.info).or_else(|| slot(SUBJECT).class_table());
    let message = message(&slot(KEY).describe_key(), class.map(|class| class.name));
    // SAFETY: the message is all that is owned, and `raise` takes it.
    unsafe { call::raise(l, state, message) }
}

fn message(key: &str, class: Option<&str>) -> String {
    let owner = class.map_or_default(|class| format!(" of '{class}'"));
    format!("cannot assign {key}{owner}: it is read-only")
}

/// The setter of a read-only variable in a module that another binder's events serve, since those do not refuse it.
/// Its upvalues are the state and the variable's name.
pub(crate) unsafe extern "C-unwind" fn refusing_setter(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues, and the emptied frame has room.
    let stack = unsafe {
        ffi::lua_settop(l, 0);
        ffi::lua_pushvalue(l, ffi::lua_upvalueindex(2));
        Stack::new(l, State::of_closure(l))
    };
    let message = message(&stack.last().describe_key(), None);
    // SAFETY: the message is all that is owned, and `raise` takes it.
    unsafe { call::raise(l, stack.state(), message) }
}
