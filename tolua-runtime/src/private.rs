//! All that generated code may name, and the traits that the compiler's messages about it name. Not part of the API.
//!
//! Any crate can name these too, so safe code must get nowhere with them. Whatever hands a descriptor to the runtime is
//! an `unsafe fn`, and a trait that the runtime relies on is an `unsafe trait` or is not exported.

mod closed;
mod requirements;

use std::ptr::NonNull;

pub use inventory;

pub use self::closed::{NoDeref, Primitive, Probe};
pub use self::requirements::{
    BaseClass, Constructed, Enclosing, HasHandles, HasMethods, HasObjects, HookResult, LeftOut, Receiver, ValueClass,
    the_send_feature_needs_classes_to_be_send_and_sync,
};
pub use crate::__all_hold as all_hold;
use crate::class::LuaType;
pub use crate::convert::{
    BothWays, Enumeration, Fallback, Fields, FlagsForm, Held, Inward, Locked, Outward, Record, RecordForm, Route,
    Theirs, element, error_route, flags_form, from_mlua, infer, into_mlua, read_shape, reported, viewed,
};
use crate::convert::{FieldType, ParameterType, ResultType};
use crate::descriptor::Storage;
pub use crate::descriptor::{
    Code, Declared, Definition, Element, Field, FieldOptions, Function, Kind, Linker, Member, Methods, ObjectFile,
    Parameter, Role, Scope, Shape, Type,
};
pub use crate::object::{AnyObj, Mode, Ownership, Trace, Tracer, TypeInfo};
#[cfg(feature = "module")]
pub use crate::raw::open_module;
use crate::raw::{Arguments, Plain, Results};
pub use crate::raw::{Call, Frame, Number, Numeric, Outcome, ShortCut, Slot};
pub use crate::virtual_method::{Above, HasVirtual, Here, Override, Virtual, as_class, overridden};

/// Measuring the memory that a value owns.
pub mod heap {
    pub use crate::measured::{Guess, Owns, Planner, planner_for};
    pub use crate::object::{Exactly, Measure, Meter, Whole};
}

/// What the derive says about a class to the other macros. For a `remote` class it is on the mirror.
///
/// # Safety
/// Only the derive may implement it.
pub unsafe trait Declaration: LuaType + Sized {
    /// The class's `rename_all`, as an index into the spellings of a name.
    const CASE: usize;
    /// How many classes it is inside. Evaluating this refuses two classes that are inside each other.
    const NESTING: usize;
    /// The Lua names of its fields.
    const FIELDS: &'static [&'static str];
}

/// Converts the next parameter's arguments. With `H` named apart, an unsupported `T` is reported only once.
///
/// # Errors
/// If they do not fit.
#[inline(always)]
pub fn hold<'c, T: ParameterType<R, Held<'c> = H>, R, H>(arguments: &mut Arguments<'c>, route: R) -> Outcome<H> {
    arguments.hold::<T, R>(route)
}

/// The same for a parameter with a default.
///
/// # Errors
/// If the argument does not fit.
#[inline]
pub fn hold_or_default<'c, T: ParameterType<R, Held<'c> = H>, R, H>(
    arguments: &mut Arguments<'c>,
    route: R,
) -> Outcome<Option<H>> {
    arguments.hold_or_default::<T, R>(route)
}

/// The same for a short cut.
#[inline(always)]
pub fn take<'c, T: ParameterType<R, Held<'c> = H>, R, H>(argument: Plain<'c>, _route: R) -> Option<H> {
    T::take(argument)
}

/// Gives no results.
///
/// # Errors
/// Never; it has the type of the other ways to end a body.
#[inline]
pub fn nothing((): ()) -> Results {
    Ok(0)
}

/// The `tostring` operator.
pub fn display<T: std::fmt::Display>(value: &T) -> String {
    value.to_string()
}

/// The type of a parameter.
pub const fn parameter_type<T: ParameterType<R>, R>(route: R) -> Type {
    std::mem::forget(route);
    T::TYPE
}

/// Whether the parameter is a `&mut` whose changes could not reach the script.
pub const fn loses_writes<T: ParameterType<R>, R>(route: R) -> bool {
    std::mem::forget(route);
    T::LOSES_WRITES
}

/// The type of a result.
pub const fn result_type<T: ResultType<R>, R>(route: R) -> Type {
    std::mem::forget(route);
    T::TYPE
}

/// The storage of a field. `_witness` shows that the field has exactly this type and is aligned.
pub const fn field_storage<C, T: FieldType<R>, R>(route: R, _witness: fn(&mut C) -> *mut T) -> &'static Storage {
    std::mem::forget(route);
    T::STORAGE
}

/// The type of a table struct's field.
pub const fn field_type<T: FieldType<R>, R>(route: R) -> Type {
    std::mem::forget(route);
    T::STORAGE.ty
}

/// Whether `name` is among `names`.
#[must_use]
pub const fn contains(names: &[&str], name: &str) -> bool {
    const fn same(left: &[u8], right: &[u8]) -> bool {
        let mut place = 0;
        while place < left.len() && place < right.len() && left[place] == right[place] {
            place += 1;
        }
        place == left.len() && place == right.len()
    }
    let mut place = 0;
    while place < names.len() && !same(names[place].as_bytes(), name.as_bytes()) {
        place += 1;
    }
    place < names.len()
}

/// Evaluates an expression from an attribute. As a function of its own it can neither see the locals of the body around
/// it nor leave that body.
#[inline(always)]
pub fn isolated<T>(expression: fn() -> T) -> T {
    expression()
}

/// Runs a field's change hook, whose expression is [`isolated`].
///
/// # Errors
/// If the hook fails.
#[inline]
pub fn run_hook<C, R: HookResult, H: FnOnce(&mut C) -> R>(owner: &mut C, hook: fn() -> H) -> Outcome<()> {
    hook()(owner).outcome()
}

/// Calls `run` with the struct at `owner`.
///
/// # Safety
/// `owner` is a `C` that is borrowed for writing.
#[inline]
pub unsafe fn with_owner<C, R>(owner: NonNull<u8>, run: impl FnOnce(&mut C) -> R) -> R {
    // SAFETY: the caller's promise.
    run(unsafe { owner.cast().as_mut() })
}

/// Calls `run` with the struct at `owner`.
///
/// # Safety
/// `owner` is a `C` that nothing is writing to.
#[inline]
pub unsafe fn with_shared_owner<C, R>(owner: NonNull<u8>, run: impl FnOnce(&C) -> R) -> R {
    // SAFETY: the caller's promise.
    run(unsafe { owner.cast().as_ref() })
}

/// A base class.
pub struct Base {
    /// Its type.
    pub info: &'static TypeInfo,
    /// Its definition.
    pub definition: fn() -> &'static Definition,
}

/// The base of `C`. `_witness` shows that the field has exactly this type and is aligned.
pub const fn base<C, B: BaseClass>(_witness: fn(&mut C) -> *mut B) -> Base {
    Base { info: B::INFO, definition: B::definition }
}
