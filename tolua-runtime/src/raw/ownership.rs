//! Who ends an object's life: constructors, `delete`, the collector, and tolua++'s transfers of ownership.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::call::{self, Call};
use super::fault::{Cause, Fault, Outcome};
use super::slot::Slot;
use super::stack::{Stack, Tail};
use super::state::State;
use super::userdata::{Flags, Head, Instance, Residence};
use super::vm::{self, Name, Reader};
use super::{chain, message, overload, peer};
use crate::descriptor::{Entry, Role};
use crate::object::{AnyObj, Header, Ownership};

/// `new_local`, and calling the class.
pub(crate) fn construct_local(call: &Call<'_>) -> Outcome<c_int> {
    construct(call, true)
}

/// `new`.
pub(crate) fn construct_pinned(call: &Call<'_>) -> Outcome<c_int> {
    construct(call, false)
}

/// Allocates the userdata for the object that `entry` will construct, just above the arguments, while raising is
/// still harmless.
///
/// # Safety
/// May raise. Every call of a constructor comes here first.
#[inline]
pub(super) unsafe fn prepare_constructor(l: *mut lua_State, entry: &Entry, arguments: c_int) {
    if makes_objects(entry) {
        // SAFETY: the caller's promise.
        unsafe {
            vm::truncate(l, arguments);
            vm::new_userdata(l, size_of::<Head>());
        }
    }
}

#[inline]
fn makes_objects(entry: &Entry) -> bool {
    entry.role == Role::Constructor && entry.static_of.is_some_and(|class| class.ownership == Ownership::Shared)
}

#[inline]
fn construct(call: &Call<'_>, lua_owns: bool) -> Outcome<c_int> {
    if makes_objects(call.entry) {
        call.stack.blank.set(call.last_argument + 1);
    }
    let results = overload::dispatch(call)?;
    match call.stack.tail.get() {
        Tail::Value { info, table, flags } => {
            call.stack.tail.set(Tail::Value { info, table, flags: flags.with(Flags::OWNED, lua_owns) })
        }
        Tail::Object { .. } if lua_owns => {}
        Tail::Object { .. } | Tail::Closed if results == 1 => {
            let made = call.stack.last();
            if let Some(instance) = made.instance() {
                set_ownership(made, instance, lua_owns)?;
            }
        }
        _ => {}
    }
    Ok(results)
}

/// Gives the object to Lua, or pins it. False if there is no ownership to move.
pub(super) fn set_ownership(slot: Slot<'_>, instance: Instance<'_>, lua_owns: bool) -> Outcome<bool> {
    if instance.is_released()
        || instance.head.residence.get() == Residence::View
        || instance.info.ownership == Ownership::Counted
    {
        return Ok(false);
    }
    // SAFETY: the userdata's link keeps the cell.
    if instance.head.cell().is_some_and(|cell| unsafe { cell.as_ref() }.pinned.get() == lua_owns) {
        let object = instance.handle(Some(slot))?;
        // A finalizer may have released the object while the handle was being taken.
        object.header().pinned.set(!lua_owns && object.header().link().is_some());
    }
    instance.head.set(Flags::OWNED, lua_owns);
    Ok(true)
}

/// `delete`.
pub(crate) fn delete(call: &Call<'_>) -> Outcome<c_int> {
    let (this, position) = (call.this(), call.receiver_index);
    call.arguments().end()?;
    if this.head.residence.get() == Residence::View {
        return Err(Fault::failed("a field cannot be deleted; it lives as long as its owner"));
    } else if this.is_released() {
        return Err(Fault::new(Cause::Dead(this.info.name)).at(position));
    } else if this.head.has(Flags::CONST) {
        return Err(Fault::new(Cause::Const(this.info.name)).at(position));
    }
    destroy(call.this_slot(), this);
    Ok(0)
}

/// Destroys a live object or value.
fn destroy(slot: Slot<'_>, instance: Instance<'_>) {
    // SAFETY: the slot holds the userdata, which is not a view, and its link keeps the cell.
    unsafe {
        peer::clear(slot.stack.l, slot.stack.state, slot.index, &instance.head);
        match instance.head.cell() {
            Some(cell) => Header::destroy(cell),
            None => instance.head.flag.get().as_ref().kill(),
        }
    }
}

/// Whether the object must outlive Lua's references to it.
fn is_wanted(instance: Instance<'_>) -> bool {
    instance.head.cell().is_some_and(|cell| {
        // SAFETY: the userdata's link keeps the cell.
        let header = unsafe { cell.as_ref() };
        !header.flag.is_dead() && (header.is_held() || header.pinned.get())
    })
}

