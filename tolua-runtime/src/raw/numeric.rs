//! Functions whose arguments and result are all plain numbers or booleans, as most of an engine's are.
//!
//! In place of a body the macros give each one a small function over floats, which `LuaJIT`'s FFI can call too. One
//! shared body converts for all of them, whenever the short cut has declined.

use std::ptr::NonNull;

use super::call::Call;
use super::fault::Results;
use super::scalar::Scalar;
use crate::descriptor::Role;
use crate::object::Mode;

/// How many arguments such a function may have beside `self`.
pub(super) const MAX_NUMBERS: usize = 4;

/// Calls the function, a method on its class's part of an object. None, before it has run, if an argument is out of
/// range. The numbers are not an array, so that they travel in registers.
type Run = unsafe fn(NonNull<u8>, f64, f64, f64, f64) -> Option<f64>;

/// One such function.
pub struct Numeric {
    pub(super) run: Run,
    /// The access that it needs to `self`, if it has one.
    pub(super) mode: Option<Mode>,
    pub(super) parameters: &'static [Scalar],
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
        Self { run, mode, parameters, result, is_closed }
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
        let guard = self.mode.map(|mode| call.lend_this(mode)).transpose()?;
        let (this, [a, b, c, d]) = (guard.as_ref().map_or(NonNull::dangling(), |guard| guard.data), numbers);
        // SAFETY: the guard is on the method's class.
        let result = unsafe { (self.run)(this, a, b, c, d) }.expect("the arguments have been converted");
        drop(guard);
        // SAFETY: there is room.
        self.result.inspect(|scalar| unsafe { scalar.push_number(call.stack.l, result) });
        Ok(self.result.is_some().into())
    }
}
