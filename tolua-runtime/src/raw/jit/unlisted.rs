//! Opens `LuaJIT`'s libraries where scripts cannot find them.

use mlua::{Function, Lua, Result, Table, Value};

use crate::raw::State;

/// Runs `open`, and gives what that would have added to `package.loaded`.
pub(super) fn while_unlisted<R>(lua: &Lua, open: impl FnOnce() -> Result<R>) -> Result<(R, Table)> {
    let registry = State::registry(lua)?;
    let loaded: Value = registry.raw_get("_LOADED")?;
    // Another list takes its place, while no finalizer can run and see that.
    let (private, was_collecting) = (lua.create_table()?, is_collecting(lua)?);
    lua.gc_stop();
    let opened = registry.raw_set("_LOADED", &private).and_then(|()| open());
    let restored = registry.raw_set("_LOADED", loaded);
    if was_collecting {
        lua.gc_restart();
    }
    opened.and_then(|opened| restored.map(|()| (opened, private)))
}

/// Opens `ffi`, unless it is open or was left out of the build. Otherwise any script could, and have it listed.
pub(super) fn open_ffi(lua: &Lua) -> Result<Option<Table>> {
    // Compiling such a number opens `ffi` exactly if it is not open. Opening it twice would void every type in use.
    let ((), opened) = while_unlisted(lua, || match lua.load("return 0LL").into_function() {
        Ok(_) | Err(mlua::Error::SyntaxError { .. }) => Ok(()),
        Err(error) => Err(error),
    })?;
    let Some(ffi) = opened.raw_get::<Option<Table>>("ffi")? else { return Ok(None) };
    // The VM points at tables that only this one keeps alive, and reads them until it has closed.
    State::registry(lua)?.raw_set(&ffi, true)?;
    keep_from_reopening(lua, &ffi)?;
    Ok(Some(ffi))
}

/// mlua has no call for this on `LuaJIT`.
fn is_collecting(lua: &Lua) -> Result<bool> {
    const LUA_GCISRUNNING: std::ffi::c_int = 9;
    // SAFETY: the closure only asks, and pushes the answer.
    unsafe { lua.exec_raw((), |l| mlua::ffi::lua_pushboolean(l, mlua::ffi::lua_gc(l, LUA_GCISRUNNING, 0))) }
}

/// Where the host lets scripts `require "ffi"`, they get the one that is open.
fn keep_from_reopening(lua: &Lua, ffi: &Table) -> Result<()> {
    let Some(preload) = State::registry(lua)?.raw_get::<Option<Table>>("_PRELOAD")? else { return Ok(()) };
    if preload.raw_get::<Value>("ffi")?.is_nil() {
        return Ok(());
    }
    preload.raw_set("ffi", lua.load("local ffi = ... return function() return ffi end").call::<Function>(ffi)?)
}
