//! Keeps some of `LuaJIT`'s libraries where scripts cannot find them.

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

/// Keeps scripts from what mlua leaves them of `LuaJIT`'s unsafe libraries. Gives `ffi`, if that had to be opened.
pub(super) fn confine_scripts(lua: &Lua) -> Result<Option<Table>> {
    withhold_libraries(lua)?;
    open_ffi(lua)
}

/// These are as strong as `debug`, and so stay only beside that. A string buffer hands out pointers, and what watches
/// or inspects traces would hand out the glue's private functions.
fn withhold_libraries(lua: &Lua) -> Result<()> {
    let registry = State::registry(lua)?;
    let [loaded, preload] = ["_LOADED", "_PRELOAD"].map(|list| registry.raw_get::<Option<Table>>(list));
    let lists = [loaded?, preload?];
    let loaded = |name| lists[0].as_ref().map_or(Ok(Value::Nil), |loaded| loaded.raw_get(name));
    if !loaded("debug")?.is_nil() {
        return Ok(());
    }
    if let Value::Table(jit) = loaded("jit")? {
        ["attach", "util"].into_iter().try_for_each(|name| jit.raw_set(name, Value::Nil))?;
    }
    lists.iter().flatten().try_for_each(|list| {
        ["jit.util", "jit.profile", "string.buffer"].into_iter().try_for_each(|name| list.raw_set(name, Value::Nil))
    })
}

/// Opens `ffi`, unless it is open or was left out of the build. Otherwise any script could, and have it listed.
fn open_ffi(lua: &Lua) -> Result<Option<Table>> {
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
