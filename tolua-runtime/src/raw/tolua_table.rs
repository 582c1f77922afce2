//! The functions of the `tolua` table.

use mlua::ffi;

use super::call::{Body, Call};
use super::fault::{Fault, Outcome, Results};
use super::message::NO_OBJECT;
use super::slot::{Slot, kinds};
use super::userdata::{Flags, Instance, STAND_IN_KEY};
use super::{ownership, peer, tolua_short_cuts, vm};
use crate::descriptor::{Definition, Entry, Role, Shelf};
use crate::object::TypeInfo;

const fn function(name: &'static str, body: Body) -> Entry {
    Entry::builtin(name, Role::Call, None, body)
}

pub(crate) static TOLUA_FUNCTIONS: [Entry; 10] = [
    function("type", type_of).with_c_function(tolua_short_cuts::type_of),
    function("cast", cast),
    function("takeownership", |call| move_ownership(call, true)),
    function("releaseownership", |call| move_ownership(call, false)),
    function("setpeer", set_peer).with_c_function(tolua_short_cuts::set_peer),
    function("getpeer", get_peer).with_c_function(tolua_short_cuts::get_peer),
    function("inherit", inherit),
    function("isnull", is_null).with_c_function(tolua_short_cuts::is_null),
    function("iskindof", is_kind_of),
    function("getcfunction", get_c_function),
];

/// The first two arguments, with nil for a missing one. As in tolua++, any others are ignored.
fn two<'a>(call: &'a Call<'_>) -> (Slot<'a>, Slot<'a>) {
    call.stack.truncate(2);
    (call.slot(1), call.slot(2))
}

fn name<'a>(call: &Call<'_>, slot: Slot<'a>) -> Outcome<&'a [u8]> {
    let got = || if call.last_argument < slot.index { NO_OBJECT.into() } else { slot.type_name() };
    slot.string().ok_or_else(|| Fault::mismatch(got(), "string").at(slot.index))
}

#[expect(clippy::unnecessary_wraps, reason = "it ends bodies")]
fn answer(call: &Call<'_>, yes: bool) -> Results {
    call.stack.push_bool(yes);
    Ok(1)
}

#[expect(clippy::unnecessary_wraps, reason = "it ends bodies")]
fn nil(call: &Call<'_>) -> Results {
    call.stack.push_nil();
    Ok(1)
}

pub(super) fn without_const(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"const ").unwrap_or(name)
}

fn descends_from(class: &'static TypeInfo, name: &[u8]) -> bool {
    class.lineage().any(|ancestor| ancestor.name.as_bytes() == without_const(name))
}

/// The class of an object, of what a table stands in for, or of a class table.
fn class_of(value: Slot<'_>) -> Outcome<Option<&'static TypeInfo>> {
    Ok(value.object()?.map(|(instance, _)| instance.info).or_else(|| value.class_table()))
}

fn type_of(call: &Call<'_>) -> Results {
    let name = two(call).0.type_name();
    call.stack.as_last_result(|| call.stack.push_bytes(name.as_bytes())).map(|()| 1)
}

fn cast(call: &Call<'_>) -> Results {
    let (value, wanted) = two(call);
    let Some(wanted) = wanted.string() else { return nil(call) };
    let found = if value.lua_type() == ffi::LUA_TLIGHTUSERDATA { object_at(value, wanted)? } else { value.object()? };
    match found.filter(|(instance, _)| descends_from(instance.info, wanted) && !instance.is_dead(&call.stack)) {
        Some((_, slot)) => slot.push_copy(),
        None => call.stack.push_nil(),
    }
    Ok(1)
}

/// The object whose address this is, if it is in the named class's hierarchy.
fn object_at<'a>(address: Slot<'a>, class: &[u8]) -> Outcome<Option<(Instance<'a>, Slot<'a>)>> {
    let (stack, l) = (address.stack, address.stack.l);
    stack.push_bytes(class)?;
    // SAFETY: there is room, and a raw read of the registry does not raise.
    unsafe {
        ffi::lua_rawget(l, ffi::LUA_REGISTRYINDEX);
        let Some(class) = stack.last().class_table().and_then(|info| stack.state.class(info)) else { return Ok(None) };
        Ok(class.ubox.find(stack, ffi::lua_touserdata(l, address.index)))
    }
}

