//! Functions whose arguments and result are all plain numbers or booleans, as most of an engine's are.
//!
//! The macros give each one only a small function over floats. One shared body converts for all of them, and a call
//! that is in no way out of the ordinary takes a short cut past the trampoline.

use std::any::Any;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_CFunction, lua_State};

use super::call::{self, Call, Native};
use super::fault::{Fault, Results, quietly, widen};
use super::scalar::Scalar;
use super::state::State;
use super::userdata::{self, Flags, Instance};
use super::{c_stack, message, rarely, vm};
use crate::descriptor::{Entry, Role};
use crate::object::{Borrow, Mode, TypeInfo};

/// How many arguments such a function may have beside `self`.
pub(crate) const MAX_NUMBERS: usize = 4;

/// Calls the function, a method on its class's part of an object. None, before it has run, if an argument is out of
/// range. The numbers are not an array, so that they travel in registers.
type Run = unsafe fn(NonNull<u8>, f64, f64, f64, f64) -> Option<f64>;

/// One such function.
#[derive(Clone, Copy)]
pub struct Numeric {
    pub(super) run: Run,
    /// The access that it needs to `self`, if it has one.
    pub(super) mode: Option<Mode>,
    pub(super) parameters: &'static [Scalar],
    /// A bit for each parameter that is a boolean.
    booleans: u8,
    pub(super) result: Option<Scalar>,
    /// Whether it is sure not to reach Lua, so that `LuaJIT` may call it from compiled code.
    #[cfg_attr(not(jit_glue), expect(dead_code, reason = "only the glue asks"))]
    pub(super) is_closed: fn() -> bool,
}

impl Numeric {
    /// Describes one.
    #[must_use]
    pub const fn new(
        run: Run,
        mode: Option<Mode>,
        parameters: &'static [Scalar],
        result: Option<Scalar>,
        is_closed: fn() -> bool,
    ) -> Self {
        let (mut booleans, mut place) = (0, 0);
        while place < parameters.len() {
            booleans |= (matches!(parameters[place], Scalar::Bool) as u8) << place;
            place += 1;
        }
        Self { run, mode, parameters, booleans, result, is_closed }
    }

    /// The body, which makes every conversion and reports every fault.
    pub(super) fn call(&self, call: &Call<'_>) -> Results {
        let (mut numbers, mut arguments) = ([0.0; MAX_NUMBERS], call.arguments());
        for (number, scalar) in numbers.iter_mut().zip(self.parameters) {
            *number = scalar.read(&mut arguments)?;
        }
        if !matches!(call.entry.role, Role::Get | Role::Set) {
            arguments.end()?;
        }
        let guard = self.mode.map(|mode| call.lock_this(mode)).transpose()?;
        let this = guard.as_ref().map_or(NonNull::dangling(), |guard| guard.data);
        // SAFETY: the guard is on the method's class.
        let result = unsafe { self.run_on(this, numbers) }.expect("the arguments have been converted");
        drop(guard);
        // SAFETY: there is room.
        Ok(widen(unsafe { self.push(call.stack.l, result) }))
    }

    #[inline(always)]
    unsafe fn run_on(&self, this: NonNull<u8>, [a, b, c, d]: [f64; MAX_NUMBERS]) -> Option<f64> {
        // SAFETY: the caller has borrowed `this`, if the function takes it.
        unsafe { (self.run)(this, a, b, c, d) }
    }

    /// The `N` arguments from index `first` on, if each has exactly its parameter's Lua type.
    #[inline(always)]
    unsafe fn arguments<const N: usize>(&self, l: *mut lua_State, first: c_int) -> Option<[f64; MAX_NUMBERS]> {
        let (mut numbers, mut booleans) = ([0.0; MAX_NUMBERS], 0);
        for (place, index) in (0..N).zip(first..) {
            // SAFETY: the caller has these arguments.
            numbers[place] = unsafe {
                match vm::plain_number(l, index) {
                    Some(number) => number,
                    None if vm::kind(l, index) == ffi::LUA_TBOOLEAN => {
                        rarely();
                        booleans |= 1 << place;
                        vm::truth(l, index).into()
                    }
                    None => return None,
                }
            };
        }
        (N == 0 || booleans == self.booleans).then_some(numbers)
    }

