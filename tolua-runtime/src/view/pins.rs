//! An element's view is remembered only weakly. Once it or a view into it has a peer, it is *pinned*: its owner keeps
//! it, as a key of the extras.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::ViewSlot;
use super::identity::erase;
use crate::raw::peer::extra;
use crate::raw::{Flags, Instance, Outcome, Stack, vm};

/// So many elements are pinned before the first look at whether they are still there.
pub(super) const FIRST_SWEEP: u32 = 16;

/// Pins the instance and the views above it, if it is a view.
///
/// # Safety
/// May raise. `index` holds the instance. Needs room for five values.
pub(crate) unsafe fn pin(l: *mut lua_State, index: c_int, mut instance: Instance<'_>) {
    // SAFETY: a view's extras hold its owner. Nothing here runs a finalizer.
    unsafe {
        ffi::lua_pushvalue(l, index);
        while let Some(view) = instance.view() {
            view.is_pinned.set(true);
            let Some(owner) = view.owner().filter(|owner| owner.head.has(Flags::EXTRAS)) else { break };
            if let Some(owner) = owner.view() {
                owner.pins_left.set(owner.pins_left.get().saturating_sub(1));
            }
            let at = ffi::lua_gettop(l);
            vm::push_user_value(l, at);
            vm::fetch(l, -1, extra::OWNER);
            vm::push_user_value(l, at + 2);
            ffi::lua_pushvalue(l, at);
            ffi::lua_pushboolean(l, 1);
            ffi::lua_rawset(l, -3);
            ffi::lua_settop(l, at + 2);
            ffi::lua_replace(l, at);
            ffi::lua_settop(l, at);
            instance = owner;
        }
        ffi::lua_pop(l, 1);
    }
}

impl Stack<'_> {
    /// Lets go of the elements that Rust has removed from a map, each time that the pinned ones have doubled.
    #[inline]
    pub(super) fn sweep_pins(&self, map: ViewSlot<'_>) -> Outcome<()> {
        if map.view.pins_left.get() == 0 { self.sweep_pins_now(map) } else { Ok(()) }
    }

    #[cold]
    fn sweep_pins_now(&self, map: ViewSlot<'_>) -> Outcome<()> {
        let (top, mut survivors) = (self.top(), 0_u32);
        if let Some(pinned) = self.list_parts(map.object(), true)? {
            pinned.each(|element| {
                if !element.instance.is_dead(self) {
                    survivors = survivors.saturating_add(1);
                } else if self.push_views(Some(map.object()), false) {
                    // SAFETY: the extras are on top, and there is room.
                    unsafe { erase(self, self.top(), element.slot.index, None) };
                }
                Ok(())
            })?;
        }
        map.view.pins_left.set(survivors.saturating_add(FIRST_SWEEP));
        self.truncate(top);
        Ok(())
    }
}
