//! The end of a state, when Lua finalizes its userdata.
//!
//! A finalizer that collects garbage while Lua closes runs all the later ones inside itself. The state's own may so
//! come in the middle of a call that is using an object, and then it waits for that call to end.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use mlua::ffi::{self, lua_State};

use super::fault::quietly;
use super::state::State;

#[derive(Default)]
pub(super) struct Closing {
    /// How many pieces of work, beside the calls that the depth counts, are running that the state must outlast.
    users: Cell<u32>,
    is_due: Cell<bool>,
    has_begun: Cell<bool>,
}

impl State {
    /// Keeps the state open until [`State::end_use`]. Nothing may raise between the two.
    #[inline(always)]
    pub(crate) fn begin_use(&self) {
        self.closing.users.update(|users| users + 1);
    }

    /// Any object may be gone afterwards.
    #[inline(always)]
    pub(crate) fn end_use(&self) {
        self.closing.users.update(|users| users - 1);
        self.close_if_due();
    }

    /// Comes after a call from Lua has been taken off the depth, by which it has kept the state open.
    #[inline(always)]
    pub(super) fn close_if_due(&self) {
        if self.closing.is_due.get() {
            self.close_unless_used();
        }
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.closing.has_begun.get()
    }

    #[cold]
    fn close_unless_used(&self) {
        let is_used = self.closing.users.get() > 0 || self.depth.get() > 0;
        self.closing.is_due.set(is_used);
        if !is_used {
            self.close();
        }
    }

    fn close(&self) {
        self.closing.has_begun.set(true);
        self.metatables.clear();
        self.classes.clear();
        self.natives.clear();
        self.names.clear();
        #[cfg(change_marks)]
        self.recall.clear();
        self.steppers.clear();
        self.writes.clear();
        self.errors.clear();
        for object in self.pool.take() {
            let mut object = Some(object);
            quietly(&mut || drop(object.take()));
        }
        // SAFETY: with no metatable known, no userdata is recognised.
        unsafe { self.gc.close() };
        self.current_thread.close();
        self.lua.take();
        self.entrance.close();
    }
}

pub(super) unsafe extern "C-unwind" fn close(l: *mut lua_State) -> c_int {
    // SAFETY: only the collector can reach this function, and only with the state's userdata.
    unsafe { &*ffi::lua_touserdata(l, 1).cast::<State>() }.entered().close_unless_used();
    0
}

/// Stands in for `close` where there is no `__gc`.
pub(super) unsafe extern "C" fn destroy(_: *mut lua_State, state: *mut c_void) {
    // SAFETY: the VM passes the state's memory. It is closing or was never installed, so no Lua value is touched.
    unsafe { &*state.cast::<State>() }.entered().close_unless_used();
}