    #[inline(always)]
    #[expect(clippy::cast_possible_truncation, reason = "it was an integer")]
    unsafe fn push(&self, l: *mut lua_State, result: f64) -> c_int {
        let Some(scalar) = self.result else { return 0 };
        // SAFETY: the caller has room.
        unsafe {
            if scalar == Scalar::Bool {
                vm::push_bool(l, result != 0.0);
            } else if !vm::HAS_INTEGERS || matches!(scalar, Scalar::F64 | Scalar::F32) {
                vm::push_number(l, result);
            } else {
                vm::push_integer(l, result as i64);
            }
        }
        1
    }
}

/// A function as one state calls it, with all that the short cut needs in one place.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Bound {
    native: Native,
    receiver: Option<&'static TypeInfo>,
    function: Numeric,
}

impl Bound {
    /// The entry's overload that takes so many arguments.
    #[inline(always)]
    fn new(state: &State, entry: &'static Entry, count: usize) -> Option<Self> {
        let native = Native { state: NonNull::from(state), entry };
        Some(Self { native, receiver: entry.receiver, function: *(*entry.numeric.get(count)?)? })
    }

    /// The upvalue for the entry's closure, if it has a short cut.
    pub(super) fn first(state: &State, entry: &'static Entry) -> Option<Self> {
        let is_called = matches!(entry.role, Role::Call | Role::Slot);
        (0..=MAX_NUMBERS).find_map(|count| Self::new(state, entry, count)).filter(|_| is_called)
    }

    /// The C function of a closure that has this as its upvalue.
    pub(super) fn c_function(&self) -> lua_CFunction {
        macro_rules! by_count {
            ($name:ident $(, $writes:literal)?) => {
                [$name::<0 $(, $writes)?>, $name::<1 $(, $writes)?>, $name::<2 $(, $writes)?>, $name::<3 $(, $writes)?>, $name::<4 $(, $writes)?>]
            };
        }
        let functions: [lua_CFunction; MAX_NUMBERS + 1] = match self.function.mode {
            None => by_count!(function),
            Some(Mode::Read) => by_count!(method, false),
            Some(Mode::Write) => by_count!(method, true),
        };
        functions[self.function.parameters.len()]
    }

    /// # Safety
    /// The running closure was made with one.
    #[inline(always)]
    unsafe fn of_closure<'a>(l: *mut lua_State) -> &'a Self {
        // SAFETY: the caller's promise.
        let bound = unsafe { &*vm::upvalue(l).cast::<Self>() };
        bound.state().entered();
        bound
    }

    #[inline(always)]
    fn state(&self) -> &State {
        // SAFETY: the state's memory outlasts every call.
        unsafe { self.native.state.as_ref() }
    }

