//! What a userdata holds on the Lua side: its peer, and for some a table of extras.
//!
//! Lua 5.1 gives a userdata one table. That is the peer itself until more is needed; then it is the extras, which
//! hold the peer. Every function here takes the positive index of our userdata and its head.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::state::State;
use super::userdata::{Flags, Head, Residence};
use super::vm::{self, Reader};

/// The fixed places in the extras. They hold `false` when unused, so that writing them never allocates.
pub(crate) mod extra {
    use std::ffi::c_int;

    pub(crate) const PEER: c_int = 1;
    /// For a view, the userdata that it looks into.
    pub(crate) const OWNER: c_int = 2;
    /// For an object, in the same place, the targets of its published edges.
    pub(crate) const EDGES: c_int = 2;
    /// For a view, what its owner remembers it by.
    pub(crate) const NAME: c_int = 3;
    /// The views that are held weakly, such as those of a container's elements.
    pub(crate) const ELEMENTS: c_int = 4;
    /// Only for a view: the memo that its step points into.
    pub(crate) const KEPT: c_int = 5;
    /// Only for a view: the one that a move or a swap still needs.
    pub(crate) const PENDING: c_int = 6;
}

/// # Safety
/// The userdata has a peer. Needs room for two values.
#[inline]
pub(crate) unsafe fn push_peer(l: *mut lua_State, index: c_int, head: &Head) {
    // SAFETY: the flags say what the user value is, and only this file writes either.
    unsafe {
        vm::push_user_value(l, index);
        if head.has(Flags::EXTRAS) {
            vm::fetch(l, -1, extra::PEER);
            ffi::lua_replace(l, -2);
        }
    }
}

/// # Safety
/// Needs room for two values.
#[inline]
pub(crate) unsafe fn push_peer_or_nil(l: *mut lua_State, index: c_int, head: &Head) {
    // SAFETY: the caller's promise.
    unsafe { if head.has(Flags::PEER) { push_peer(l, index, head) } else { vm::push_nil(l) } }
}

/// The peer, for raw reads.
///
/// # Safety
/// As for [`push_peer`].
#[inline(always)]
pub(crate) unsafe fn reader(l: *mut lua_State, index: c_int, head: &Head) -> Reader {
    // SAFETY: as in `push_peer`.
    unsafe {
        let value = Reader::of_user_value(l, index);
        if head.has(Flags::EXTRAS) { value.table_at(l, extra::PEER) } else { value }
    }
}

/// Pops a table or nil into the peer, for an object that scripts can index.
///
/// # Safety
/// May raise. Needs room for three values.
pub(crate) unsafe fn give_peer(l: *mut lua_State, state: &State, index: c_int, head: &Head) {
    // SAFETY: the caller's promise. Nothing here runs a finalizer.
    unsafe {
        if ffi::lua_type(l, -1) == ffi::LUA_TTABLE {
            state.show_peer(l, index);
        }
        set_peer(l, state, index, head);
    }
}

/// The same for any other. Raises only where there is no [room](vm::has_room_for_user_value).
///
/// # Safety
/// Needs room for three values.
pub(crate) unsafe fn set_peer(l: *mut lua_State, state: &State, index: c_int, head: &Head) {
    // SAFETY: as in `push_peer`.
    unsafe {
        let has_peer = ffi::lua_type(l, -1) == ffi::LUA_TTABLE;
        if !has_peer {
            state.hide_peer(l, index);
            ffi::lua_pop(l, 1);
            vm::push_kept(l, state.fixtures.empty_table);
        }
        if head.has(Flags::EXTRAS) {
            vm::push_user_value(l, index);
            ffi::lua_insert(l, -2);
            ffi::lua_rawseti(l, -2, extra::PEER.into());
            ffi::lua_pop(l, 1);
        } else {
            vm::set_user_value(l, index);
        }
        head.set(Flags::PEER, has_peer);
    }
}

/// Lets go of the peer and the extras. Never raises.
///
/// # Safety
/// The userdata is not a view. Needs room for three values.
pub(crate) unsafe fn clear(l: *mut lua_State, state: &State, index: c_int, head: &Head) {
    // SAFETY: the caller's promise.
    unsafe {
        if vm::has_room_for_user_value(l, index) {
            vm::push_kept(l, state.fixtures.empty_table);
            vm::set_user_value(l, index);
        }
        disown(l, state, index, head);
    }
}

/// Treats the user value as not being there.
///
/// # Safety
/// As for [`clear`].
pub(crate) unsafe fn disown(l: *mut lua_State, state: &State, index: c_int, head: &Head) {
    if head.has(Flags::PEER) {
        // SAFETY: the caller's promise.
        unsafe { state.hide_peer(l, index) };
    }
    head.set(Flags::PEER, false);
    head.set(Flags::EXTRAS, false);
}

/// Pushes the extras, making them if need be.
///
/// # Safety
/// May raise, and may run finalizers. Needs room for three values.
pub(crate) unsafe fn push_extras(l: *mut lua_State, index: c_int, head: &Head) {
    // SAFETY: as in `push_peer`. The flags are read again after allocating, since a finalizer may have got here first.
    unsafe {
        if !head.has(Flags::EXTRAS) {
            let last = if head.residence.get() == Residence::View { extra::PENDING } else { extra::ELEMENTS };
            ffi::lua_createtable(l, last, 0);
            if head.has(Flags::EXTRAS) {
                ffi::lua_pop(l, 1);
            } else {
                for place in extra::PEER..=last {
                    if place == extra::PEER && head.has(Flags::PEER) {
                        vm::push_user_value(l, index);
                    } else {
                        vm::push_bool(l, false);
                    }
                    ffi::lua_rawseti(l, -2, place.into());
                }
                vm::set_user_value(l, index);
                head.set(Flags::EXTRAS, true);
            }
        }
        vm::push_user_value(l, index);
    }
}
