//! Keeps a state and its objects to one thread at a time, with the `send` feature.
//!
//! mlua holds its lock whenever Lua runs, and that guards all of ours too. It holds none while it closes a state, so
//! the first of our functions that Lua calls then claims the objects for the closing thread.

use std::cell::UnsafeCell;
use std::sync::Arc;

use mlua::{Lua, WeakLua};

use crate::object::{Gate, Header};

/// Has no destructor to run, like the rest of the state. Empty until it is opened, and after it is closed.
#[derive(Default)]
pub(crate) struct Entrance(UnsafeCell<Option<(Arc<Gate>, WeakLua)>>);

/// Runs `work` under mlua's lock.
#[inline]
pub(crate) fn locked<R>(lua: &Lua, work: impl FnOnce() -> R) -> R {
    crate::raw::bridge::under_lock(lua, work)
}

impl Entrance {
    /// The reference must not be kept across [`Entrance::close`].
    #[inline]
    fn get(&self) -> Option<&(Arc<Gate>, WeakLua)> {
        // SAFETY: the state is used by one thread at a time, and is not closed while it is in use.
        unsafe { &*self.0.get() }.as_ref()
    }

    pub(crate) fn open(&self, lua: &Lua) {
        let weak = lua.weak();
        let gate =
            Gate::new(Box::new(move |work| weak.try_upgrade().into_iter().for_each(|lua| locked(&lua, &mut *work))));
        // SAFETY: nothing has used the state yet.
        unsafe { *self.0.get() = Some((gate, lua.weak())) };
    }

    /// Comes before the thread that runs Lua touches the state or an object.
    #[inline]
    pub(crate) fn enter(&self) {
        if let Some((gate, _)) = self.get().filter(|(_, lua)| lua.try_upgrade().is_none()) {
            gate.claim();
        }
    }

    /// For a caller that has entered, and keeps the state in use: makes handles cheap for `work`.
    #[inline]
    pub(crate) fn holding<R>(&self, work: impl FnOnce() -> R) -> R {
        match self.get() {
            Some((gate, _)) => gate.holding(work),
            None => work(),
        }
    }

    /// Puts an object under this state's lock. False if another state has it.
    #[inline]
    pub(crate) fn admit(&self, header: &Header) -> bool {
        self.get().is_some_and(|(gate, _)| header.home.move_to(gate))
    }

    /// Comes after the last use of any object.
    pub(crate) fn close(&self) {
        // SAFETY: the state is not in use, and nothing else can reach it.
        if let Some((gate, _)) = unsafe { &mut *self.0.get() }.take() {
            gate.close();
        }
    }
}
