//! Private copies of the standard functions that the glue needs, which scripts can neither reach nor have replaced.

use mlua::ffi::{self, lua_CFunction};
use mlua::{Function, Lua, Result, Table, Value};

use super::unlisted;
use crate::raw::State;

pub(super) struct Libraries {
    pub(super) functions: Table,
    pub(super) ffi: Table,
    pub(super) jit_status: Function,
}

/// None if the JIT has not been opened, or if `ffi` is open and cannot be found.
pub(super) fn open(lua: &Lua) -> Result<Option<Libraries>> {
    let (ffi, loaded) = (unlisted::confine_scripts(lua)?, State::registry(lua)?.raw_get::<Value>("_LOADED")?);
    let field = |table: Value, key| table.as_table().map_or(Ok(Value::Nil), |table| table.raw_get(key));
    let Value::Function(jit_status) = field(field(loaded.clone(), "jit")?, "status")? else { return Ok(None) };
    let ffi = ffi.map_or_else(|| field(loaded, "ffi"), |ffi| Ok(Value::Table(ffi)))?;
    let (functions, _) = unlisted::while_unlisted(lua, || open_privately(lua))?;
    // The glue gets copies, since a host that offers `ffi` lets scripts change its table.
    let copy = lua.create_table()?;
    for name in ["cast", "typeof", "new", "gc", "string"] {
        match field(ffi.clone(), name)? {
            Value::Function(function) if function.info().what == "C" => copy.raw_set(name, function)?,
            _ => return Ok(None),
        }
    }
    Ok(Some(Libraries { functions, ffi: copy, jit_status }))
}

/// Gives the base functions, with `debug`'s `getmetatable` in place of theirs.
fn open_privately(lua: &Lua) -> Result<Table> {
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
