//! Takes a call past the trampoline, if it is in no way out of the ordinary.
//!
//! The macros write a second, plainer body for a function with a simple signature, and it is compiled into a C function
//! of its own. That body knows no coercion and no message. It declines before it has had any effect, and the call then
//! goes the whole way.

use std::cell::OnceCell;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_CFunction, lua_State};

use super::access::Guard;
use super::call::{self, Call};
use super::fault::{Fault, Results, narrow, widen};
use super::reach::{self, Reach};
use super::scalar::Number;
use super::stack::{Stack, TailBytes};
use super::state::State;
use super::userdata::{self, Instance};
use super::{c_stack, declined, overload, vm};
use crate::descriptor::{Entry, Role};
use crate::object::{Borrow, Mode, Ownership, TypeInfo};
use crate::view;

/// How many arguments a function with a short cut may have beside `self`.
const MAX_ARGUMENTS: usize = 4;

/// By the number of arguments, the short cut of the one overload that takes so many.
pub(crate) type ShortCuts = [Option<ShortCut>; MAX_ARGUMENTS + 1];

type InPlace = unsafe fn(*mut lua_State, &State, &'static Entry, Option<Instance<'_>>) -> c_int;

/// One function's short cut.
#[derive(Clone, Copy)]
pub struct ShortCut(Way);

#[derive(Clone, Copy)]
enum Way {
    /// As the C function of the entry's closure.
    Called(lua_CFunction),
    /// In the frame of an event, which has found `self`.
    InPlace(InPlace),
}

impl ShortCut {
    /// For a method with `COUNT` arguments.
    #[must_use]
    pub const fn method<const COUNT: c_int, F: Fn(&Frame<'_>) -> Option<Results> + Copy>(_: F) -> Self {
        Self(Way::Called(called::<true, COUNT, F>))
    }

    /// For a function with no `self`.
    #[must_use]
    pub const fn function<const COUNT: c_int, F: Fn(&Frame<'_>) -> Option<Results> + Copy>(_: F) -> Self {
        Self(Way::Called(called::<false, COUNT, F>))
    }

    /// For an operator or an indexer.
    #[must_use]
    pub const fn slot<const COUNT: c_int, F: Fn(&Frame<'_>) -> Option<Results> + Copy>(_: F) -> Self {
        Self(Way::InPlace(in_place::<2, COUNT, F>))
    }

    /// For a getter or a setter, whose event has the key between `self` and the value.
    #[must_use]
    pub const fn accessor<const COUNT: c_int, F: Fn(&Frame<'_>) -> Option<Results> + Copy>(_: F) -> Self {
        Self(Way::InPlace(in_place::<3, COUNT, F>))
    }
}

/// What a short cut's body works on.
pub struct Frame<'a> {
    l: *mut lua_State,
    state: &'a State,
    this: Option<Instance<'a>>,
    first: c_int,
    count: c_int,
    entry: &'static Entry,
    /// Made only for a result that is no number.
    call: &'a OnceCell<Call<'a>>,
    tail_bytes: NonNull<TailBytes>,
}

impl Frame<'_> {
    /// The argument at this place after `self`.
    ///
    /// # Panics
    /// If there is none.
    #[inline(always)]
    #[must_use]
    pub fn argument(&self, place: c_int) -> Plain<'_> {
        assert!((0..self.count).contains(&place));
        // SAFETY: the sum is an index in the frame.
        Plain { l: self.l, state: self.state, index: unsafe { self.first.unchecked_add(place) } }
    }

    /// Borrows the class's part of `self`.
    #[inline(always)]
    pub(crate) fn lock_this(&self, class: &TypeInfo, mode: Mode) -> Option<Guard> {
        lock(self.this?, class, mode)
    }

    /// Gives a number, a boolean or nothing.
    ///
    /// # Errors
    /// Never; it has the type of [`Frame::give`].
    #[inline(always)]
    pub fn give_number(&self, result: impl Number) -> Results {
        // SAFETY: there is room.
        Ok(widen(unsafe { result.push(self.l) }))
    }

    /// Gives any other result, as a whole body would.
    ///
    /// # Errors
    /// If `give` fails.
    #[inline(always)]
    pub fn give(&self, give: impl FnOnce(&Call<'_>) -> Results) -> Results {
        give(self.call.get_or_init(|| {
            // SAFETY: the frame is a C function's, and has room.
            let stack = unsafe { Stack::new(self.l, self.state) }.deferring_to(self.tail_bytes);
            Call::new(stack, self.entry, None, self.first, self.first - 1 + self.count)
        }))
    }
}

/// An argument, which is read only if it has exactly the Lua type that is asked for.
#[derive(Clone, Copy)]
pub struct Plain<'a> {
    l: *mut lua_State,
    state: &'a State,
    index: c_int,
}

impl<'a> Plain<'a> {
    /// A number or a boolean.
    #[inline(always)]
    #[must_use]
    pub fn number<T: Number>(self) -> Option<T> {
        // SAFETY: the index is valid.
        unsafe { T::read(self.l, self.index) }
    }

