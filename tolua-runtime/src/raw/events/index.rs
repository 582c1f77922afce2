//! `__index` for objects and class tables.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

#[cfg(change_marks)]
use super::recall::index as index_past_entries;
use super::{
    ACCESSORS, INDEXER, KEY, SUBJECT, key_is_numeric, needs_object, run_getter, run_own_slot, run_slot,
    subject_stands_in,
};
use crate::descriptor::{Role, Shelf};
use crate::raw::chain::{self, Search, or_raise};
use crate::raw::peer;
use crate::raw::state::State;
use crate::raw::userdata::{self, Flags, Instance};
use crate::raw::vm::{self, AnyKey, Followed, Found, Key, Name, Reader};

#[derive(Clone, Copy)]
pub(super) enum Member {
    Raw(Found),
    Getter(Found),
}

/// The upvalue that is the string `__index`.
const OWN_NAME: u8 = 4;

/// Its upvalues are the state, `.get`, `.geti` and `__index`.
///
/// A read goes from function to function, each called as the last step of the one before. Each does so little that it
/// need save no register.
pub(in crate::raw) unsafe extern "C-unwind" fn class_index_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues, and the frame uses under 20 slots.
    unsafe {
        vm::prevent_constant_folding(l);
        if !vm::holds(l, KEY) {
            return index_with_other_count(l);
        }
        let Some(this) = userdata::recognise(l, State::of_closure(l), SUBJECT) else { return index_unfamiliar(l) };
        let Some(name) = Name::at(l, KEY) else { return index_by_any_key(l, this) };
        if this.head.has(Flags::PEER) { index_peer(l, this, name) } else { index_class(l, this, name) }
    }
}

#[inline(never)]
unsafe fn index_unfamiliar(l: *mut lua_State) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe { if vm::kind(l, SUBJECT) == ffi::LUA_TTABLE { index_table(l) } else { identify_and_index(l) } }
}

#[cold]
#[inline(never)]
unsafe fn identify_and_index(l: *mut lua_State) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe { userdata::identify(l, State::of_closure(l), SUBJECT).map_or_else(|| nil(l), |_| class_index_event(l)) }
}

/// A script may pass anything. The glue passes the state's address as well when it has read the peer itself.
#[cold]
#[inline(never)]
unsafe fn index_with_other_count(l: *mut lua_State) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        let state = State::of_closure(l);
        let is_past_peer = cfg!(jit_glue)
            && vm::top(l) == KEY + 1
            && ffi::lua_touserdata(l, KEY + 1).cast_const() == std::ptr::from_ref(state).cast();
        vm::truncate(l, KEY);
        match (userdata::identify(l, state, SUBJECT), Name::at(l, KEY)) {
            (Some(this), Some(name)) if is_past_peer => index_class(l, this, name),
            _ => class_index_event(l),
        }
    }
}

#[inline(never)]
unsafe fn index_peer(l: *mut lua_State, this: Instance<'_>, name: Name) -> c_int {
    // SAFETY: as in `class_index_event`; the object has a peer.
    unsafe {
        if this.head.has(Flags::EXTRAS) {
            return index_through_peer(l, this, name);
        }
        let peer = Reader::of_user_value(l, SUBJECT);
        match peer.get(name) {
            Some(found) => give(l, found),
            None if peer.metatable().is_some() => index_through_peer(l, this, name),
            None => index_class(l, this, name),
        }
    }
}

#[inline(never)]
unsafe fn index_through_peer(l: *mut lua_State, this: Instance<'_>, name: Name) -> c_int {
    // SAFETY: as in `class_index_event`; the object has a peer.
    unsafe { if push_from_peer(l, State::of_closure(l), this, name) { 1 } else { index_class(l, this, name) } }
}

/// [`index_members`], with the object's own class taken out of the loop.
#[inline(always)]
unsafe fn index_class(l: *mut lua_State, this: Instance<'_>, name: Name) -> c_int {
    // SAFETY: as in `class_index_event`. Our userdata has a metatable, unless a script has run and used `debug`.
    unsafe {
        let Some(class) = Reader::of_metatable(l, SUBJECT) else { return nil(l) };
        class.get(name).map_or_else(|| index_past_entries(l, this, name, class), |found| give(l, found))
    }
}

#[cfg(not(change_marks))]
#[inline(never)]
unsafe fn index_past_entries(l: *mut lua_State, this: Instance<'_>, name: Name, class: Reader) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        match class.get_within(Name::upvalue(l, ACCESSORS), name) {
            Some(getter) => run_getter(l, getter, Some(this)),
            None => index_from(l, this, name, class.metatable()),
        }
    }
}

#[inline(never)]
pub(super) unsafe fn index_from(l: *mut lua_State, this: Instance<'_>, name: Name, link: Option<Reader>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe { index_members(l, link, Some(this), name) }
}

#[inline(never)]
unsafe fn index_by_any_key(l: *mut lua_State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if vm::kind(l, KEY) == ffi::LUA_TNUMBER
            && !this.head.has(Flags::PEER)
            && let Some(results) = run_own_slot::<1>(l, INDEXER, this)
        {
            return results;
        }
        index_in_full(l, this)
    }
}

