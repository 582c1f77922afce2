//! What happens when Lua finalizes an object's userdata, or a script pretends that it has.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::Collector;
use super::references::Reference;
use crate::descriptor::{Entry, Role};
use crate::object::{Header, Mark};
use crate::raw::ownership::destroy;
use crate::raw::vm::{self, Name, Reader};
use crate::raw::{Flags, Instance, Outcome, Slot, Stack, State, call, chain, message, peer, userdata};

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
fn is_unreachable(instance: Instance<'_>) -> bool {
    lives(instance, |header| header.is(Mark::Unreachable))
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
pub(crate) unsafe fn catch_up(l: *mut lua_State, state: &State) {
    // SAFETY: the caller's promise.
    unsafe {
        if vm::finalizers_are_due(l) {
            state.gc.clear_given_up();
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
pub(crate) unsafe extern "C-unwind" fn class_gc_event(l: *mut lua_State) -> c_int {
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
    let (stack, gc) = (slot.stack, &slot.stack.state.gc);
    gc.pacer.count_finalized();
    slot.resurrect(instance);
    let is_kept = is_wanted(instance) && !is_unreachable(instance);
    let collected = if is_kept { Ok(()) } else { run_collector(slot, instance) };
    // The script's collector may have done anything, such as handing the object to Rust.
    let Some(cell) = instance.head.cell() else { return collected };
    // SAFETY: the userdata's link keeps the cell until it ends.
    let header = unsafe { cell.as_ref() };
    header.mark(Mark::Finalizing, false);
    if !is_wanted(instance) {
        // SAFETY: the slot holds the userdata, which is linked to this cell until here.
        unsafe {
            if instance.head.has(Flags::PEER) {
                peer::clear(stack.l, stack.state, slot.index, &instance.head);
            }
            instance.head.release();
            gc.unlink(cell);
        }
    } else if header.is(Mark::Unreachable) {
        header.mark(Mark::Unheld, true);
    } else {
        rearm(slot, instance)?;
    }
    if !gc.suspects.is_empty() {
        gc.destroy_cycles(2);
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
const OBJECT: c_int = 3;

/// The key of an object's companion. It is negative so that the table has no array part, which a failure to grow
/// would corrupt on Lua 5.1.
fn companion_key(reference: Reference) -> c_int {
    reference.get().cast_signed().wrapping_neg()
}

/// Keeps an object that was finalized while Rust wanted it. Lua finalizes a userdata only once, so the object gets
/// a *companion* that dies with it and finalizes it again.
#[cold]
pub(super) fn rearm(slot: Slot<'_>, instance: Instance<'_>) -> Outcome<()> {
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
            ffi::lua_pushcclosure(l, finalize_again, OBJECT);
            ffi::lua_setfield(l, -2, c"__gc".as_ptr());
            ffi::lua_setmetatable(l, -2);
            if let Some(reference) = held.header().reference.get() {
                stack.state.gc.references.push_companions(l);
                ffi::lua_pushvalue(l, -2);
                stack.state.without_memory_limit(|| ffi::lua_rawseti(l, -2, companion_key(reference).into()));
                ffi::lua_pop(l, 1);
            }
            // Under a key of its own: one that was replaced would die early, and bring about another.
            ffi::lua_pushboolean(l, 1);
            stack.state.without_memory_limit(|| ffi::lua_rawset(l, -3));
        })
    }
}

impl Collector {
    /// Pushes the object of the companion at `index` and gives its cell, if there is a companion and it has one.
    ///
    /// # Safety
    /// The value is nil or a userdata of the collector's own. Needs room for five values, some of which it leaves.
    unsafe fn push_object_of(&self, l: *mut lua_State, index: c_int) -> Option<NonNull<Header>> {
        // SAFETY: such a userdata's metatable has `__gc` as its only key, so none of this raises.
        unsafe {
            (vm::kind(l, index) == ffi::LUA_TUSERDATA && ffi::lua_getmetatable(l, index) != 0).then_some(())?;
            vm::push_nil(l);
            (ffi::lua_next(l, -2) != 0 && !ffi::lua_getupvalue(l, -1, OBJECT).is_null()).then_some(())?;
            userdata::identify(l, self.state(), vm::top(l))?.head.cell()
        }
    }

    /// Restores the reference of a rearmed object, unless its companion has been found unreachable. Never raises.
    #[cold]
    pub(super) fn restore_by_companion(&self, header: &Header, reference: Reference) -> bool {
        let l = self.references.thread();
        if self.state().is_closed() {
            return false;
        }
        // SAFETY: the thread has room and is left as it was found. Scripts cannot reach the table of companions.
        unsafe {
            let top = vm::top(l);
            self.references.push_companions(l);
            vm::fetch(l, top + 1, companion_key(reference));
            let is_found = self.push_object_of(l, top + 2) == Some(header.into());
            if is_found {
                self.references.restore(l, reference, vm::top(l));
            }
            vm::truncate(l, top);
            is_found
        }
    }

    /// Clears the references of objects that await their finalizers, on a VM whose collector does not.
    #[inline(always)]
    pub(super) fn clear_given_up(&self) {
        let l = self.references.thread();
        if vm::CLOSES_ABRUPTLY && self.state().is_closed() {
            return;
        }
        // SAFETY: the thread has room and is left as it was found, and a userdata's link keeps its cell. Only a key
        // that is present is cleared, which does not allocate.
        unsafe {
            while vm::push_next_given_up(l) {
                let index = vm::top(l);
                let instance = userdata::identify(l, self.state(), index);
                let cell = instance.map_or_else(|| self.push_object_of(l, index), |instance| instance.head.cell());
                if let Some(reference) = cell.and_then(|cell| cell.as_ref().reference.get()) {
                    self.references.clear(reference);
                    self.references.push_companions(l);
                    vm::fetch(l, -1, companion_key(reference));
                    if ffi::lua_rawequal(l, -1, index) != 0 {
                        vm::push_nil(l);
                        ffi::lua_rawseti(l, -3, companion_key(reference).into());
                    }
                }
                vm::truncate(l, index - 1);
            }
        }
    }
}

unsafe extern "C-unwind" fn finalize_again(l: *mut lua_State) -> c_int {
    // SAFETY: `rearm` made the closure with `class_gc_event`'s upvalues, and then the object.
    unsafe {
        ffi::lua_settop(l, 0);
        ffi::lua_pushvalue(l, ffi::lua_upvalueindex(OBJECT));
        class_gc_event(l)
    }
}
