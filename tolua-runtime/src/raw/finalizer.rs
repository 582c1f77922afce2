//! What happens when Lua finalizes an object's userdata, or a script pretends that it has.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::fault::Outcome;
use super::ownership::destroy;
use super::slot::Slot;
use super::stack::Stack;
use super::state::State;
use super::userdata::{Flags, Instance};
use super::vm::{self, Name, Reader};
use super::{call, chain, message, peer};
use crate::descriptor::{Entry, Role};
use crate::object::{Header, Mark};

/// Whether the object is alive and passes the test.
#[inline]
fn lives(instance: Instance<'_>, test: impl FnOnce(&Header) -> bool) -> bool {
    // SAFETY: the userdata's link keeps the cell.
    instance
        .head
        .cell()
        .map(|cell| unsafe { cell.as_ref() })
        .is_some_and(|header| !header.flag.is_dead() && test(header))
}

/// Whether the object must outlive its userdata's finalizer.
#[inline]
fn is_wanted(instance: Instance<'_>) -> bool {
    lives(instance, |header| header.handles() > 0)
}

/// Whether it is wanted only by objects that are garbage themselves.
fn is_condemned(instance: Instance<'_>) -> bool {
    lives(instance, |header| header.is(Mark::Condemned))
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

/// Runs the finalizers that are waiting, on a VM whose collector cannot. Never raises.
///
/// # Safety
/// Scripts may run on the thread.
#[inline(always)]
pub(super) unsafe fn catch_up(l: *mut lua_State, state: &State) {
    // SAFETY: the caller's promise.
    unsafe {
        if vm::finalizers_are_due(l) {
            state.clear_given_up_slots();
            vm::run_finalizers(l);
        }
    }
}

impl Stack<'_> {
    pub(crate) fn run_finalizers(&self) {
        // SAFETY: a stack's thread can be called on.
        unsafe { catch_up(self.l, self.state) };
    }
}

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
    let stack = slot.stack;
    let woken =
        if lives(instance, |header| header.slot.get() != 0) { stack.wake_garbage(slot, instance) } else { Ok(()) };
    let collected = if is_wanted(instance) && !is_condemned(instance) { Ok(()) } else { run_collector(slot, instance) };
    // The collector may have done anything, such as handing the object to Rust.
    match instance.head.cell() {
        None => {}
        Some(cell) if is_wanted(instance) && is_condemned(instance) => {
            // SAFETY: the userdata's link keeps the cell.
            unsafe { cell.as_ref() }.mark(Mark::Unheld, true);
        }
        Some(_) if is_wanted(instance) => reprieve(slot, instance)?,
        // SAFETY: the slot holds the userdata, which is linked to this cell until here.
        Some(cell) => unsafe {
            if instance.head.has(Flags::PEER) {
                peer::clear(stack.l, stack.state, slot.index, &instance.head);
            }
            instance.head.release();
            stack.state.unlink(cell);
        },
    }
    woken.and(collected)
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
        let Ok(Some(collector)) = chain::walk(Reader::of_metatable(l, slot.index), &chain::Raw(Name::upvalue(l, 2)))
        else {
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

/// The upvalue of a companion's finalizer that is the object.
pub(super) const REPRIEVED: c_int = 3;

/// Keeps an object that was finalized while Rust wanted it. Lua finalizes a userdata only once, so the object gets
/// a companion that dies with it and finalizes it again. The weak table has that finalizer under the slot, negated.
#[cold]
pub(super) fn reprieve(slot: Slot<'_>, instance: Instance<'_>) -> Outcome<()> {
    let (stack, l) = (slot.stack, slot.stack.l);
    if stack.state.is_closing() || instance.loan().is_some() {
        return Ok(());
    }
    let held = instance.handle(Some(slot))?;
    held.header().mark(Mark::Finalized, true);
    slot.push_copy();
    // SAFETY: the closure owns nothing, and works on the userdata that it is given.
    unsafe {
        stack.protect(1, 0, || {
            let object = ffi::lua_gettop(l);
            peer::push_extras(l, object, &instance.head);
            vm::new_userdata(l, 0);
            vm::expect_finalizer(l);
            ffi::lua_createtable(l, 0, 1);
            vm::fetch(l, ffi::LUA_REGISTRYINDEX, stack.state.fixtures.state);
            vm::push_bytes(l, COLLECTOR.key.as_bytes());
            ffi::lua_pushvalue(l, object);
            ffi::lua_pushcclosure(l, finalize_again, REPRIEVED);
            vm::push_kept(l, stack.state.fixtures.slots);
            ffi::lua_pushvalue(l, -2);
            stack.state.without_memory_limit(|| ffi::lua_rawseti(l, -2, (-held.header().slot.get()).into()));
            ffi::lua_pop(l, 1);
            ffi::lua_setfield(l, -2, c"__gc".as_ptr());
            ffi::lua_setmetatable(l, -2);
            // Under a key of its own: one that was replaced would die early, and bring about another.
            ffi::lua_pushboolean(l, 1);
            stack.state.without_memory_limit(|| ffi::lua_rawset(l, -3));
        })
    }
}

unsafe extern "C-unwind" fn finalize_again(l: *mut lua_State) -> c_int {
    // SAFETY: `reprieve` made the closure with `class_gc_event`'s upvalues, and then the object.
    unsafe {
        ffi::lua_settop(l, 0);
        ffi::lua_pushvalue(l, ffi::lua_upvalueindex(REPRIEVED));
        class_gc_event(l)
    }
}