    /// What a number converts to, if nothing can have rounded it.
    #[inline(always)]
    pub(crate) fn integer<T: TryFrom<i64>>(self) -> Option<T> {
        // SAFETY: the index is valid.
        unsafe { super::scalar::integer(self.l, self.index) }
    }

    #[inline(always)]
    pub(crate) fn string(self) -> Option<&'a [u8]> {
        // SAFETY: the index is valid, and the frame keeps the string.
        unsafe { vm::string(self.l, self.index) }
    }

    #[inline(always)]
    pub(crate) fn is_nil(self) -> bool {
        // SAFETY: the index is valid.
        unsafe { vm::kind(self.l, self.index) == ffi::LUA_TNIL }
    }

    /// Borrows the class's part of an object.
    #[inline(always)]
    pub(crate) fn lock(self, class: &TypeInfo, mode: Mode) -> Option<Guard> {
        // SAFETY: the index is valid and there is room; the frame keeps the userdata.
        lock(unsafe { userdata::recognise(self.l, self.state, self.index) }?, class, mode)
    }
}

/// Views are mostly of value classes. Following one takes a call, for which any other class's function would prepare.
#[inline(always)]
fn lock(instance: Instance<'_>, class: &TypeInfo, mode: Mode) -> Option<Guard> {
    let offset = instance.info.offset_of(class)?;
    let (value, flag) =
        reach::whole(instance, mode, if class.ownership == Ownership::Value { Reach::Views } else { Reach::Own })?;
    // SAFETY: the part lies within the value. A cell outlives its borrows, and the frame keeps any other flag.
    unsafe { Some(Guard { data: value.add(offset), borrow: Borrow::attempt(flag, mode)? }) }
}

/// The closure as a function. Whatever takes one of these is optimised once, and only then copied into each short cut,
/// which compiles much faster than if it were generic.
#[inline(always)]
fn body<F: Fn(&Frame<'_>) -> Option<Results> + Copy>(frame: &Frame<'_>) -> Option<Results> {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: `ShortCut` was given a closure of this type, which can be copied and has no bytes.
    let closure = unsafe { std::mem::zeroed::<F>() };
    closure(frame)
}