fn move_ownership(call: &Call<'_>, lua_owns: bool) -> Results {
    match two(call).0.object()?.filter(|(instance, _)| instance.head.has(Flags::OWNED) != lua_owns) {
        Some((instance, slot)) => answer(call, ownership::set_ownership(slot, instance, lua_owns)?),
        None => answer(call, false),
    }
}

fn set_peer(call: &Call<'_>) -> Results {
    let ((object, table), l) = (two(call), call.stack.l);
    let instance =
        object.instance().ok_or_else(|| Fault::verbatim("Invalid argument #1 to setpeer: userdata expected."))?;
    if !table.is(kinds::TABLE | kinds::NIL) {
        return Err(table.mismatch("table").at(2));
    }
    if instance.view().is_some_and(|view| view.is_computed) {
        return Err(Fault::failed("this view is of what a getter computes, so it could not keep a peer"));
    }
    // SAFETY: our userdata is at 1 and the peer on top. The closure owns nothing, and is given the userdata at 1.
    unsafe {
        call.stack.protect(2, 0, || {
            peer::give_peer(l, call.stack.state, 1, &instance.head);
            crate::view::pin(l, 1, instance);
        })?;
    }
    Ok(0)
}

#[expect(clippy::unnecessary_wraps, reason = "it is a body")]
fn get_peer(call: &Call<'_>) -> Results {
    match two(call).0.instance() {
        // SAFETY: our userdata is at 1.
        Some(instance) => unsafe { peer::push_peer_or_nil(call.stack.l, 1, &instance.head) },
        None => call.stack.push_nil(),
    }
    Ok(1)
}

fn inherit(call: &Call<'_>) -> Results {
    let ((table, object), l) = (two(call), call.stack.l);
    if !table.is(kinds::TABLE) {
        return Err(table.mismatch("table").at(1));
    }
    let object =
        if object.is_nil() { object } else { object.object()?.ok_or_else(|| object.mismatch("userdata").at(2))?.1 };
    table.push_copy();
    call.stack.push_bytes(STAND_IN_KEY.to_bytes())?;
    object.push_copy();
    // SAFETY: the closure owns nothing, and is given a table, a key and a value.
    unsafe { call.stack.protect(3, 0, || ffi::lua_rawset(l, -3)) }.map(|()| 0)
}

fn is_null(call: &Call<'_>) -> Results {
    let value = two(call).0;
    // SAFETY: the index is valid.
    let foreign = || unsafe { ffi::lua_touserdata(call.stack.l, 1) }.is_null();
    answer(call, value.instance().map_or_else(foreign, |instance| instance.is_dead(&call.stack)))
}

fn is_kind_of(call: &Call<'_>) -> Results {
    let (value, wanted) = two(call);
    let wanted = name(call, wanted)?;
    answer(call, class_of(value)?.is_some_and(|class| descends_from(class, wanted)))
}

fn get_c_function(call: &Call<'_>) -> Results {
    let ((value, wanted), state) = (two(call), call.stack.state);
    let wanted = name(call, wanted)?;
    let Some(class) = class_of(value)?.and_then(|info| state.class(info)?.definition) else { return nil(call) };
    let find = |(level, class): (usize, &'static Definition)| {
        let is_wanted = |entry: &Entry| {
            let is_reached = entry.role != Role::Constant && (level == 0 || entry.role != Role::Constructor);
            is_reached && entry.shelf() == Shelf::Own && entry.key.as_bytes() == wanted
        };
        let entries = class.entries().unwrap_or_default();
        (1..).zip(entries).find(|(_, entry)| is_wanted(entry)).map(|(place, _)| (&entries[0], place))
    };
    let Some((first, place)) = class.lineage().enumerate().find_map(find) else { return nil(call) };
    // SAFETY: there is room, and raw reads do not raise. The list is missing only if installing has failed.
    unsafe {
        vm::fetch(call.stack.l, ffi::LUA_REGISTRYINDEX, state.fixtures.by_entry);
        ffi::lua_pushinteger(call.stack.l, crate::view::entry_key(first));
        if ffi::lua_rawget(call.stack.l, -2) == ffi::LUA_TTABLE {
            vm::fetch(call.stack.l, -1, place);
        }
    }
    Ok(1)
}
