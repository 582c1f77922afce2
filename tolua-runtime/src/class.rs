//! The traits that `#[derive(LuaClass)]` implements.

use crate::descriptor::Definition;
use crate::object::TypeInfo;
use crate::raw::{Outcome, Slot};

/// Anything that [`Bindings`](crate::Bindings) can take: a class, an enum, a table struct or a module.
///
/// # Safety
/// Only the macros may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not bound to Lua",
    label = "this needs `#[derive(LuaClass)]`",
    note = "for a `#[lua_module]`, name the `LuaModule` inside it"
)]
pub unsafe trait LuaType: 'static {
    #[doc(hidden)]
    fn definition() -> &'static Definition;
}

/// A struct whose instances scripts see as userdata.
///
/// `D` is the type that the derive is on, which is another only for a `remote` class.
///
/// # Safety
/// Only the derive may implement it. With the `send` feature, the derive checks that the type is `Send` and `Sync`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Lua class",
    label = "this needs `#[derive(LuaClass)]`, on a struct and without `table`"
)]
pub unsafe trait LuaClass<D: LuaType = Self>: Sized + 'static {
    #[doc(hidden)]
    const INFO: &'static TypeInfo;
    #[doc(hidden)]
    const IS_VALUE: bool;
    #[doc(hidden)]
    const CLONE: Option<fn(&Self) -> Self>;
    #[doc(hidden)]
    const FROM_TABLE: Option<fn(Slot<'_>) -> Outcome<Self>> = None;
}

/// A class whose instances have identity: one that is not a `value`. It can be a base, and be held by an
/// [`Obj`](crate::Obj).
///
/// # Safety
/// Only the derive may implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Lua class with identity, so it cannot be a base or be held by a handle",
    label = "this needs `#[derive(LuaClass)]`, on a struct and without `value`, `table` or `remote`"
)]
pub unsafe trait ObjectClass: LuaClass + LuaType {}

/// `Self` is `Ancestor`, or derives from it.
#[diagnostic::on_unimplemented(
    message = "`{Ancestor}` is not a base of `{Self}`",
    note = "`Obj::downcast` goes from a base to a subclass"
)]
pub trait Is<Ancestor> {}
