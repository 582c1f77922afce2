//! `__index` for objects and class tables.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{ACCESSORS, INDEXER, KEY, SUBJECT, key_is_numeric, needs_object, run_getter, run_slot, subject_stands_in};
use crate::descriptor::{Role, Shelf};
use crate::raw::chain::{self, Search, or_raise};
use crate::raw::peer;
use crate::raw::state::State;
use crate::raw::userdata::{self, Flags, Instance};
use crate::raw::vm::{self, AnyKey, Found, Key, Name, Reader};

#[derive(Clone, Copy)]
enum Member {
    Raw(Found),
    Getter(Found),
}

/// Its upvalues are the state, `.get` and `.geti`.
///
/// The commonest reads are done here. Whatever needs a call is left to another function, as the last step, so that
/// this one has few registers to save.
pub(in crate::raw) unsafe extern "C-unwind" fn class_index_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues, and the frame uses under 20 slots.
    unsafe {
        if !vm::holds(l, KEY) {
            return index_with_other_count(l);
        }
        let state = State::of_closure(l);
        let Some(this) = userdata::identify(l, state, SUBJECT) else { return index_table(l, state) };
        let Some(name) = Name::at(l, KEY) else { return index_by_any_key(l, state, this) };
        if this.head.has(Flags::PEER) {
            if this.head.has(Flags::EXTRAS) {
                return index_through_peer(l, state, this, name);
            }
            let peer = Reader::of_user_value(l, SUBJECT);
            if let Some(found) = peer.get(name) {
                return give(l, found);
            } else if peer.metatable().is_some() {
                return index_through_peer(l, state, this, name);
            }
        }
        index_members(l, state, Reader::of_metatable(l, SUBJECT), Some(this), name)
    }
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
            (Some(this), Some(name)) if is_past_peer => index_past_peer(l, state, this, name),
            _ => class_index_event(l),
        }
    }
}

#[inline(never)]
unsafe fn index_through_peer(l: *mut lua_State, state: &State, this: Instance<'_>, name: Name) -> c_int {
    // SAFETY: as in `class_index_event`; the object has a peer.
    unsafe { if push_from_peer(l, state, this, name) { 1 } else { index_past_peer(l, state, this, name) } }
}

#[inline(never)]
unsafe fn index_past_peer(l: *mut lua_State, state: &State, this: Instance<'_>, name: Name) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe { index_members(l, state, Reader::of_metatable(l, SUBJECT), Some(this), name) }
}

#[inline(never)]
unsafe fn index_by_any_key(l: *mut lua_State, state: &State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if vm::kind(l, KEY) == ffi::LUA_TNUMBER && !this.head.has(Flags::PEER) {
            index_element(l, state, Reader::of_metatable(l, SUBJECT), Some(this))
        } else {
            index_in_full(l, state, this)
        }
    }
}

#[inline(never)]
unsafe fn index_in_full(l: *mut lua_State, state: &State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if this.head.has(Flags::PEER) && push_from_peer(l, state, this, AnyKey(KEY)) {
            return 1;
        }
        index_classes(l, state, Reader::of_metatable(l, SUBJECT), Some(this))
    }
}

/// Pushes what an ordinary read of the peer gives, and says whether that is not nil.
#[inline(always)]
unsafe fn push_from_peer(l: *mut lua_State, state: &State, this: Instance<'_>, key: impl Key) -> bool {
    // SAFETY: as in `class_index_event`; the object has a peer.
    unsafe {
        let table = peer::reader(l, SUBJECT, &this.head);
        if let Some(found) = table.get(key) {
            found.push(l);
            return true;
        }
        table.metatable().is_some() && {
            peer::push_peer(l, SUBJECT, &this.head);
            vm::push_copy(l, KEY);
            chain::bounded(l, state, || ffi::lua_gettable(l, -2)) != ffi::LUA_TNIL
        }
    }
}

struct FindMember<K> {
    key: K,
    getters: Name,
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
unsafe fn find_member(l: *mut lua_State, state: &State, class: Option<Reader>, key: impl Key) -> Option<Member> {
    // SAFETY: as in `class_index_event`.
    unsafe { or_raise(l, state, chain::walk(class, &FindMember { key, getters: Name::upvalue(l, ACCESSORS) })) }
}

/// Looks in an object's class and its bases, for a key of any sort.
unsafe fn index_classes(l: *mut lua_State, state: &State, class: Option<Reader>, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if key_is_numeric(l) {
            index_element(l, state, class, this)
        } else {
            index_members(l, state, class, this, AnyKey(KEY))
        }
    }
}

#[inline(always)]
unsafe fn index_element(l: *mut lua_State, state: &State, class: Option<Reader>, this: Option<Instance<'_>>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        match or_raise(l, state, chain::walk(class, &chain::Raw(Name::upvalue(l, INDEXER)))) {
            Some(indexer) => run_slot::<1>(l, state, indexer, this),
            None => nil(l),
        }
    }
}

#[inline(always)]
unsafe fn index_members(
    l: *mut lua_State,
    state: &State,
    class: Option<Reader>,
    this: Option<Instance<'_>>,
    key: impl Key,
) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        match find_member(l, state, class, key) {
            Some(Member::Raw(found)) => give(l, found),
            Some(Member::Getter(getter)) => run_getter(l, state, getter, this),
            None => nil(l),
        }
    }
}

/// A read on a class table, or on any table that has one as its metatable.
#[inline(never)]
unsafe fn index_table(l: *mut lua_State, state: &State) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if vm::kind(l, SUBJECT) != ffi::LUA_TTABLE {
            return nil(l);
        }
        let class = state.metatables.get(vm::address(l, SUBJECT));
        if class.is_none() && subject_stands_in(l) {
            return index_classes(l, state, Some(Reader::of_table(l, SUBJECT)), None);
        }
        let (name, table) = (Name::at(l, KEY), Some(Reader::of_table(l, SUBJECT)));
        let found = match name {
            Some(name) => find_member(l, state, table, name),
            None => find_member(l, state, table, AnyKey(KEY)),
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
                Some(false) => run_getter(l, state, getter, None),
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
unsafe fn give(l: *mut lua_State, found: Found) -> c_int {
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
