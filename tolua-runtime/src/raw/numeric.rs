//! Methods whose arguments and result are all plain numbers or booleans, as most of an engine's are.
//!
//! The macros give each one only a small function over floats. One shared body converts for all of them, and a call
//! that is in no way out of the ordinary takes a short cut past the trampoline.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::thread;

use mlua::ffi::{self, lua_State};

use super::call::{self, Call, MAX_DEPTH, Native};
use super::fault::{Fault, Outcome};
use super::scalar::Scalar;
use super::state::State;
use super::userdata::{self, Flags, Instance};
use super::{message, vm};
use crate::descriptor::{Entry, Role};
use crate::object::{Borrow, Mode};

/// How many arguments such a method may have beside `self`.
pub(crate) const MAX_NUMBERS: usize = 4;

/// Calls the method on its class's part of an object. None, before it has run, if an argument is out of range.
/// The numbers are not an array, so that they travel in registers.
type Run = unsafe fn(NonNull<u8>, f64, f64, f64, f64) -> Option<f64>;

/// One such method.
pub struct Numeric {
    /// Calls it.
    pub run: Run,
    /// The access that it needs to `self`.
    pub mode: Mode,
    /// Its parameters.
    pub parameters: &'static [Scalar],
    /// Its result, if it has one.
    pub result: Option<Scalar>,
    /// A `const fn` cannot reach Lua, so `LuaJIT` may call it from compiled code.
    pub is_const: bool,
}

impl Numeric {
    /// The body, which makes every conversion and reports every fault.
    pub(super) fn call(&self, call: &Call<'_>) -> Outcome<c_int> {
        let (mut numbers, mut arguments) = ([0.0; MAX_NUMBERS], call.arguments());
        for (number, scalar) in numbers.iter_mut().zip(self.parameters) {
            *number = scalar.read(&mut arguments)?;
        }
        if !matches!(call.entry.role, Role::Get | Role::Set) {
            arguments.end()?;
        }
        let ([a, b, c, d], guard) = (numbers, call.lock_this(self.mode)?);
        // SAFETY: the guard is on the method's class.
        let result = unsafe { (self.run)(guard.data, a, b, c, d) }.expect("the arguments have been converted");
        drop(guard);
        // SAFETY: there is room.
        Ok(unsafe { self.push(call.stack.l, result) })
    }

    #[inline(always)]
    #[expect(clippy::cast_possible_truncation, reason = "it was an integer")]
    unsafe fn push(&self, l: *mut lua_State, result: f64) -> c_int {
        // SAFETY: the caller has room.
        unsafe {
            match self.result {
                None => return 0,
                Some(Scalar::F64 | Scalar::F32) => vm::push_number(l, result),
                Some(Scalar::Bool) => vm::push_bool(l, result != 0.0),
                Some(_) => vm::push_integer(l, result as i64),
            }
        }
        1
    }
}

/// The C function of a closure whose entry has numeric overloads.
pub(super) unsafe extern "C-unwind" fn trampoline(l: *mut lua_State) -> c_int {
    // SAFETY: as in `call::trampoline`.
    unsafe {
        let Native { state, entry } = *vm::upvalue(l).cast::<Native>();
        let (state, top) = (state.as_ref().entered(), vm::top(l));
        if top > 0
            && let Some(this) = userdata::identify(l, state, 1)
            && let Some(results) = short_cut(l, state, entry, this, 2, top)
        {
            return results;
        }
        call::trampoline(l)
    }
}

/// Makes the call, unless anything about it needs the trampoline.
///
/// # Safety
/// May raise. The arguments are at the indices from `first` to `last`, and there is room.
#[inline(always)]
pub(super) unsafe fn short_cut(
    l: *mut lua_State,
    state: &State,
    entry: &Entry,
    this: Instance<'_>,
    first: c_int,
    last: c_int,
) -> Option<c_int> {
    let count = (last + 1 - first).cast_unsigned() as usize;
    let method = (*entry.numeric.get(count)?)?;
    // SAFETY: the caller's promise. The borrow is of the part that the method is for.
    unsafe {
        let mut numbers = [0.0; MAX_NUMBERS];
        // The method was chosen by the count, so it has a parameter for each.
        for (place, index) in (0..count.min(MAX_NUMBERS)).zip(first..) {
            numbers[place] = match method.parameters.get_unchecked(place) {
                Scalar::Bool if vm::kind(l, index) == ffi::LUA_TBOOLEAN => vm::truth(l, index).into(),
                Scalar::Bool => return None,
                _ => vm::plain_number(l, index)?,
            };
        }
        let (flag, depth, run) = (this.head.flag.get(), state.depth.get(), method.run);
        let offset = this.info.offset_of(entry.receiver?)? + usize::from(this.head.reach);
        let borrow = match method.mode {
            _ if depth >= MAX_DEPTH || vm::finalizers_are_due(l) => return None,
            Mode::Write if this.head.has(Flags::CONST) => return None,
            Mode::Write => Borrow::attempt(flag, Mode::Write)?,
            Mode::Read => Borrow::attempt(flag, Mode::Read)?,
        };
        let this = flag.cast::<u8>().add(offset);
        state.depth.set(depth + 1);
        let caught = catch_unwind(AssertUnwindSafe(move || run(this, numbers[0], numbers[1], numbers[2], numbers[3])));
        state.depth.set(depth);
        let result = match caught {
            Ok(result) if borrow.is_last_of_the_dead() => end_unusually(l, state, entry, borrow, Ok(result)),
            Ok(result) => {
                drop(borrow);
                result
            }
            Err(payload) => end_unusually(l, state, entry, borrow, Err(payload)),
        };
        Some(method.push(l, result?))
    }
}

/// The method has panicked, or its object has been destroyed meanwhile and is now to be dropped.
#[cold]
unsafe fn end_unusually(
    l: *mut lua_State,
    state: &State,
    entry: &Entry,
    borrow: Borrow,
    caught: thread::Result<Option<f64>>,
) -> Option<f64> {
    let dropped = catch_unwind(AssertUnwindSafe(|| drop(borrow))).map_err(Fault::panicked);
    match caught.map_err(Fault::panicked).and_then(|result| dropped.map(|()| result)) {
        Ok(result) => result,
        // SAFETY: no caller owns anything, and the message takes the fault.
        Err(fault) => unsafe { call::raise(l, state, message::panicked(entry, fault)) },
    }
}
