//! Between our stack and mlua's values. Every use of mlua's undocumented API is in this file.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use mlua::ffi::lua_State;
use mlua::{FromLua, IntoLua, Lua};

use super::entrance::locked;
use super::fault::Outcome;
use super::slot::Slot;
use super::stack::Stack;
use super::state::State;

type ThreadCell = Cell<*mut lua_State>;

/// The cell in which mlua keeps the thread that it works on.
///
/// mlua sets it on entering a function of its own, and has no call for anyone else to. Each native call sets it here,
/// so that whatever Rust then calls runs on the calling coroutine, under its hook and in its traceback.
pub(super) struct CurrentThread {
    cell: Cell<*const ThreadCell>,
    /// Takes the writes once the state has closed, when mlua's memory may be gone.
    spare: ThreadCell,
}

/// Puts the previous thread back when it is dropped, so nothing may raise meanwhile.
pub(super) struct Switched<'a>(&'a CurrentThread, *mut lua_State);

impl CurrentThread {
    /// Finds the cell: the one word of mlua's state that names a new coroutine while that runs, and no longer after.
    pub(super) fn find(lua: &Lua) -> mlua::Result<Self> {
        let probe = lua.create_function(|lua, ()| {
            Ok(lua.exec_raw_lua(|raw| {
                let words = ptr::from_ref(raw).cast::<*mut lua_State>();
                // SAFETY: the words lie in mlua's state, whose pointers come before its one flag and its padding.
                (0..size_of_val(raw) / size_of::<usize>()).find(|&at| unsafe { words.add(at).read() } == raw.state())
            }))
        })?;
        let place: Option<usize> = lua.create_thread(probe)?.resume(())?;
        let cell = lua.exec_raw_lua(|raw| {
            let cell = ptr::from_ref(raw).cast::<ThreadCell>().wrapping_add(place?);
            // SAFETY: the probe has read this word.
            (unsafe { (*cell).get() } == raw.state()).then_some(cell)
        });
        let cell = cell.ok_or_else(|| mlua::Error::runtime("this version of mlua is laid out in an unknown way"))?;
        Ok(Self { cell: Cell::new(cell), spare: Cell::new(ptr::null_mut()) })
    }

    #[inline(always)]
    fn cell(&self) -> &ThreadCell {
        // SAFETY: the state's `WeakLua` keeps mlua's memory until `close`, and the state is used under mlua's lock.
        unsafe { &*self.cell.get() }
    }

    /// Makes `l`, which is running, mlua's thread.
    #[inline(always)]
    pub(super) fn switch_to(&self, l: *mut lua_State) -> Switched<'_> {
        Switched(self, self.cell().replace(l))
    }

    pub(super) fn close(&self) {
        self.cell.set(&raw const self.spare);
    }
}

impl Drop for Switched<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.cell().set(self.1);
    }
}

/// Runs `work` on the stack of mlua's current thread, and leaves that as it was.
#[inline]
pub(crate) fn with_stack<R>(lua: &Lua, state: &State, work: impl FnOnce(&Stack<'_>) -> Outcome<R>) -> Outcome<R> {
    struct Restore<'a>(&'a Stack<'a>, c_int);
    impl Drop for Restore<'_> {
        #[inline]
        fn drop(&mut self) {
            // Only a panic leaves one, and dropping none is a call too.
            if let Some(sequel) = self.0.take_sequel() {
                drop(sequel);
            }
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
        let _switched = self.stack.state.current_thread.switch_to(self.stack.l);
        // SAFETY: the index is valid on mlua's thread, and there is room. mlua reads its own arguments so.
        lua.exec_raw_lua(|raw| unsafe { T::from_stack(self.index, raw) })
    }
}

impl Stack<'_> {
    /// Pushes a value with mlua's trait. Must be inside [`Stack::carefully`] if a protected call may be running.
    #[inline]
    pub(crate) fn push_mlua(&self, value: impl IntoLua) -> Outcome<()> {
        let lua = self.state.lua()?;
        let _switched = self.state.current_thread.switch_to(self.l);
        // SAFETY: there is room on mlua's thread.
        Ok(lua.exec_raw_lua(|raw| unsafe { raw.push(value) })?)
    }
}

/// Runs `open` with `l` as mlua's current thread, and pushes its result.
///
/// # Safety
/// `l` is running a C function whose frames own nothing. May raise.
#[cfg(feature = "module")]
pub(super) unsafe fn enter_module(l: *mut lua_State, open: impl FnOnce(&Lua) -> mlua::Value) {
    // SAFETY: the caller's promise.
    unsafe { Lua::entrypoint1(l, |lua| Ok(open(lua))) };
}