type PlainBody = fn(&Frame<'_>) -> Option<Results>;

/// Runs the body. None if the call is still to be made.
///
/// # Safety
/// May raise. The frame has these arguments, and room. `this` is what index 1 holds, if that is given.
#[inline(always)]
unsafe fn attempt(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
    [first, count]: [c_int; 2],
    body: PlainBody,
) -> Option<c_int> {
    let depth = state.depth.get();
    // SAFETY: the caller's promise. Nothing here has a destructor once the fault has been moved out.
    unsafe {
        if depth >= c_stack::DEEP || vm::finalizers_are_due(l) {
            return declined();
        }
        let (call, mut tail_bytes) = (OnceCell::new(), TailBytes::uninit());
        let tail_bytes = NonNull::from(&mut tail_bytes);
        let frame = Frame { l, state, this, first, count, entry, call: &call, tail_bytes };
        state.depth.set(depth + 1);
        let switched = state.current_thread.switch_to(l);
        let caught = catch_unwind(AssertUnwindSafe(|| state.entrance.holding(|| body(&frame))));
        drop(switched);
        state.depth.set(depth);
        match caught.unwrap_or_else(|payload| Some(Err(Fault::panicked(payload))))? {
            Ok(results) => {
                let call = call.get();
                state.close_if_due();
                call.inspect(|call| call.stack.push_tail(tail_bytes));
                Some(narrow(results))
            }
            Err(fault) => Some(fail(l, state, entry, [first, count], fault)),
        }
    }
}

#[cold]
#[inline(never)]
unsafe fn fail(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    [first, count]: [c_int; 2],
    fault: Fault,
) -> c_int {
    // SAFETY: the caller owns nothing else.
    unsafe { call::fail(&Call::new(Stack::new(l, state), entry, None, first, first - 1 + count), fault) }
}

unsafe extern "C-unwind" fn called<
    const HAS_SELF: bool,
    const COUNT: c_int,
    F: Fn(&Frame<'_>) -> Option<Results> + Copy,
>(
    l: *mut lua_State,
) -> c_int {
    // SAFETY: the closure is a native one.
    unsafe { run_called(l, HAS_SELF, COUNT, body::<F>) }
}

#[inline(always)]
unsafe fn run_called(l: *mut lua_State, has_self: bool, count: c_int, body: PlainBody) -> c_int {
    // SAFETY: the caller's promise. The values are read only if they are there.
    unsafe {
        let (state, entry) = call::of_closure(l);
        let first = if has_self { 2 } else { call::first_of_static(l, state, entry) };
        if vm::holds(l, first - 1 + count)
            && let Some(this) = if has_self { userdata::recognise(l, state, 1).map(Some) } else { Some(None) }
            && let Some(results) = attempt(l, state, entry, this, [first, count], body)
        {
            return results;
        }
        call::trampoline(l)
    }
}

unsafe fn in_place<const FIRST: c_int, const COUNT: c_int, F: Fn(&Frame<'_>) -> Option<Results> + Copy>(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
) -> c_int {
    // SAFETY: as for `run_in_place`.
    unsafe {
        match attempt(l, state, entry, this, [FIRST, COUNT], body::<F>) {
            Some(results) => results,
            None => call::invoke_apart(l, state, entry, this, [FIRST, FIRST - 1 + COUNT]),
        }
    }
}

/// A setter's short cut, for when there is no view to keep the old value.
unsafe fn unless_viewed<const FIRST: c_int, const COUNT: c_int>(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
) -> c_int {
    let setter = overload::only_one_taking(&entry.candidates, COUNT.unsigned_abs() as usize);
    // SAFETY: as for `run_in_place`.
    unsafe {
        match (setter.and_then(|setter| setter.short_cut), this) {
            (Some(ShortCut(Way::InPlace(run))), Some(it)) if !view::may_have_view(l, entry, it) => {
                run(l, state, entry, this)
            }
            _ => call::invoke_apart(l, state, entry, this, [FIRST, FIRST - 1 + COUNT]),
        }
    }
}

/// Runs a slot or an accessor on the `N` values from index `FIRST` on, by its short cut if it has one.
///
/// # Safety
/// As for [`call::invoke`]. `FIRST` is 2 for a slot, and 3 for an accessor.
#[inline(always)]
#[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "it is at most two")]
pub(super) unsafe fn run_in_place<const N: usize, const FIRST: c_int>(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        match way(entry, N) {
            Some(Way::InPlace(run)) => run(l, state, entry, this),
            _ => call::invoke_apart(l, state, entry, this, [FIRST, FIRST - 1 + N as c_int]),
        }
    }
}

/// Gives the entry the short cuts of its functions.
pub(crate) fn choose_short_cuts(entry: &mut Entry) {
    let short_cut = |count| {
        let function = overload::only_one_taking(&entry.candidates, count)?;
        let short_cut = function.short_cut.filter(|_| function.parameters.len() == count)?;
        Some(match (entry.viewed, entry.role) {
            (None, _) => short_cut,
            (Some(_), Role::Set) => ShortCut(Way::InPlace(unless_viewed::<3, 1>)),
            (Some(_), _) => ShortCut(Way::InPlace(unless_viewed::<2, 2>)),
        })
    };
    let (first, second) = {
        let mut usable = entry.functions().filter_map(|function| short_cut(function.parameters.len()));
        (usable.next(), usable.next())
    };
    let c_function: Option<lua_CFunction> = match (first.map(|first| first.0), second) {
        (None, _) => return,
        (Some(Way::Called(only)), None) => return entry.c_function = Some(only),
        (Some(Way::Called(_)), _) if entry.receiver.is_some() => Some(choose_overload::<true>),
        (Some(Way::Called(_)), _) => Some(choose_overload::<false>),
        (Some(Way::InPlace(_)), _) if entry.receiver.is_none() => None,
        (Some(Way::InPlace(_)), _) if entry.role == Role::Get => Some(call_accessor::<0>),
        (Some(Way::InPlace(_)), _) if entry.role == Role::Set => Some(call_accessor::<1>),
        (Some(Way::InPlace(_)), _) => Some(call_slot),
    };
    (entry.c_function, entry.short_cuts) = (c_function, Some(Box::new(std::array::from_fn(short_cut))));
}

#[inline(always)]
fn way(entry: &Entry, count: usize) -> Option<Way> {
    Some((*entry.short_cuts.as_ref()?.get(count)?)?.0)
}

unsafe extern "C-unwind" fn choose_overload<const HAS_SELF: bool>(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one, as each overload's C function expects.
    unsafe {
        let (state, entry) = call::of_closure(l);
        let first = if HAS_SELF { 2 } else { call::first_of_static(l, state, entry) };
        match way(entry, (vm::count(l) + 1).wrapping_sub(first.unsigned_abs() as usize)) {
            Some(Way::Called(overload)) => overload(l),
            _ => call::trampoline(l),
        }
    }
}

/// For a slot that is called as a function, as `LuaJIT`'s glue does.
unsafe extern "C-unwind" fn call_slot(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one, and the frame is then as an event's.
    unsafe {
        let (state, entry) = call::of_closure(l);
        match way(entry, vm::count(l).wrapping_sub(1)) {
            Some(Way::InPlace(run)) => run(l, state, entry, userdata::identify(l, state, 1)),
            _ => call::trampoline(l),
        }
    }
}

/// The same for a getter, which is passed `self` and the key, or with `N` of 1 a setter, `self` and the value.
unsafe extern "C-unwind" fn call_accessor<const N: usize>(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one. With the value copied, the frame is as an event's.
    unsafe {
        if !vm::holds(l, 2) {
            return call::trampoline(l);
        } else if N == 1 {
            vm::push_copy(l, 2);
        }
        let (state, entry) = call::of_closure(l);
        run_in_place::<N, 3>(l, state, entry, userdata::identify(l, state, 1))
    }
}
