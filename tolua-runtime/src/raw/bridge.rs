//! Between our stack and mlua's values. Every use of mlua's undocumented API is in this file.

use std::cell::Cell;
use std::ffi::c_int;

use mlua::ffi;
use mlua::{FromLua, Function, IntoLua, Lua};

use super::call::{Body, Call};
use super::entrance::locked;
use super::fault::{Fault, Outcome, Results, narrow};
use super::slot::Slot;
use super::stack::Stack;
use super::state::State;

/// Runs `work` on the stack of mlua's current thread, and leaves that as it was.
#[inline]
pub(crate) fn with_stack<R>(lua: &Lua, state: &State, work: impl FnOnce(&Stack<'_>) -> Outcome<R>) -> Outcome<R> {
    struct Restore<'a>(&'a Stack<'a>, c_int);
    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            drop(self.0.take_sequel());
            self.0.truncate(self.1);
            self.0.state.end_use();
        }
    }
    locked(lua, || {
        // SAFETY: mlua calls on this thread itself. Room is made before anything is pushed.
        let stack = unsafe { Stack::new(lua.state(), state.entered()) };
        stack.reserve(0)?;
        state.begin_use();
        let _restore = Restore(&stack, stack.top());
        state.entrance.holding(|| stack.conclude(work(&stack)))
    })
}

/// Runs `work` under the lock that mlua holds whenever Lua runs.
#[cfg(feature = "send")]
#[inline]
pub(super) fn under_lock<R>(lua: &Lua, work: impl FnOnce() -> R) -> R {
    if !cfg!(feature = "luau") {
        return lua.exec_raw_lua(|_| work());
    }
    // Inside a destructor that Luau's collector runs, mlua refuses with a panic. This thread then has the lock already.
    let mut work = Some(work);
    let run = std::panic::AssertUnwindSafe(|| lua.exec_raw_lua(|_| work.take().map(|work| work())));
    match (std::panic::catch_unwind(run), work) {
        (_, Some(work)) => work(),
        (Ok(result), None) => result.expect("the work has been done"),
        (Err(payload), None) => std::panic::resume_unwind(payload),
    }
}

impl Slot<'_> {
    /// Converts the value with mlua's trait.
    #[inline]
    pub(crate) fn to_mlua<T: FromLua>(self) -> mlua::Result<T> {
        let lua = self.stack.state.lua()?;
        if lua.state() == self.stack.l {
            // SAFETY: the index is valid on mlua's thread, and there is room. mlua reads its own arguments so.
            return lua.exec_raw_lua(|raw| unsafe { T::from_stack(self.index, raw) });
        }
        self.to_mlua_across_threads(&lua)
    }

    #[cold]
    fn to_mlua_across_threads<T: FromLua>(self, lua: &Lua) -> mlua::Result<T> {
        lua.exec_raw_lua(|raw| {
            // SAFETY: room is made on mlua's thread, which is left as it was, before any code of the user's runs.
            let value = unsafe {
                let theirs = Stack::new(raw.state(), self.stack.state);
                theirs.reserve(0)?;
                let top = theirs.top();
                ffi::lua_xpush(self.stack.l, theirs.l, self.index);
                let value = raw.pop::<mlua::Value>();
                theirs.truncate(top);
                value?
            };
            T::from_lua(value, lua)
        })
    }
}

impl Stack<'_> {
    /// Pushes a value with mlua's trait. Must be inside [`Stack::carefully`] if a protected call may be running.
    #[inline]
    pub(crate) fn push_mlua(&self, value: impl IntoLua) -> Outcome<()> {
        self.state.lua()?.exec_raw_lua(|raw| {
            // SAFETY: our thread has room. On any other it is made, and the value then moves to ours.
            unsafe {
                let is_ours = raw.state() == self.l;
                if !is_ours {
                    Stack::new(raw.state(), self.state).reserve(0)?;
                }
                raw.push(value)?;
                if !is_ours {
                    ffi::lua_xmove(raw.state(), self.l, 1);
                }
            }
            Ok(())
        })
    }
}

/// An mlua function that runs the state's job, and so makes the calling thread mlua's current one.
pub(super) fn job_runner(lua: &Lua) -> mlua::Result<Function> {
    lua.create_function(|lua, ()| {
        if let Some(state) = State::of(lua) {
            // SAFETY: only `within_mlua` can reach this function.
            unsafe { state.run_job() };
        }
        Ok(())
    })
}

impl Call<'_> {
    /// Runs `body` where mlua knows which thread is running. In a coroutine that a script resumed, it does not.
    #[inline]
    pub(super) fn within_mlua(&self, body: Body) -> Results {
        if self.stack.state.lua()?.state() == self.stack.l { body(self) } else { self.through_mlua(body) }
    }

    /// The frame goes to the job, and the results come back, by way of the scratch thread.
    #[cold]
    fn through_mlua(&self, body: Body) -> Results {
        let (stack, l, state) = (&self.stack, self.stack.l, self.stack.state);
        // SAFETY: the scratch thread is only ever used from its top, and is left as it was found.
        let scratch = unsafe { Stack::new(state.scratch, state) };
        let (base, count) = (scratch.top(), stack.top());
        scratch.reserve(count.unsigned_abs() as usize)?;
        // SAFETY: the indices are valid, and room has been made.
        (1..=count).for_each(|index| unsafe { ffi::lua_xpush(l, scratch.l, index) });
        let mut outcome = Ok(0);
        let mut job = || {
            // SAFETY: this is the job's own frame on the same thread.
            let inner = unsafe { Stack::new(l, state) };
            let shift = inner.top();
            let shifted = |index: c_int| if index == 0 { 0 } else { index + shift };
            let call = Call {
                stack: inner,
                receiver: self.receiver.clone(),
                receiver_index: shifted(self.receiver_index),
                object_index: Cell::new(shifted(self.object_index.get())),
                first_argument: self.first_argument + shift,
                last_argument: self.last_argument + shift,
                ..*self
            };
            let moved = call.stack.contain(|| {
                scratch.hand_over(count, &call.stack)?;
                body(&call)
            });
            outcome = moved
                .map_err(|fault| fault.shifted(-shift))
                .and_then(|results| call.stack.hand_over(narrow(results), &scratch).map(|()| results));
        };
        // SAFETY: the runner is an mlua function, and the job does not raise.
        let called = unsafe { stack.run_as_job(state.fixtures.run_job_in_mlua, 0, 0, &mut job) };
        let outcome = if called { outcome } else { Err(stack.pop_error()) };
        let outcome = outcome.and_then(|results| scratch.hand_over(narrow(results), stack).map(|()| results));
        scratch.truncate(base);
        outcome
    }
}

impl Stack<'_> {
    /// Moves the values on top to another thread.
    fn hand_over(&self, count: c_int, other: &Stack<'_>) -> Result<(), Fault> {
        other.reserve(count.unsigned_abs() as usize)?;
        // SAFETY: the caller has that many values, and room has been made for them.
        unsafe { ffi::lua_xmove(self.l, other.l, count) };
        Ok(())
    }
}

/// Runs `open` with `l` as mlua's current thread, and pushes its result.
///
/// # Safety
/// `l` is running a C function whose frames own nothing. May raise.
#[cfg(feature = "module")]
pub(super) unsafe fn enter_module(l: *mut ffi::lua_State, open: impl FnOnce(&Lua) -> mlua::Value) {
    // SAFETY: the caller's promise.
    unsafe { Lua::entrypoint1(l, |lua| Ok(open(lua))) };
}
