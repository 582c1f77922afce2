//! An element's view is remembered only weakly. Once it or a view into it has a peer, it is *pinned*: its owner keeps
//! it, as a key of the extras.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::identity::{Site, erase};
use super::{View, ViewSlot};
use crate::raw::peer::{self, extra};
use crate::raw::{Flags, Instance, Outcome, Slot, Stack, vm};

/// So many elements are pinned before the first look at whether they are still there.
pub(super) const FIRST_SWEEP: u32 = 16;

/// Pins the instance and the views above it, if it is a view.
///
/// # Safety
/// May raise. `index` holds the instance. Needs room for five values.
pub(crate) unsafe fn pin(l: *mut lua_State, index: c_int, instance: Instance<'_>) {
    instance.path().for_each(|view| view.is_pinned.set(true));
    // SAFETY: the caller's promise.
    unsafe { keep(l, index, instance, |_| true) };
}

/// Gives the instance, and each view above it, to its owner to keep, if it is `wanted`.
///
/// # Safety
/// As for [`pin`].
unsafe fn keep(l: *mut lua_State, index: c_int, mut instance: Instance<'_>, wanted: fn(&View) -> bool) {
    // SAFETY: a view's extras hold its owner. Nothing here runs a finalizer.
    unsafe {
        ffi::lua_pushvalue(l, index);
        while let Some(view) = instance.view() {
            let Some(owner) = view.owner().filter(|owner| owner.head.has(Flags::EXTRAS)) else { break };
            if let Some(owner) = owner.view() {
                owner.pins_left.set(owner.pins_left.get().saturating_sub(1));
            }
            let at = ffi::lua_gettop(l);
            vm::push_user_value(l, at);
            vm::fetch(l, -1, extra::OWNER);
            if wanted(view) {
                vm::push_user_value(l, at + 2);
                ffi::lua_pushvalue(l, at);
                ffi::lua_pushboolean(l, 1);
                ffi::lua_rawset(l, -3);
            }
            ffi::lua_settop(l, at + 2);
            ffi::lua_replace(l, at);
            ffi::lua_settop(l, at);
            instance = owner;
        }
        ffi::lua_pop(l, 1);
    }
}

impl ViewSlot<'_> {
    /// Gives its peer, and its parts that have any, to the view of a copy. That view cannot give way to this one, since
    /// a script may hold it.
    pub(super) fn pass_lua_fields_to(self, copy: Self) -> Outcome<()> {
        let (stack, l) = (self.slot.stack, self.slot.stack.l);
        if !self.view.is_pinned.get() {
            return Ok(());
        }
        [self.slot, copy.slot].into_iter().for_each(Slot::push_copy);
        // SAFETY: the closure owns nothing, and is given this view at 1 and the copy's at 2.
        unsafe {
            stack.protect(2, 0, || {
                peer::push_peer_or_nil(l, 1, &self.instance.head);
                peer::give_peer(l, stack.state, 2, &copy.instance.head);
                pin(l, 2, copy.instance);
            })?;
        }
        let Some(parts) = stack.list_parts(self.object(), true)? else { return Ok(()) };
        parts.each(|part| {
            // A finalizer may have moved it meanwhile.
            if !part.view.owner().is_some_and(|owner| owner.is(self.instance)) {
                return Ok(());
            }
            stack.move_view(part, &Site { owner: Some(copy.object()), ..Site::of(part) }).map(drop)
        })
    }

    /// Keeps a container's view, with those of the containers above it, until it moves or is overwritten.
    pub(super) fn keep_until_moved(self) -> Outcome<()> {
        let stack = self.slot.stack;
        self.slot.push_copy();
        // SAFETY: the closure owns nothing, and is given the view at 1.
        unsafe { stack.protect(1, 0, || keep(stack.l, 1, self.instance, |view| view.container().is_some())) }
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
