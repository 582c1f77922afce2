//! Rust iterators as the function that a generic `for` steps.
//!
//! Each is a C closure over a userdata that no script can reach, so a step has nothing to recognise.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_int;
use std::ptr::{self, NonNull};
use std::rc::Rc;

use mlua::ffi::{self, lua_State};
use mlua::{Function, Lua};

use super::call::{self, Call};
use super::fault::{Cause, Fault, Outcome, Results, quietly};
use super::stack::{ROOM, Stack};
use super::state::State;
use super::userdata::{self, Flags, Head};
use super::vm;
use crate::descriptor::{Entry, Role};
use crate::object::{Ownership, TypeInfo};

/// Pushes the next item's values, or none at the end.
type Stepper = Box<dyn FnMut(&Call<'_>) -> Results>;

/// The hidden class of lazy iterators, which gives them their finalizer.
pub(crate) static ITERATOR: TypeInfo = TypeInfo::new::<()>("iterator", Ownership::Value, None);

/// The upvalue of a lazy iterator.
#[repr(C)]
struct Lazy {
    head: Head,
    state: NonNull<State>,
    /// None once finalized, though another finalizer may still hold the closure.
    stepper: RefCell<Option<Stepper>>,
}

/// Where a closing state runs no finalizers, it owns the steppers itself, by the address of their [`Lazy`].
#[derive(Default)]
pub(super) struct Steppers(RefCell<HashMap<usize, Rc<RefCell<Stepper>>>>);

impl Steppers {
    pub(super) fn clear(&self) {
        for stepper in self.0.take().into_values() {
            let mut stepper = Some(stepper);
            quietly(&mut || drop(stepper.take()));
        }
    }
}

/// What a [`Lazy`] holds in place of such a stepper. It captures nothing, so its box leaks nothing.
fn step_in_state(call: &Call<'_>) -> Results {
    // SAFETY: as in `step_lazily`, which is the caller.
    let address = unsafe { vm::upvalue(call.stack.l) }.addr();
    let stepper = call.stack.state.steppers.0.borrow().get(&address).cloned();
    stepper.ok_or_else(|| Fault::new(Cause::Dead(ITERATOR.name)))?.borrow_mut()(call)
}

static STEP: Entry = Entry::builtin("for iterator", Role::Call, None, step_lazily);

#[inline(always)]
fn step_lazily(call: &Call<'_>) -> Results {
    // SAFETY: only `lazy_step` runs this, and the running closure keeps its upvalue.
    let lazy = unsafe { &*vm::upvalue(call.stack.l).cast::<Lazy>() };
    let mut stepper = lazy.stepper.try_borrow_mut().map_err(|_| Fault::new(Cause::Busy(ITERATOR.name)))?;
    stepper.as_mut().ok_or_else(|| Fault::new(Cause::Dead(ITERATOR.name)))?(call)
}

unsafe extern "C-unwind" fn lazy_step(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with a `Lazy`, and the state's memory outlasts every call.
    unsafe {
        call::invoke(l, (*vm::upvalue(l).cast::<Lazy>()).state.as_ref().entered(), &STEP, None, [1, 0], step_lazily)
    }
}

/// The `__gc` of [`ITERATOR`].
pub(crate) fn iterator_finalizer(lua: &Lua) -> mlua::Result<Function> {
    unsafe extern "C-unwind" fn finalize(l: *mut lua_State) -> c_int {
        // SAFETY: only the collector can call this, and only a `Lazy` has this metatable.
        let lazy = unsafe { &*ffi::lua_touserdata(l, 1).cast::<Lazy>() };
        // SAFETY: the state's memory outlasts every finalizer.
        let state = unsafe { lazy.state.as_ref() }.entered();
        quietly(&mut || drop(lazy.stepper.try_borrow_mut().map(|mut stepper| stepper.take())));
        if vm::CLOSES_ABRUPTLY {
            let mut stepper = state.steppers.0.borrow_mut().remove(&ptr::from_ref(lazy).addr());
            quietly(&mut || drop(stepper.take()));
        }
        0
    }
    // SAFETY: the function neither raises nor unwinds.
    unsafe { lua.create_c_function(finalize) }
}

/// The first upvalue of a replay, followed by each item's number of values. The values are the other upvalues, or
/// if they are many, in a list that is the second.
#[repr(C)]
struct Replay {
    items: usize,
    next_item: usize,
    next_value: c_int,
}

/// Up to this many values need no list.
const FEW: c_int = 48;

unsafe extern "C-unwind" fn replay_step<const LISTED: bool>(l: *mut lua_State) -> c_int {
    // SAFETY: `push_replay_closure` made the upvalues. The frame owns nothing, and raw reads run no script.
    unsafe {
        let replay = vm::upvalue(l).cast::<Replay>();
        let Replay { items, next_item, next_value } = replay.read();
        if next_item == items {
            return 0;
        }
        let width = replay.add(1).cast::<c_int>().add(next_item).read();
        ((*replay).next_item, (*replay).next_value) = (next_item + 1, next_value + width);
        if width == 1 { push_replayed::<LISTED>(l, next_value) } else { push_several::<LISTED>(l, next_value, width) }
    }
}

#[inline(always)]
unsafe fn push_replayed<const LISTED: bool>(l: *mut lua_State, place: c_int) -> c_int {
    // SAFETY: the running replay has a value at that place, and there is room.
    unsafe {
        if LISTED {
            vm::fetch(l, ffi::lua_upvalueindex(2), place);
        } else {
            ffi::lua_pushvalue(l, ffi::lua_upvalueindex(1 + place));
        }
    }
    1
}

/// Apart, so that the step for one value saves no registers.
#[inline(never)]
unsafe fn push_several<const LISTED: bool>(l: *mut lua_State, first: c_int, count: c_int) -> c_int {
    // SAFETY: the running replay has these values, and may raise.
    unsafe {
        if count > ROOM {
            ffi::luaL_checkstack(l, count, ptr::null());
        }
        (first..first + count).map(|place| push_replayed::<LISTED>(l, place)).sum()
    }
}

/// Replaces all that is in the frame, the values or a list of them, with a function that replays them.
///
/// # Safety
/// May raise. Needs room for one value.
unsafe fn push_replay_closure<const LISTED: bool>(l: *mut lua_State, widths: &[c_int]) {
    // SAFETY: the userdata has room for the widths, which need no more alignment than what they follow.
    unsafe {
        let replay = vm::new_userdata(l, size_of::<Replay>() + size_of_val(widths)).cast::<Replay>();
        replay.write(Replay { items: widths.len(), next_item: 0, next_value: 1 });
        widths.as_ptr().copy_to_nonoverlapping(replay.add(1).cast(), widths.len());
        ffi::lua_insert(l, 1);
        ffi::lua_pushcclosure(l, replay_step::<LISTED>, ffi::lua_gettop(l));
    }
}

/// How many values wait on the stack for one protected call to store them.
const BATCH: c_int = 128;
/// An iterator may promise any length, so no more than this is allocated on its word.
const TRUSTED_LENGTH: u16 = u16::MAX;

impl Stack<'_> {
    pub(crate) fn push_stepper(&self, stepper: Stepper) -> Outcome<()> {
        // Lua finalizes nothing that is made while it closes.
        if !vm::CLOSES_ABRUPTLY && !self.state.is_closing() {
            return self.push_lazy(stepper).map(drop);
        }
        let address = self.push_lazy(Box::new(step_in_state))?;
        // One whose finalizer failed to run may still be listed, and is dropped once the list is free.
        let stale = self.state.steppers.0.borrow_mut().insert(address, Rc::new(RefCell::new(stepper)));
        drop(stale);
        Ok(())
    }

    /// Gives the address of the [`Lazy`].
    fn push_lazy(&self, stepper: Stepper) -> Outcome<usize> {
        let mut address = 0;
        let (l, table, mut stepper) = (self.l, self.state.installed(&ITERATOR)?.table, Some(stepper));
        // SAFETY: the closure owns nothing. Nothing is allocated between the userdata and the writes that complete it.
        unsafe {
            self.protect(0, 1, || {
                let head = userdata::push_released(l, &ITERATOR, table, Flags::NONE, size_of::<Lazy>());
                let lazy = head.cast::<Lazy>().as_ptr();
                (&raw mut (*lazy).state).write(NonNull::from(self.state));
                (&raw mut (*lazy).stepper).write(RefCell::new(stepper.take()));
                address = lazy.addr();
                vm::expect_finalizer(l);
                ffi::lua_pushcclosure(l, lazy_step, 1);
            })?;
        }
        Ok(address)
    }

    /// Runs an iterator that cannot outlive this call to its end, and pushes one that replays its values.
    pub(crate) fn push_replay<I: Iterator>(
        &self,
        mut items: I,
        spread: impl Fn(I::Item) -> Outcome<c_int>,
    ) -> Outcome<()> {
        let promised = u16::try_from(items.size_hint().0).unwrap_or(TRUSTED_LENGTH);
        let (l, mut widths) = (self.l, Vec::with_capacity(promised.into()));
        let (mut stored, mut ended) = (0, false);
        while !ended {
            self.reserve(2 * BATCH as usize)?;
            let (earlier_items, mut waiting) = (widths.len(), 0);
            while waiting < BATCH && widths.len() - earlier_items < BATCH as usize {
                let Some(item) = items.next() else {
                    ended = true;
                    break;
                };
                let width = spread(item)?;
                widths.push(width);
                waiting += width;
            }
            self.spend(widths.len() - earlier_items + 1)?;
            let has_list = earlier_items > 0;
            // SAFETY: the closure owns nothing. It is never nested in another, so the list, if any, is at 1.
            unsafe {
                self.protect(c_int::from(has_list) + waiting, 1, || {
                    if !has_list && ended && waiting <= FEW {
                        return push_replay_closure::<false>(l, &widths);
                    } else if !has_list {
                        ffi::lua_createtable(l, waiting.max(promised.into()), 0);
                        ffi::lua_insert(l, 1);
                    }
                    (1..=waiting).rev().for_each(|n| ffi::lua_rawseti(l, 1, (stored + n).into()));
                    if ended {
                        push_replay_closure::<true>(l, &widths);
                    }
                })
            }?;
            stored += waiting;
        }
        Ok(())
    }
}