    /// Makes the call, unless anything about it needs the trampoline.
    ///
    /// # Safety
    /// May raise. Its `N` arguments are from index `first` on, and there is room. `this` is given, with the function's
    /// mode, exactly if that has one.
    #[inline(always)]
    unsafe fn run<const N: usize>(
        &self,
        l: *mut lua_State,
        this: Option<(Instance<'_>, Mode)>,
        first: c_int,
    ) -> Option<c_int> {
        // SAFETY: the caller's promise. The borrow is of the part that the method is for.
        unsafe {
            let numbers = self.function.arguments::<N>(l, first)?;
            if self.state().depth.get() >= c_stack::DEEP || vm::finalizers_are_due(l) {
                return None;
            }
            let (part, borrow) = match this {
                None => (NonNull::dangling(), None),
                Some((this, Mode::Write)) if this.head.has(Flags::CONST) => return None,
                Some((this, mode)) => {
                    let (flag, offset) = (this.head.flag.get(), this.info.offset_of(self.receiver?)?);
                    (flag.cast().add(usize::from(this.head.reach) + offset), Some(Borrow::attempt(flag, mode)?))
                }
            };
            self.state().depth.update(|depth| depth + 1);
            let caught = catch_unwind(AssertUnwindSafe(|| self.function.run_on(part, numbers)));
            self.state().depth.update(|depth| depth - 1);
            let result = match caught {
                Ok(result) => result,
                Err(payload) => raise_panic(l, self.native, borrow, payload),
            };
            match borrow {
                Some(borrow) if borrow.is_last_of_the_dead() => end_last_borrow(l, self.native, borrow),
                _ => drop(borrow),
            }
            Some(self.function.push(l, result?))
        }
    }
}

/// Expects `self` and `N` arguments.
#[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "it is at most four")]
unsafe extern "C-unwind" fn method<const N: usize, const WRITES: bool>(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with a `Bound` of this count and mode.
    unsafe {
        let (bound, mode) = (Bound::of_closure(l), if WRITES { Mode::Write } else { Mode::Read });
        if vm::holds(l, N as c_int + 1)
            && let Some(this) = userdata::identify(l, bound.state(), 1)
            && let Some(results) = bound.run::<N>(l, Some((this, mode)), 2)
        {
            return results;
        }
        in_full(l)
    }
}

/// Expects `N` arguments, after the class if there is one.
#[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "it is at most four")]
unsafe extern "C-unwind" fn function<const N: usize>(l: *mut lua_State) -> c_int {
    // SAFETY: the closure was made with a `Bound` of this count.
    unsafe {
        let bound = Bound::of_closure(l);
        let first = call::first_of_static(l, bound.state(), bound.native.entry);
        if vm::holds(l, first - 1 + N as c_int)
            && let Some(results) = bound.run::<N>(l, None, first)
        {
            return results;
        }
        in_full(l)
    }
}

/// What those fall back to. Another overload may have a short cut.
#[cold]
#[inline(never)]
unsafe extern "C-unwind" fn in_full(l: *mut lua_State) -> c_int {
    // SAFETY: a `Bound` begins with a `Native`, and the frame is as the closure was called with it.
    unsafe {
        let (state, entry) = Native::of_closure(l);
        let run = match entry.receiver.map(|_| vm::top(l) - 1) {
            Some(0) => run_in_place::<0, 2>,
            Some(1) => run_in_place::<1, 2>,
            Some(2) => run_in_place::<2, 2>,
            Some(3) => run_in_place::<3, 2>,
            Some(4) => run_in_place::<4, 2>,
            _ => return call::trampoline(l),
        };
        run(l, state, entry, userdata::identify(l, state, 1))
    }
}

/// Runs an entry on the `N` values from index `FIRST` on, by the short cut if it can.
///
/// # Safety
/// As for [`call::invoke`].
#[inline(never)]
#[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "it is at most four")]
pub(super) unsafe fn run_in_place<const N: usize, const FIRST: c_int>(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let results = Bound::new(state, entry, N).and_then(|bound| match bound.function.mode {
            None => bound.run::<N>(l, None, FIRST),
            Some(mode) => bound.run::<N>(l, Some((this?, mode)), FIRST),
        });
        results.unwrap_or_else(|| call::invoke_apart(l, state, entry, this, [FIRST, FIRST - 1 + N as c_int]))
    }
}

#[cold]
unsafe fn raise_panic(
    l: *mut lua_State,
    native: Native,
    mut borrow: Option<Borrow>,
    payload: Box<dyn Any + Send>,
) -> ! {
    quietly(&mut || drop(borrow.take()));
    // SAFETY: no caller owns anything, and the message takes the fault.
    unsafe { call::raise(l, native.state.as_ref(), message::panicked(native.entry, Fault::panicked(payload))) }
}

/// The object has been destroyed during the call, and is now to be dropped.
#[cold]
unsafe fn end_last_borrow(l: *mut lua_State, native: Native, borrow: Borrow) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(borrow))) {
        // SAFETY: no caller owns anything.
        unsafe { raise_panic(l, native, None, payload) }
    }
}
