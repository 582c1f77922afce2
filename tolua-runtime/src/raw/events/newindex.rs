//! `__newindex` for objects and class tables.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::index::{FindMember, Member};
#[cfg(change_marks)]
use super::recall::write as write_class;
use super::{
    ACCESSORS, GETTERS, INDEXER, KEY, SUBJECT, VALUE, key_is_numeric, needs_object, run_own_slot, run_setter, run_slot,
    subject_stands_in, with_count,
};
use crate::descriptor::Shelf;
use crate::dispatch::read_only;
use crate::raw::chain::{self, or_raise};
use crate::raw::state::State;
use crate::raw::userdata::{self, Flags, Instance};
use crate::raw::vm::{self, AnyKey, Found, Key, Name, Reader};
use crate::raw::{Slot, Stack, call, peer};

/// The upvalue that is `.geti`.
const READING_INDEXER: u8 = 5;
/// The upvalue that passes a new metamethod or slot on to subclasses.
const SPREAD: c_int = ffi::lua_upvalueindex(6);

/// Its upvalues are the state, `.set`, `.seti`, `.get`, `.geti` and [`SPREAD`].
pub(in crate::raw) unsafe extern "C-unwind" fn class_newindex_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues, and the frame uses under 20 slots.
    unsafe {
        if !vm::holds(l, VALUE) {
            return with_count(l, VALUE, class_newindex_event);
        }
        let Some(this) = userdata::recognise(l, State::of_closure(l), SUBJECT) else { return write_unfamiliar(l) };
        let Some(name) = Name::at(l, KEY) else { return write_object_by_any_key(l, this) };
        Reader::of_metatable(l, SUBJECT)
            .map_or_else(|| write_peer_in_full(l, this), |class| write_class(l, this, name, class))
    }
}

/// [`write_from`], with the object's own class taken out of the loop.
#[cfg(not(change_marks))]
#[inline(always)]
unsafe fn write_class(l: *mut lua_State, this: Instance<'_>, name: Name, class: Reader) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        match class.get_within(Name::upvalue(l, ACCESSORS), name) {
            Some(setter) => run_setter(l, setter, Some(this)),
            None => write_from(l, this, name, class.metatable()),
        }
    }
}

#[inline(never)]
pub(super) unsafe fn write_from(l: *mut lua_State, this: Instance<'_>, name: Name, link: Option<Reader>) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        find_setter(l, link, name).map_or_else(|| write_peer(l, this, name), |setter| run_setter(l, setter, Some(this)))
    }
}

#[inline(never)]
unsafe fn write_unfamiliar(l: *mut lua_State) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        let state = State::of_closure(l);
        userdata::identify(l, state, SUBJECT).map_or_else(|| write_table(l, state), |_| class_newindex_event(l))
    }
}

#[inline(always)]
unsafe fn find_setter(l: *mut lua_State, class: Option<Reader>, key: impl Key) -> Option<Found> {
    // SAFETY: as in `class_newindex_event`.
    unsafe { or_raise(l, chain::walk(class, &(Name::upvalue(l, ACCESSORS), key))) }
}

#[inline(never)]
unsafe fn write_object_by_any_key(l: *mut lua_State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        let results = (vm::kind(l, KEY) == ffi::LUA_TNUMBER).then(|| run_own_slot::<2>(l, INDEXER, this));
        results.flatten().unwrap_or_else(|| write_in_full(l, this))
    }
}

#[inline(never)]
unsafe fn write_in_full(l: *mut lua_State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        write_by_any_key(l, Reader::of_metatable(l, SUBJECT), Some(this)).unwrap_or_else(|| write_peer_in_full(l, this))
    }
}

/// Runs the indexer or the setter that the class or a base has for the key.
unsafe fn write_by_any_key(l: *mut lua_State, class: Option<Reader>, this: Option<Instance<'_>>) -> Option<c_int> {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        if key_is_numeric(l) {
            let indexer = or_raise(l, chain::walk(class, &chain::Raw(Name::upvalue(l, INDEXER))))?;
            Some(run_slot::<2>(l, indexer, this))
        } else {
            find_setter(l, class, AnyKey::at(l, KEY)).map(|setter| run_setter(l, setter, this))
        }
    }
}

#[inline(never)]
pub(super) unsafe fn write_peer(l: *mut lua_State, this: Instance<'_>, name: Name) -> c_int {
    let has_peer = this.head.has(Flags::PEER) && !this.head.has(Flags::SEALED);
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        if has_peer && vm::overwrite(l, || peer::reader(l, SUBJECT, &this.head), name, VALUE) {
            0
        } else {
            write_peer_in_full(l, this)
        }
    }
}

