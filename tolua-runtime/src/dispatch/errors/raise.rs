//! From a fault to the Lua error that a native function raises.

use std::ffi::c_int;
use std::sync::Arc;

use mlua::Error;
use mlua::ffi::{self, lua_State};

use super::log::Kept;
use super::traceback::{self, Rethrower};
use super::{NO_MEMORY, RUNTIME_ERROR, parts_of_caused, peel, thrown_string};
use crate::error::Thrown;
use crate::raw::{Contained, Fault, Stack, State, vm};

/// An error that lies on the stack, and owns nothing in Rust.
#[derive(Clone, Copy)]
#[must_use]
pub(crate) enum Prepared {
    /// The value is on top.
    Value,
    /// The frame holds a call, which throws the value.
    Rethrow,
    /// Nothing is on the stack.
    NoMemory,
}

/// Raises `message`, with the calling script's position in front.
///
/// # Safety
/// No caller owns anything, and the frame has room.
#[cold]
pub(crate) unsafe fn raise(l: *mut lua_State, state: &State, message: String) -> ! {
    // SAFETY: the caller's promise. The fault is dropped before anything can raise.
    unsafe {
        let prepared = Stack::new(l, state).prepare_error(Fault::verbatim(message), 1, Fault::to_string);
        prepared.raise(l, state)
    }
}

impl Prepared {
    /// # Safety
    /// No caller owns anything, and the stack is as it was prepared.
    pub(crate) unsafe fn raise(self, l: *mut lua_State, state: &State) -> ! {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Value => {}
                Self::Rethrow => ffi::lua_call(l, vm::top(l) - 1, 1),
                Self::NoMemory => {
                    exceed_memory_limit(l, state);
                    vm::push_bytes(l, NO_MEMORY.as_bytes());
                }
            }
            ffi::lua_error(l)
        }
    }
}

/// From Lua 5.4 on, `lua_error` knows a memory error by its text. Before, only a failed allocation raises one.
///
/// # Safety
/// May raise. Needs room for one value.
unsafe fn exceed_memory_limit(l: *mut lua_State, state: &State) {
    /// `LuaJIT` and Luau refuse a larger userdata with another error.
    const LARGEST: usize = 0x7fff_0000;
    if cfg!(any(feature = "lua54", feature = "lua55")) {
        return;
    }
    let limit = state.try_lua().and_then(|lua| {
        let limit = lua.set_memory_limit(0).ok()?;
        lua.set_memory_limit(limit).ok().map(|_| limit)
    });
    if let Some(limit @ 1..=LARGEST) = limit {
        // SAFETY: the caller's promise.
        unsafe { ffi::lua_newuserdata(l, limit) };
    }
}

