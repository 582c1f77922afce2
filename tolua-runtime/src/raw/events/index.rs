//! `__index` for objects and class tables.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{
    ACCESSORS, INDEXER, KEY, SUBJECT, expect_arguments, key_is_numeric, needs_object, run_getter, run_slot,
    subject_stands_in,
};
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
pub(in crate::raw) unsafe extern "C-unwind" fn class_index_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues, and the frame uses under 20 slots.
    unsafe {
        let state = State::of_closure(l);
        if cfg!(jit_glue)
            && vm::top(l) == KEY + 1
            && ffi::lua_touserdata(l, KEY + 1).cast_const() == std::ptr::from_ref(state).cast()
        {
            return index_past_peer(l, state);
        }
        expect_arguments(l, KEY);
        let Some(this) = userdata::identify(l, state, SUBJECT) else { return index_table(l, state) };
        let Some(name) = Name::at(l, KEY) else { return index_by_any_key(l, state, this) };
        index_object(l, state, this, name, false)
    }
}

/// The glue passes the state's address as a third argument when it has read the peer itself.
#[inline(never)]
unsafe fn index_past_peer(l: *mut lua_State, state: &State) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        vm::truncate(l, KEY);
        match (userdata::identify(l, state, SUBJECT), Name::at(l, KEY)) {
            (this @ Some(_), Some(name)) => {
                index_classes(l, state, Reader::of_metatable(l, SUBJECT), this, name, false)
            }
            _ => nil(l),
        }
    }
}

#[inline(never)]
unsafe fn index_by_any_key(l: *mut lua_State, state: &State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe { index_object(l, state, this, AnyKey(KEY), key_is_numeric(l)) }
}

#[inline(always)]
unsafe fn index_object(l: *mut lua_State, state: &State, this: Instance<'_>, key: impl Key, is_numeric: bool) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if this.head.has(Flags::PEER) {
            let table = peer::reader(l, SUBJECT, &this.head);
            if let Some(found) = table.get(key) {
                return give(l, found);
            } else if table.metatable().is_some() && read_through_peer(l, state, this) {
                return 1;
            }
        }
        index_classes(l, state, Reader::of_metatable(l, SUBJECT), Some(this), key, is_numeric)
    }
}

/// Pushes what an ordinary read of the peer gives, and says whether that is not nil.
#[inline(never)]
unsafe fn read_through_peer(l: *mut lua_State, state: &State, this: Instance<'_>) -> bool {
    // SAFETY: as in `class_index_event`; the object has a peer.
    unsafe {
        peer::push_peer(l, SUBJECT, &this.head);
        vm::push_copy(l, KEY);
        chain::bounded(l, state, || ffi::lua_gettable(l, -2)) != ffi::LUA_TNIL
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

/// Looks in an object's class and its bases.
#[inline(always)]
unsafe fn index_classes(
    l: *mut lua_State,
    state: &State,
    class: Option<Reader>,
    this: Option<Instance<'_>>,
    key: impl Key,
    is_numeric: bool,
) -> c_int {
    // SAFETY: as in `class_index_event`.
    unsafe {
        if is_numeric {
            return match or_raise(l, state, chain::walk(class, &chain::Raw(Name::upvalue(l, INDEXER)))) {
                Some(indexer) => run_slot(l, state, indexer, this, 2),
                None => nil(l),
            };
        }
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
            return index_classes(l, state, Some(Reader::of_table(l, SUBJECT)), None, AnyKey(KEY), key_is_numeric(l));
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
