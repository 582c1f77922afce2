//! From what a script has thrown to an error for Rust.

use std::ffi::c_int;
use std::sync::Arc;

use bstr::ByteSlice;
use mlua::ffi::{self, lua_State};
use mlua::{Error, Value};

use super::traceback::{self, HEADER};
use super::{NO_MEMORY, thrown_string};
use crate::error::Thrown;
use crate::gc::Reference;
use crate::raw::{Fault, Outcome, Slot, Stack, State, vm};

/// Leaves the error as it is, and gives the state its report. The upvalue is the state.
pub(crate) unsafe extern "C-unwind" fn message_handler(l: *mut lua_State) -> c_int {
    // SAFETY: a message handler has the error at 1 and room, and may raise. Nothing is owned until nothing can.
    unsafe {
        ffi::lua_settop(l, 1);
        let state = State::of_closure(l);
        // Nothing would free what a closed state was given.
        if push_report(l, l, 1) && !state.is_closed() {
            state.errors.set_report(state.depth.get(), traceback::text_at(l, vm::top(l)));
        }
        ffi::lua_settop(l, 1);
    }
    1
}

/// Gives the report of an error that has ended the coroutine after it. With no coroutine, a message handler is calling.
#[cfg(feature = "async")]
pub(crate) unsafe extern "C-unwind" fn report(l: *mut lua_State) -> c_int {
    // SAFETY: a C function has room and may raise, and the frame keeps the coroutine.
    unsafe {
        ffi::lua_settop(l, 2);
        let thread = ffi::lua_tothread(l, 2);
        c_int::from(if thread.is_null() { push_report(l, l, 2) } else { push_report(l, thread, 0) })
    }
}

/// Pushes the text of the error at 1, with the traceback of `thread` from `level` down. A game's `__G__TRACKBACK__`
/// sees the error first, and may give the text. False for a memory error, for which only Luau calls a handler.
///
/// # Safety
/// May raise. Needs the room that a C function is given.
unsafe fn push_report(l: *mut lua_State, thread: *mut lua_State, level: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        if vm::string(l, 1) == Some(NO_MEMORY.as_bytes()) {
            return false;
        }
        ffi::lua_pushglobaltable(l);
        // Raw, since a game may have made reading an undefined global an error.
        vm::push_bytes(l, b"__G__TRACKBACK__");
        if ffi::lua_rawget(l, -2) != ffi::LUA_TFUNCTION || !call_for_text(l) {
            ffi::lua_pushcfunction(l, tostring);
            if !call_for_text(l) {
                vm::push_bytes(l, b"an error whose '__tostring' fails");
            }
        }
        if !vm::string(l, vm::top(l)).unwrap_or_default().contains_str(&HEADER[1..]) {
            vm::push_bytes(l, b"\n");
            ffi::luaL_traceback(l, thread, std::ptr::null(), level);
            ffi::lua_concat(l, 3);
        }
    }
    true
}

/// Calls the function on top with the error at 1, and says whether it has given a string.
unsafe fn call_for_text(l: *mut lua_State) -> bool {
    // SAFETY: the caller has pushed a function, and has room.
    unsafe {
        ffi::lua_pushvalue(l, 1);
        ffi::lua_pcall(l, 1, 1, 0) == ffi::LUA_OK && ffi::lua_type(l, -1) == ffi::LUA_TSTRING
    }
}

unsafe extern "C-unwind" fn tostring(l: *mut lua_State) -> c_int {
    // SAFETY: it is called with one argument, and owns nothing.
    unsafe { ffi::luaL_tolstring(l, 1, std::ptr::null_mut()) };
    1
}

impl Stack<'_> {
    /// Turns the error on top into a fault, after a call that had the message handler and ran at `depth`.
    #[cold]
    pub(crate) fn pop_handled_error(&self, depth: u32) -> Fault {
        self.pop_reported_error(self.state.errors.take_report(depth))
    }

    /// The same after any other protected call.
    #[cold]
    pub(crate) fn pop_error(&self) -> Fault {
        self.pop_reported_error(None)
    }

    /// `report` is the error's text with its traceback.
    pub(crate) fn pop_reported_error(&self, report: Option<String>) -> Fault {
        let value = self.last();
        let error = match value.string() {
            Some(bytes) => self.string_error(bytes, report.as_deref()),
            None => match value.to_mlua() {
                Ok(Value::Error(error)) => {
                    self.state.errors.recover(&error).or_else(|| Some(with_traceback(*error, report.as_deref())))
                }
                _ => None,
            },
        };
        let error = error.map_or_else(|| self.keep_thrown(value, report), Ok);
        self.truncate(value.index - 1);
        error.map_or_else(|fault| fault, Fault::from)
    }

    /// None if the string could not be read back from mlua's usual error.
    fn string_error(&self, bytes: &[u8], report: Option<&str>) -> Option<Error> {
        let identified = self.state.errors.identify(&bytes.to_str_lossy(), report.map_or("", traceback::frames));
        let shows_string = |report: &&str| thrown_string(report).is_some_and(|(string, _)| string.as_bytes() == bytes);
        identified.or_else(|| report.filter(shows_string).map(Error::runtime))
    }

    fn keep_thrown(&self, value: Slot<'_>, report: Option<String>) -> Outcome<Error> {
        let state = self.state;
        let text = report.or_else(|| Some(value.string()?.to_str_lossy().into_owned()));
        let text = text.unwrap_or_else(|| format!("a script raised a {} value", value.type_name()));
        // A finalizer could throw again at each attempt.
        if state.is_closed() || state.errors.is_keeping.replace(true) {
            return Err(Fault::failed(text));
        }
        state.sweep_thrown();
        let reference = (!value.is_nil()).then(|| state.gc.anchor(value)).transpose();
        state.errors.is_keeping.set(false);
        let text = Arc::from(text);
        state.errors.list_thrown(&text, reference?);
        Ok(Error::external(Thrown { text }))
    }

    /// Pushes the value that an error stands for, or returns false if it was thrown in another state.
    pub(crate) fn push_thrown(&self, thrown: &Thrown) -> bool {
        let found = self.state.errors.find_thrown(|text| Arc::ptr_eq(text, &thrown.text));
        found.map(|(_, reference)| self.push_thrown_reference(reference)).is_some()
    }

    pub(super) fn push_thrown_reference(&self, reference: Option<Reference>) {
        if !reference.is_some_and(|reference| self.state.gc.push_anchored(self, reference)) {
            self.push_nil();
        }
    }
}

/// mlua gives the error of one of its functions a traceback, but not that of a hook.
fn with_traceback(error: Error, report: Option<&str>) -> Error {
    let Some((_, frames)) = report.and_then(traceback::split) else { return error };
    match error {
        Error::CallbackError { .. } | Error::MemoryError(_) => error,
        Error::RuntimeError(message) => Error::RuntimeError(traceback::join(&message, frames)),
        _ => Error::CallbackError { traceback: format!("{}{frames}", &HEADER[1..]), cause: Arc::new(error) },
    }
}