/// Every class's own `.collector`.
pub(crate) static COLLECTOR: Entry = Entry::builtin(".collector", Role::Slot, None, |call| {
    if let Some((slot, instance)) = call.first_instance()
        && instance.head.has(Flags::OWNED)
        && !instance.is_released()
        && !is_wanted(instance)
    {
        destroy(slot, instance);
    }
    Ok(0)
});

/// `__gc`. Its upvalues are the state and the string `.collector`.
pub(super) unsafe extern "C-unwind" fn class_gc_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with these upvalues, and owns nothing when it raises.
    unsafe {
        let stack = Stack::new(l, State::of_closure(l));
        let slot = Slot { stack: &stack, index: 1 };
        let Some(instance) = (stack.top() > 0).then(|| slot.instance()).flatten() else { return 0 };
        if let Err(fault) = stack.contain(|| finalize(slot, instance)) {
            let message = message::failure("function '__gc'", &fault);
            drop(fault);
            if vm::CONTAINS_FINALIZER_ERRORS {
                call::raise(l, stack.state, message);
            }
        }
    }
    0
}

#[inline]
fn finalize(slot: Slot<'_>, instance: Instance<'_>) -> Outcome<()> {
    let collected = if is_wanted(instance) { Ok(()) } else { run_collector(slot, instance) };
    if let Some(cell) = instance.head.cell() {
        // The collector may have handed the object to Rust.
        if is_wanted(instance) {
            reprieve(slot, instance)?;
        } else {
            // SAFETY: the slot holds the userdata, which is linked to this cell until here.
            unsafe {
                if instance.head.has(Flags::PEER) {
                    peer::clear(slot.stack.l, slot.stack.state, slot.index, &instance.head);
                }
                instance.head.release();
                slot.stack.state.unlink(cell);
            }
        }
    }
    collected
}

/// Calls a script's replacement for `.collector`, once, if Lua owns the object.
#[inline]
fn run_collector(slot: Slot<'_>, instance: Instance<'_>) -> Outcome<()> {
    let (stack, l, head) = (slot.stack, slot.stack.l, instance.head);
    if !head.has(Flags::OWNED) || head.has(Flags::COLLECTED) || head.cell().is_none() || instance.is_released() {
        return Ok(());
    }
    // SAFETY: this runs in `class_gc_event`'s frame, with room. The script is called protected.
    unsafe {
        let Ok(Some(collector)) = chain::walk(Reader::of_metatable(l, slot.index), &Name::upvalue(l, 2)) else {
            return Ok(());
        };
        if chain::native(stack.state, collector).is_some_and(|entry| std::ptr::eq(entry, &raw const COLLECTOR)) {
            return Ok(());
        }
        collector.push(l);
        head.set(Flags::COLLECTED, true);
        slot.push_copy();
        stack.protect(2, 0, || chain::bounded(l, stack.state, || ffi::lua_call(l, 1, 0)))
    }
}

/// Keeps an object that was finalized while Rust wanted it. Lua finalizes a userdata only once, so the object gets
/// a companion that dies with it and finalizes it again.
#[cold]
fn reprieve(slot: Slot<'_>, instance: Instance<'_>) -> Outcome<()> {
    let (stack, l) = (slot.stack, slot.stack.l);
    if stack.state.is_closing() {
        return Ok(());
    }
    let _held: AnyObj = instance.handle(Some(slot))?;
    slot.push_copy();
    // SAFETY: the closure owns nothing, and works on the userdata that it is given.
    unsafe {
        stack.protect(1, 0, || {
            let object = ffi::lua_gettop(l);
            peer::push_extras(l, object, &instance.head);
            vm::new_userdata(l, 0);
            ffi::lua_createtable(l, 0, 1);
            vm::fetch(l, ffi::LUA_REGISTRYINDEX, stack.state.fixtures.state);
            vm::push_bytes(l, COLLECTOR.key.as_bytes());
            ffi::lua_pushvalue(l, object);
            ffi::lua_pushcclosure(l, finalize_again, 3);
            ffi::lua_setfield(l, -2, c"__gc".as_ptr());
            ffi::lua_setmetatable(l, -2);
            // Under a key of its own: one that was replaced would die early, and bring about another.
            ffi::lua_pushboolean(l, 1);
            ffi::lua_rawset(l, -3);
        })
    }
}

unsafe extern "C-unwind" fn finalize_again(l: *mut lua_State) -> c_int {
    // SAFETY: `reprieve` made the closure with `class_gc_event`'s upvalues, and then the object.
    unsafe {
        ffi::lua_settop(l, 0);
        ffi::lua_pushvalue(l, ffi::lua_upvalueindex(3));
        class_gc_event(l)
    }
}
