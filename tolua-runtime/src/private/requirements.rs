//! What the macros require of a user's types, each with the message for a type that falls short.
//!
//! Each trait has only impls that are marked `do_not_recommend`, so that the compiler gives our message and does not
//! list the types that would have done. A trait whose items are named has no supertrait, whose message would win.

use std::fmt::Display;

use super::{Call, Declaration, Frame, Locked, Outcome, Scope, reported};
use crate::class::{Is, LuaClass, LuaType, ObjectClass};
use crate::handle::{ConstObj, Obj};

/// A type that `#[lua_methods]` can be put on.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Lua class, so it cannot have `#[lua_methods]`",
    label = "this needs `#[derive(LuaClass)]`, on a struct and without `table` or `flags`",
    note = "a generic class has only the `instances` that its derive lists"
)]
pub trait HasMethods: Declaration {}

#[diagnostic::do_not_recommend]
impl<T: Declaration> HasMethods for T {}

/// One whose methods can take and return the type itself.
#[diagnostic::on_unimplemented(
    message = "scripts have no objects of type `{Self}`, so it cannot have these methods",
    label = "this needs `#[derive(LuaClass)]`, on a struct and without `table` or `flags`",
    note = "a generic class has only the `instances` that its derive lists",
    note = "the methods of a `remote` class take `this: &TheirType`, and name that type in place of `Self`"
)]
pub trait HasObjects: Declaration + LuaClass {}

#[diagnostic::do_not_recommend]
impl<T: Declaration + LuaClass> HasObjects for T {}

/// One whose methods can take and return handles to it.
#[diagnostic::on_unimplemented(
    message = "these methods use a handle to `{Self}`, which is not a Lua class with identity",
    label = "this needs `#[derive(LuaClass)]`, on a struct and without `value`, `table`, `flags` or `remote`"
)]
pub trait HasHandles: Declaration + ObjectClass {}

#[diagnostic::do_not_recommend]
impl<T: Declaration + ObjectClass> HasHandles for T {}

/// The type of `self`, in the methods of the class that `D` declares.
///
/// # Safety
/// It is that class.
#[diagnostic::on_unimplemented(
    message = "a method of `{D}` cannot be called on a `{Self}`",
    label = "a first parameter called `this` is the object itself",
    note = "take `&self`, `&mut self` or `this: &Obj<Self>`; for an ordinary argument, give it another name"
)]
pub unsafe trait Receiver<D>: Sized {
    /// Naming this makes the check, for a method that needs nothing else from here.
    const CHECKED: () = ();