#[inline(never)]
unsafe fn write_peer_in_full(l: *mut lua_State, this: Instance<'_>) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        let state = State::of_closure(l);
        if this.head.has(Flags::SEALED) {
            refuse_key(l, state, this);
        }
        vm::truncate(l, VALUE);
        if !peer_has_key(l, this)
            && let Some(getter) = find_getter(l, || Reader::of_metatable(l, SUBJECT))
        {
            read_only::refuse_unless_shadowable(l, state, getter);
        }
        vm::truncate(l, VALUE);
        if !this.head.has(Flags::PEER) {
            ffi::lua_createtable(l, 0, 1);
            // A finalizer may have given it a peer meanwhile.
            if !this.head.has(Flags::PEER) {
                peer::give_peer(l, state, SUBJECT, &this.head);
                crate::view::pin(l, SUBJECT, this);
            }
        }
        peer::push_peer(l, SUBJECT, &this.head);
        vm::push_copy(l, KEY);
        vm::push_copy(l, VALUE);
        chain::bounded(l, state, || ffi::lua_settable(l, -3));
    }
    0
}

/// A key that the peer has already hides any getter, so writing it again loses nothing.
#[inline(always)]
unsafe fn peer_has_key(l: *mut lua_State, this: Instance<'_>) -> bool {
    // SAFETY: the frame is a newindex event's, and the peer is read only if there is one.
    this.head.has(Flags::PEER)
        && unsafe {
            let (name, peer) = (Name::at(l, KEY), peer::reader(l, SUBJECT, &this.head));
            name.map_or_else(|| peer.get(AnyKey::at(l, KEY)), |name| peer.get(name)).is_some()
        }
}

/// The getter or the indexer that reading the key from an object would run, if its chain starts at `class`.
#[inline(always)]
unsafe fn find_getter(l: *mut lua_State, class: impl Fn() -> Option<Reader>) -> Option<Found> {
    // SAFETY: the frame is a newindex event's, with its upvalues and room for two walks.
    unsafe {
        if let Some(name) = Name::at(l, KEY) {
            // Most keys have no getter at all, which takes half the lookups to see.
            or_raise(l, chain::walk(class(), &(Name::upvalue(l, GETTERS), name)))?;
        } else if key_is_numeric(l) {
            return or_raise(l, chain::walk(class(), &chain::Raw(Name::upvalue(l, READING_INDEXER))));
        }
        find_named_getter(l, class())
    }
}

/// The getter for the key, unless a raw entry hides it.
#[inline(never)]
unsafe fn find_named_getter(l: *mut lua_State, class: Option<Reader>) -> Option<Found> {
    // SAFETY: the frame is a newindex event's, with its upvalues and room.
    let member = unsafe {
        let getters = Name::upvalue(l, GETTERS);
        let walked = match Name::at(l, KEY) {
            Some(key) => chain::walk(class, &FindMember { key, getters }),
            None => chain::walk(class, &FindMember { key: AnyKey::at(l, KEY), getters }),
        };
        or_raise(l, walked)
    };
    match member? {
        Member::Getter(getter) => Some(getter),
        Member::Raw(_) => None,
    }
}

#[cold]
unsafe fn refuse_key(l: *mut lua_State, state: &State, this: Instance<'_>) -> ! {
    // SAFETY: the message is all that is owned, and `raise` takes it.
    unsafe {
        ffi::lua_settop(l, VALUE);
        let stack = Stack::new(l, state);
        let key = Slot { stack: &stack, index: KEY }.describe_key();
        let message = format!("'{}' has no writable field {key}", this.info.name);
        drop(key);
        call::raise(l, state, message)
    }
}

/// A write on a class table, or on any table that has one as its metatable.
#[inline(never)]
unsafe fn write_table(l: *mut lua_State, state: &State) -> c_int {
    // SAFETY: as in `class_newindex_event`.
    unsafe {
        if vm::kind(l, SUBJECT) != ffi::LUA_TTABLE {
            chain::refuse(l, state, "invalid 'self' in function '__newindex'");
        }
        let table = || Some(Reader::of_table(l, SUBJECT));
        let getter = if state.metatables.get(vm::address(l, SUBJECT)).is_none() && subject_stands_in(l) {
            if let Some(results) = write_by_any_key(l, table(), None) {
                return results;
            }
            find_getter(l, table)
        } else {
            let setter = match Name::at(l, KEY) {
                Some(name) => find_setter(l, table(), name),
                None => find_setter(l, table(), AnyKey::at(l, KEY)),
            };
            if let Some(setter) = setter.filter(|&setter| needs_object(l, state, setter, Shelf::Setters) != Some(true))
            {
                return run_setter(l, setter, None);
            }
            find_named_getter(l, table()).filter(|&getter| needs_object(l, state, getter, Shelf::Getters) != Some(true))
        };
        if let Some(getter) = getter {
            read_only::refuse_unless_shadowable(l, state, getter);
        }
        ffi::lua_settop(l, VALUE);
        [KEY, VALUE].into_iter().for_each(|index| vm::push_copy(l, index));
        ffi::lua_rawset(l, SUBJECT);
        if matches!(vm::string(l, KEY), Some([b'_', b'_', ..] | [b'.', ..]))
            && vm::kind(l, VALUE) != ffi::LUA_TNIL
            && state.metatables.get(vm::address(l, SUBJECT)).is_some()
        {
            ffi::lua_pushvalue(l, SPREAD);
            chain::call_top(l, state, &[SUBJECT, KEY]);
        }
    }
    0
}
