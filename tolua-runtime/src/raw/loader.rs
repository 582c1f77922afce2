//! Being loaded by `require`, into a state that somebody else made and will close.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mlua::ffi::{self, lua_State};
use mlua::{IntoLua, Lua, Value};

use super::fault::Fault;
use super::{bridge, resident, vm};

/// Its address is the registry key of the thread that mlua calls on. Each library has its own.
static HOME: u8 = 0;

/// Its address is the registry key of a userdata that is finalized just before mlua's data, and then of `false`.
static OPEN: u8 = 0;

/// The body of a `luaopen_` function.
///
/// # Safety
/// `l` is the thread on which Lua has called that function, whose frame owns nothing. May raise.
pub unsafe fn open_module<R: IntoLua>(l: *mut lua_State, open: fn(&Lua) -> mlua::Result<R>) -> c_int {
    // SAFETY: the caller's promise. A C function has room for these values, and nothing is owned at any raise.
    unsafe {
        if !resident::keep_library_loaded() {
            refuse(l, "the module cannot keep its library loaded");
        }
        let watch = ffi::lua_rawgetp(l, ffi::LUA_REGISTRYINDEX, (&raw const OPEN).cast());
        ffi::lua_pop(l, 1);
        if watch == ffi::LUA_TBOOLEAN {
            refuse(l, "the Lua state is closing");
        }
        let home = home_thread(l);
        // mlua panics if Lua has no memory for its tables.
        if catch_unwind(|| _ = Lua::get_or_init_from_ptr(home)).is_err() {
            refuse(l, "not enough memory");
        }
        if watch == ffi::LUA_TNIL {
            watch_for_close(l);
        }
        let mut failed = false;
        // mlua would raise a userdata, which a host's error reporting cannot print.
        bridge::enter_module(l, |lua| {
            let opened = catch_unwind(AssertUnwindSafe(|| Ok(open(lua)?.into_lua(lua)?)));
            opened.unwrap_or_else(|payload| Err(Fault::panicked(payload))).unwrap_or_else(|fault| {
                failed = true;
                lua.create_string(fault.to_string()).map_or(Value::Nil, Value::String)
            })
        });
        if failed && ffi::lua_type(l, -1) == ffi::LUA_TNIL {
            refuse(l, "not enough memory");
        }
        if failed {
            ffi::lua_error(l);
        }
        1
    }
}

/// A thread that lasts as long as the state and is never suspended.
///
/// mlua keeps the thread that it first sees, and calls on it later. The one that runs `require` may be a coroutine,
/// and Lua 5.1 has no way from there to the main thread.
unsafe fn home_thread(l: *mut lua_State) -> *mut lua_State {
    let key = (&raw const HOME).cast();
    // SAFETY: the caller has room and may raise. Only this function writes to the key.
    unsafe {
        if ffi::lua_rawgetp(l, ffi::LUA_REGISTRYINDEX, key) == ffi::LUA_TNIL {
            ffi::lua_pop(l, 1);
            let is_main = ffi::lua_pushthread(l) == 1;
            if !is_main {
                ffi::lua_pop(l, 1);
                ffi::lua_newthread(l);
            }
            ffi::lua_pushvalue(l, -1);
            ffi::lua_rawsetp(l, ffi::LUA_REGISTRYINDEX, key);
        }
        let home = ffi::lua_tothread(l, -1);
        ffi::lua_pop(l, 1);
        home
    }
}

/// mlua would use its freed data if an older finalizer opened the module again.
unsafe fn watch_for_close(l: *mut lua_State) {
    unsafe extern "C-unwind" fn note_close(l: *mut lua_State) -> c_int {
        // SAFETY: a C function has room, and this one owns nothing.
        unsafe {
            ffi::lua_pushboolean(l, 0);
            ffi::lua_rawsetp(l, ffi::LUA_REGISTRYINDEX, (&raw const OPEN).cast());
        }
        0
    }
    // SAFETY: the caller has room and may raise. The userdata gets its finalizer only once the registry holds it.
    unsafe {
        vm::new_userdata(l, 0);
        ffi::lua_createtable(l, 0, 1);
        ffi::lua_pushcfunction(l, note_close);
        ffi::lua_setfield(l, -2, c"__gc".as_ptr());
        ffi::lua_pushvalue(l, -2);
        ffi::lua_rawsetp(l, ffi::LUA_REGISTRYINDEX, (&raw const OPEN).cast());
        ffi::lua_setmetatable(l, -2);
        ffi::lua_pop(l, 1);
    }
}

unsafe fn refuse(l: *mut lua_State, message: &'static str) -> ! {
    // SAFETY: the caller has room and owns nothing.
    unsafe {
        vm::push_bytes(l, message.as_bytes());
        ffi::lua_error(l)
    }
}