    /// Borrows `self`.
    ///
    /// # Errors
    /// As [`Call::this_as`].
    fn lock<const WRITES: bool>(call: &Call<'_>) -> Outcome<Locked<Self, WRITES>>;

    /// Copies `self`.
    ///
    /// # Errors
    /// As [`Call::this_copied`].
    fn copy(call: &Call<'_>) -> Outcome<Self>;

    /// Borrows `self` for a short cut.
    fn lock_plainly<const WRITES: bool>(frame: &Frame<'_>) -> Option<Locked<Self, WRITES>>;

    /// Copies it for one.
    fn copy_plainly(frame: &Frame<'_>) -> Option<Self>;

    /// Gets `self` as a handle.
    ///
    /// # Errors
    /// As [`Call::this_obj`].
    fn handle(call: &Call<'_>) -> Outcome<Obj<Self>>
    where
        Self: ObjectClass;
}

// SAFETY: that is what the bound says.
#[diagnostic::do_not_recommend]
unsafe impl<T: LuaClass<D>, D: LuaType> Receiver<D> for T {
    #[inline]
    fn lock<const WRITES: bool>(call: &Call<'_>) -> Outcome<Locked<T, WRITES>> {
        call.this_as::<D, T, WRITES>()
    }

    #[inline]
    fn copy(call: &Call<'_>) -> Outcome<T> {
        call.this_copied::<D, T>()
    }

    #[inline(always)]
    fn lock_plainly<const WRITES: bool>(frame: &Frame<'_>) -> Option<Locked<T, WRITES>> {
        frame.this_as::<D, T, WRITES>()
    }

    #[inline(always)]
    fn copy_plainly(frame: &Frame<'_>) -> Option<T> {
        frame.this_copied::<D, T>()
    }

    #[inline]
    fn handle(call: &Call<'_>) -> Outcome<Obj<T>>
    where
        T: ObjectClass,
    {
        call.this_obj::<D, T>()
    }
}

/// What a constructor of the class that `D` declares may return. The compiler works out `Way`.
#[diagnostic::on_unimplemented(
    message = "a constructor of `{D}` cannot return `{Self}`",
    label = "return `Self` or `Obj<Self>`, perhaps in a `Result`",
    note = "a function that makes something else needs a name other than `new`, and no `constructor`"
)]
pub trait Constructed<D, Way> {
    /// Something to name.
    const IS_THE_CLASS: () = ();
}

#[diagnostic::do_not_recommend]
impl<T: LuaClass<D>, D: LuaType> Constructed<D, ()> for T {}
#[diagnostic::do_not_recommend]
impl<T: Is<D>, D> Constructed<D, Obj<()>> for Obj<T> {}
#[diagnostic::do_not_recommend]
impl<T: Is<D>, D> Constructed<D, Obj<()>> for ConstObj<T> {}
#[diagnostic::do_not_recommend]
impl<T: Constructed<D, Way>, D, Way> Constructed<D, (Way,)> for Box<T> {}
#[diagnostic::do_not_recommend]
impl<T: Constructed<D, Way>, D, Way> Constructed<D, (Way,)> for Option<T> {}
#[diagnostic::do_not_recommend]
impl<T: Constructed<D, Way>, D, Way, E> Constructed<D, (Way,)> for Result<T, E> {}

/// What `in_class` names. Two classes cannot be inside each other:
///
/// ```compile_fail,E0391
/// # use tolua_runtime::prelude::*;
/// #[derive(LuaClass)]
/// #[lua(in_class = Egg)]
/// struct Hen;
///
/// #[derive(LuaClass)]
/// #[lua(in_class = Hen)]
/// struct Egg;
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Lua class, so nothing can go inside it",
    label = "this needs `#[derive(LuaClass)]`, on a struct and without `table` or `flags`",
    note = "to put a type in a plain table, write `module = \"...\"`"
)]
pub trait Enclosing {
    /// The scope of what is inside it.
    const SCOPE: Scope;
    /// The [`Declaration::NESTING`] of what is inside it.
    const INNER_NESTING: usize;
}

#[diagnostic::do_not_recommend]
impl<T: Declaration> Enclosing for T {
    const SCOPE: Scope = {
        // Evaluated only so that a cycle is refused.
        let _ = T::NESTING;
        Scope::Class(T::definition)
    };
    const INNER_NESTING: usize = T::NESTING + 1;
}

/// The type of a `base` field. It is stored in place, so the compiler itself refuses a cycle:
///
/// ```compile_fail,E0072
/// # use tolua_runtime::prelude::*;
/// #[derive(LuaClass)]
/// struct Hen(#[lua(base)] Egg);
///
/// #[derive(LuaClass)]
/// struct Egg(#[lua(base)] Hen);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Lua class with identity, so it cannot be a base",
    label = "this needs `#[derive(LuaClass)]`, on a struct and without `value`, `table`, `flags` or `remote`"
)]
pub trait BaseClass: ObjectClass {}

#[diagnostic::do_not_recommend]
impl<T: ObjectClass> BaseClass for T {}

/// What a `value` class must be.
///
/// # Safety
/// It is `Copy`.
#[diagnostic::on_unimplemented(
    message = "a `value` class must be `Copy`, and `{Self}` is not",
    label = "add `#[derive(Clone, Copy)]`, or remove `value`"
)]
pub unsafe trait ValueClass {
    /// Something to name.
    const IS_COPY: () = ();
}

// SAFETY: that is what the bound says.
#[diagnostic::do_not_recommend]
unsafe impl<T: Copy> ValueClass for T {}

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

/// What a change hook may return.
#[diagnostic::on_unimplemented(
    message = "a change hook cannot return `{Self}`",
    label = "return nothing, or a `Result<(), E>` whose error has `Display`"
)]
pub trait HookResult {
    /// It as our own result.
    ///
    /// # Errors
    /// If it is one.
    fn outcome(self) -> Outcome<()>;
}

#[diagnostic::do_not_recommend]
impl HookResult for () {
    fn outcome(self) -> Outcome<()> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Display> HookResult for Result<(), E> {
    fn outcome(self) -> Outcome<()> {
        self.map_err(reported)
    }
}

/// The compiler's own message names the field's type, and this function's name gives the reason.
///
/// As supertraits of `LuaClass` these bounds would also make each `#[lua_methods]` block fail, as unreachable code.
#[cfg(feature = "send")]
pub const fn the_send_feature_needs_classes_to_be_send_and_sync<T: Send + Sync>() {}

/// Without the feature, any class will do.
#[cfg(not(feature = "send"))]
pub const fn the_send_feature_needs_classes_to_be_send_and_sync<T>() {}
