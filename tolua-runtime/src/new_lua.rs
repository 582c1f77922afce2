//! Making a state that takes bindings on every VM.

use mlua::{Lua, LuaOptions, StdLib};

use crate::Result;

/// [`Lua::new`], for any VM. Luau takes bindings only in a state that was made here; the others take any.
///
/// On Luau the first call turns on the process-wide flag `LuauGcTraceUdata`. Like any use of Luau's flags, that must
/// not happen while another thread is running Luau.
///
/// # Panics
/// If there is no memory for the state.
#[must_use]
pub fn new_lua() -> Lua {
    new_lua_with(StdLib::ALL_SAFE, LuaOptions::default()).expect("cannot create a Lua state")
}

/// The same for [`Lua::new_with`].
///
/// # Errors
/// As that does.
pub fn new_lua_with(libraries: StdLib, options: LuaOptions) -> Result<Lua> {
    crate::raw::new_lua(|| Lua::new_with(libraries, options))
}