impl Stack<'_> {
    /// Empties the frame and puts the error for `fault` there. Unless a script threw it, `describe` words it, and it
    /// gets the position of the function at `level`.
    #[cold]
    pub(crate) fn prepare_error(
        &self,
        fault: Fault,
        level: c_int,
        describe: impl FnOnce(&Fault) -> String,
    ) -> Prepared {
        self.state.begin_use();
        let message = describe(&fault);
        self.truncate(0);
        let pushed = self.push_error(&fault, &message, level);
        let prepared = pushed.map(|frames| frames.map_or(Prepared::NoMemory, |frames| self.add_frames(&frames)));
        drop((fault, message));
        self.state.sweep_thrown();
        self.state.end_use();
        prepared.unwrap_or_else(|Failed| {
            if self.last().string() == Some(NO_MEMORY.as_bytes()) { Prepared::NoMemory } else { Prepared::Value }
        })
    }

    /// Pushes the value, and gives the frames that it has come through. None for a memory error.
    fn push_error(&self, fault: &Fault, message: &str, level: c_int) -> Result<Option<String>, Failed> {
        let (error, frames) = fault.error().map(peel).unzip();
        let (string, frames, level, cause) = match error.and_then(|error| self.origin(error, fault.error_text())) {
            Some(Origin::NoMemory) => return Ok(None),
            Some(Origin::Kept((text, reference))) => {
                self.push_thrown_reference(reference);
                return Ok(Some(traceback::frames(&text).to_owned()));
            }
            Some(Origin::String { string, frames, cause }) => (string, frames, None, cause),
            // A `RuntimeError` is no more than its text.
            None => {
                let cause = error.filter(|error| !matches!(error, Error::RuntimeError(_)));
                (message, frames.unwrap_or_default(), Some(level), cause)
            }
        };
        // SAFETY: the closure owns nothing, and has a C function's room.
        self.attempt(1, &mut || unsafe {
            // The protected call is one more level.
            level.inspect(|level| ffi::luaL_where(self.l, level + 1));
            vm::push_bytes(self.l, string.as_bytes());
            ffi::lua_concat(self.l, 1 + c_int::from(level.is_some()));
        })?;
        if let Some(cause) = cause.filter(|_| !self.state.is_closed()) {
            // SAFETY: the string has just been pushed.
            let raised = unsafe { traceback::text_at(self.l, self.top()) };
            self.state.errors.remember(raised, Contained(Some(cause.clone())));
        }
        Ok(Some(frames.to_owned()))
    }

    /// None if the error, whose text is given, is Rust's own.
    fn origin<'e>(&self, error: &'e Error, text: &'e str) -> Option<Origin<'e>> {
        let log = &self.state.errors;
        if let Some((message, frames, cause)) = parts_of_caused(error) {
            return Some(Origin::String { string: message, frames, cause: Some(cause) });
        } else if let Error::ExternalError(inner) = error
            && let Some(Thrown { text }) = inner.downcast_ref()
        {
            return log.find_thrown(|other| Arc::ptr_eq(other, text)).map(Origin::Kept);
        }
        // The rest goes by the text, so that it also sees through an error type of the user's that adds no words.
        let is_memory = text.trim_start_matches(RUNTIME_ERROR).strip_prefix("memory error: ") == Some(NO_MEMORY);
        if is_memory || matches!(error, Error::MemoryError(_)) {
            return Some(Origin::NoMemory);
        }
        let text = text.strip_prefix(RUNTIME_ERROR)?;
        let kept = log.find_thrown(|other| **other == *text).map(Origin::Kept);
        kept.or_else(|| thrown_string(text).map(|(string, frames)| Origin::String { string, frames, cause: None }))
    }

    /// Puts a call under the value, if that is needed to show `frames`. It is left out if it cannot be made.
    fn add_frames(&self, frames: &str) -> Prepared {
        let l = self.l;
        // SAFETY: neither closure owns anything, and each has a C function's room.
        let is_added = !frames.is_empty()
            && unsafe {
                self.attempt(1, &mut || traceback::push_callers(l)).is_ok() && {
                    let rethrower = Rethrower::new(frames, &traceback::text_at(l, 2));
                    self.truncate(1);
                    rethrower.is_some_and(|it| self.attempt(ffi::LUA_MULTRET, &mut || it.push(l)).is_ok())
                }
            };
        if !is_added {
            self.truncate(1);
            return Prepared::Value;
        }
        // SAFETY: the value is at 1, under the function and its other arguments.
        unsafe {
            vm::push_copy(l, 1);
            ffi::lua_remove(l, 1);
        }
        Prepared::Rethrow
    }

    fn attempt(&self, results: c_int, work: &mut dyn FnMut()) -> Result<(), Failed> {
        // SAFETY: each caller's closure owns nothing and does not panic.
        unsafe { self.run_as_job(0, results, work) }.then_some(()).ok_or(Failed)
    }
}

/// The memory or the C stack has run out, and Lua's own error is on top.
struct Failed;

/// What an `mlua::Error` was in Lua.
enum Origin<'e> {
    NoMemory,
    /// A script threw a value that the state has kept.
    Kept(Kept),
    /// A script threw a string, which may stand for a Rust error.
    String {
        string: &'e str,
        frames: &'e str,
        cause: Option<&'e Error>,
    },
}
