//! Private copies of the standard functions that the glue needs, which scripts can neither reach nor have replaced.

use mlua::ffi::{self, lua_CFunction};
use mlua::{Function, Lua, Result, Table, Value};

use crate::raw::State;

pub(super) struct Libraries {
    pub(super) functions: Table,
    pub(super) ffi: Table,
    pub(super) jit_status: Function,
}

/// None if the JIT has not been opened, or if `ffi` is open and cannot be found.
pub(super) fn open(lua: &Lua) -> Result<Option<Libraries>> {
    let registry = State::registry(lua)?;
    let loaded: Table = registry.raw_get("_LOADED")?;
    let field = |table: Value, key| table.as_table().map_or(Ok(Value::Nil), |table| table.raw_get(key));
    let Value::Function(jit_status) = field(loaded.raw_get("jit")?, "status")? else { return Ok(None) };

    // Opening a library lists it as loaded, so another list takes its place, while no finalizer can run and see it.
    let (private, was_collecting) = (lua.create_table()?, is_collecting(lua)?);
    lua.gc_stop();
    let opened = registry.raw_set("_LOADED", &private).and_then(|()| open_privately(lua));
    let restored = registry.raw_set("_LOADED", &loaded);
    if was_collecting {
        lua.gc_restart();
    }
    let functions = opened.and_then(|functions| restored.map(|()| functions))?;

    let ffi = match private.raw_get::<Option<Table>>("ffi")? {
        Some(ffi) => {
            keep_from_reopening(lua, &registry, &ffi)?;
            Value::Table(ffi)
        }
        None => loaded.raw_get("ffi")?,
    };
    // The glue gets copies, since a host that offers `ffi` lets scripts change its table.
    let copy = lua.create_table()?;
    for name in ["cast", "typeof", "new", "gc"] {
        match field(ffi.clone(), name)? {
            Value::Function(function) if function.info().what == "C" => copy.raw_set(name, function)?,
            _ => return Ok(None),
        }
    }
    Ok(Some(Libraries { functions, ffi: copy, jit_status }))
}

/// mlua has no call for this on `LuaJIT`.
fn is_collecting(lua: &Lua) -> Result<bool> {
    const LUA_GCISRUNNING: std::ffi::c_int = 9;
    // SAFETY: the closure only asks, and pushes the answer.
    unsafe { lua.exec_raw((), |l| ffi::lua_pushboolean(l, ffi::lua_gc(l, LUA_GCISRUNNING, 0))) }
}

/// Gives the base functions, with `debug`'s `getmetatable` in place of theirs.
fn open_privately(lua: &Lua) -> Result<Table> {
    // Compiling such a number opens `ffi` exactly if it is not open. Opening it twice would void every type in use.
    lua.load("return 0LL").into_function()?;
    // SAFETY: the closure owns nothing. The new thread has globals of its own, and its errors are passed on.
    unsafe {
        lua.exec_raw((), |l| {
            let thread = ffi::lua_newthread(l);
            ffi::lua_newtable(l);
            ffi::lua_xpush(l, thread, -1);
            ffi::lua_replace(thread, ffi::LUA_GLOBALSINDEX);
            for open in [ffi::luaopen_base as lua_CFunction, ffi::luaopen_debug] {
                if ffi::lua_cpcall(thread, open, std::ptr::null_mut()) != ffi::LUA_OK {
                    ffi::lua_xmove(thread, l, 1);
                    ffi::lua_error(l);
                }
            }
            ffi::lua_getfield(l, -1, c"debug".as_ptr());
            ffi::lua_getfield(l, -1, c"getmetatable".as_ptr());
            ffi::lua_setfield(l, -3, c"getmetatable".as_ptr());
            ffi::lua_pop(l, 1);
            ffi::lua_replace(l, -2);
        })
    }
}

/// Where the host lets scripts `require "ffi"`, they get the one that is open.
fn keep_from_reopening(lua: &Lua, registry: &Table, ffi: &Table) -> Result<()> {
    let Some(preload) = registry.raw_get::<Option<Table>>("_PRELOAD")? else { return Ok(()) };
    if preload.raw_get::<Value>("ffi")?.is_nil() {
        return Ok(());
    }
    preload.raw_set("ffi", lua.load("local ffi = ... return function() return ffi end").call::<Function>(ffi)?)
}