#[inline(never)]
unsafe fn index_in_full(l: *mut lua_State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if this.head.has(Flags::PEER) && push_from_peer(l, State::of_closure(l), this, AnyKey::at(l, KEY)) {
            return 1;
        }
        index_classes(l, Reader::of_metatable(l, SUBJECT), Some(this))
    }
}

/// Pushes what an ordinary read of the peer gives, and says whether that is not nil.
#[inline(always)]
unsafe fn push_from_peer(l: *mut lua_State, state: &State, this: Instance<'_>, key: impl Key) -> bool {
    // SAFETY: as in `class_index_event`; the object has a peer.
    unsafe {
        match peer::reader(l, SUBJECT, &this.head).follow(key, Name::upvalue(l, OWN_NAME)) {
            Followed::Found(found) => {
                found.push(l);
                true
            }
            Followed::Missing => false,
            Followed::Unknown(table) => {
                table.push(l);
                vm::push_copy(l, KEY);
                chain::bounded(l, state, || ffi::lua_gettable(l, -2)) != ffi::LUA_TNIL
            }
        }
    }
}

pub(super) struct FindMember<K> {
    pub(super) key: K,
    pub(super) getters: Name,
}

impl<K: Key> Search for FindMember<K> {
    type Result = Member;

    #[inline(always)]
    unsafe fn visit(&self, class: &Reader) -> Option<Member> {
        // SAFETY: the caller's promise.
        unsafe {
            match class.get(self.key) {
                Some(found) => Some(Member::Raw(found)),
                None => class.get_within(self.getters, self.key).map(Member::Getter),
            }
        }
    }
}

#[inline(always)]
unsafe fn find_member(l: *mut lua_State, class: Option<Reader>, key: impl Key) -> Option<Member> {
    // SAFETY: as in `class_index_event`.
    unsafe { or_raise(l, chain::walk(class, &FindMember { key, getters: Name::upvalue(l, ACCESSORS) })) }
}

/// Looks in an object's class and its bases, for a key of any sort.
unsafe fn index_classes(l: *mut lua_State, class: Option<Reader>, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if !key_is_numeric(l) {
            return index_members(l, class, this, AnyKey::at(l, KEY));
        }
        match or_raise(l, chain::walk(class, &chain::Raw(Name::upvalue(l, INDEXER)))) {
            Some(indexer) => run_slot::<1>(l, indexer, this),
            None => nil(l),
        }
    }
}

#[inline(always)]
unsafe fn index_members(l: *mut lua_State, class: Option<Reader>, this: Option<Instance<'_>>, key: impl Key) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        match find_member(l, class, key) {
            Some(Member::Raw(found)) => give(l, found),
            Some(Member::Getter(getter)) => run_getter(l, getter, this),
            None => nil(l),
        }
    }
}

/// A read on a class table, or on any table that has one as its metatable.
#[inline(never)]
unsafe fn index_table(l: *mut lua_State) -> c_int {
    // SAFETY: as in `class_index_event`; the subject is a table.
    unsafe {
        let state = State::of_closure(l);
        let class = state.metatables.get(vm::address(l, SUBJECT));
        if class.is_none() && subject_stands_in(l) {
            return index_classes(l, Some(Reader::of_table(l, SUBJECT)), None);
        }
        let (name, table) = (Name::at(l, KEY), Some(Reader::of_table(l, SUBJECT)));
        let found = match name {
            Some(name) => find_member(l, table, name),
            None => find_member(l, table, AnyKey::at(l, KEY)),
        };
        match found {
            Some(Member::Raw(found)) => {
                let constructs = chain::native(state, found).is_some_and(|entry| entry.role == Role::Constructor)
                    || vm::string(l, KEY) == Some(b".call");
                give(l, found);
                if constructs && class.is_some() {
                    // Constructors are not inherited.
                    vm::push_copy(l, KEY);
                    ffi::lua_rawget(l, SUBJECT);
                }
                1
            }
            Some(Member::Getter(getter)) => match needs_object(l, state, getter, Shelf::Getters) {
                Some(true) => nil(l),
                Some(false) => run_getter(l, getter, None),
                // Lua classes look every key up on their native base, so one that wants an object must not raise.
                None => {
                    getter.push(l);
                    vm::push_copy(l, SUBJECT);
                    vm::push_copy(l, KEY);
                    if chain::bounded(l, state, || ffi::lua_pcall(l, 2, 1, 0)) == ffi::LUA_OK { 1 } else { nil(l) }
                }
            },
            None => nil(l),
        }
    }
}

#[inline(always)]
pub(super) unsafe fn give(l: *mut lua_State, found: Found) -> c_int {
    // SAFETY: the caller has room.
    unsafe { found.push(l) };
    1
}

#[inline(always)]
unsafe fn nil(l: *mut lua_State) -> c_int {
    // SAFETY: the caller has room.
    unsafe { vm::push_nil(l) };
    1
}
