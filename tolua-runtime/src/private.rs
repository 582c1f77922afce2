//! All that generated code may name. Not part of the API.

use std::ptr::NonNull;

pub use inventory;

use crate::class::{LuaClass, LuaType};
pub use crate::convert::{
    Enumeration, Fallback, FieldType, Fields, FlagsForm, Held, Locked, ParameterType, Record, RecordForm, ResultType,
    Route, element, flags_form, from_mlua, into_mlua, read_shape, reported,
};
pub use crate::descriptor::{
    Declared, Definition, Element, Field, FieldOptions, Function, Kind, Member, Methods, Parameter, Role, Scope, Shape,
    Storage, Type,
};
pub use crate::object::{Mode, Ownership, TypeInfo};
pub use crate::raw::{Arguments, Call, Fault, Outcome, Slot};

/// A type that `#[lua_methods]` can be put on.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Lua class, so it cannot have `#[lua_methods]`",
    label = "add `#[derive(LuaClass)]` to this struct",
    note = "enums and `table` structs cross as plain values and have no methods"
)]
pub trait Declaration: LuaType + Sized {
    /// The class's `rename_all`, as an index into the spellings of a name.
    const CASE: usize;
    /// The Lua names of its fields.
    const FIELDS: &'static [&'static str];
}

/// One whose own instances are the class's.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Lua class, so it cannot have `#[lua_methods]`",
    label = "add `#[derive(LuaClass)]` to this struct",
    note = "enums and `table` structs cross as plain values and have no methods",
    note = "the methods of a `remote` class take `this: &TheirType`, and name that type in place of `Self`"
)]
pub trait LocalDeclaration: Declaration + LuaClass {}

/// The definition of the class that something is put inside.
#[must_use]
pub fn class_definition<T: LuaClass + LuaType>() -> &'static Definition {
    T::definition()
}

/// Gives no results.
///
/// # Errors
/// Never; it has the type of the other ways to end a body.
#[inline]
pub fn nothing((): ()) -> Outcome<std::ffi::c_int> {
    Ok(0)
}

/// The `tostring` operator.
pub fn display<T: std::fmt::Display>(value: &T) -> String {
    value.to_string()
}

/// What a field that a table leaves out must be.
#[diagnostic::on_unimplemented(
    message = "a table has no key for this field, so `{Self}` needs `Default`",
    label = "implement `Default`, or let scripts write this field"
)]
pub trait LeftOut {
    /// Its value.
    fn value() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> LeftOut for T {
    fn value() -> T {
        T::default()
    }
}

/// The value of a field that a table leaves out.
#[must_use]
pub fn left_out<T: LeftOut>() -> T {
    T::value()
}

/// Checks a change hook's signature, outside any `unsafe` block.
pub fn as_hook<C, R: HookResult, F: FnOnce(&mut C) -> R>(hook: F) -> F {
    hook
}

/// The type of a parameter.
pub const fn parameter_type<T: ParameterType<R>, R>(route: R) -> Type {
    std::mem::forget(route);
    T::TYPE
}

/// See [`ParameterType::LOSES_WRITES`].
pub const fn loses_writes<T: ParameterType<R>, R>(route: R) -> bool {
    std::mem::forget(route);
    T::LOSES_WRITES
}

/// The type of a result.
pub const fn result_type<T: ResultType<R>, R>(route: R) -> Type {
    std::mem::forget(route);
    T::TYPE
}

/// The storage of a field. `_witness` shows that the field has this type and is aligned.
pub const fn field_storage<C, T: FieldType<R>, R>(route: R, _witness: fn(&C) -> &T) -> &'static Storage {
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

/// Runs a field's change hook on the struct at `owner`.
///
/// # Errors
/// If the hook fails.
///
/// # Safety
/// `owner` is a `C` that is borrowed for writing.
pub unsafe fn run_hook<C, R: HookResult>(owner: NonNull<u8>, hook: impl FnOnce(&mut C) -> R) -> Outcome<()> {
    // SAFETY: the caller's promise.
    hook(unsafe { owner.cast().as_mut() }).outcome()
}

/// What a change hook may return.
#[diagnostic::on_unimplemented(message = "a change hook returns nothing, or a `Result` of nothing; not `{Self}`")]
pub trait HookResult {
    /// It as our own result.
    ///
    /// # Errors
    /// If it is one.
    fn outcome(self) -> Outcome<()>;
}

impl HookResult for () {
    fn outcome(self) -> Outcome<()> {
        Ok(())
    }
}

impl<E: std::fmt::Display> HookResult for Result<(), E> {
    fn outcome(self) -> Outcome<()> {
        self.map_err(reported)
    }
}

/// What a `value` class must be.
#[diagnostic::on_unimplemented(
    message = "a `value` class must be `Copy`, and `{Self}` is not",
    label = "add `#[derive(Clone, Copy)]`, or remove `value`"
)]
pub trait ValueClass {}

#[diagnostic::do_not_recommend]
impl<T: Copy> ValueClass for T {}

/// Compiles only for a type that can be a `value` class.
pub const fn require_value<T: ValueClass>() {}

/// A base class.
pub struct Base {
    /// Its type.
    pub info: &'static TypeInfo,
    /// Its definition.
    pub definition: fn() -> &'static Definition,
}

impl Base {
    /// `_witness` shows that the field has this type and is aligned.
    pub const fn of<C, B: crate::ObjectClass>(_witness: fn(&C) -> &B) -> Self {
        Self { info: B::INFO, definition: B::definition }
    }
}
