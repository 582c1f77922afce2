//! Chooses, for each type in a signature, between our conversions and mlua's, with no annotation.
//!
//! `Route::<T, _>::X` finds an inherent constant when `T` has one of our traits, and otherwise the one in
//! [`Fallback`]. The constant's type then selects an impl of the traits below, whose messages are what a user sees
//! when neither way works. Where the type may be a container, [`infer`](super::infer) finds a route for each part.

use std::ffi::c_int;
use std::marker::PhantomData;

use mlua::{IntoLuaMulti, Variadic};

use super::argument::{Argument, Held, Owned, Shared};
use super::foreign::{Foreign, ForeignList};
use super::read_parts::ReadBy;
use super::result::{Viewable, Viewing};
use super::sequence::Slice;
use super::{Push, Read, Stored, snapshot, stored};
use crate::descriptor::{Storage, Type};
use crate::object::{Trace, TraceForm};
use crate::raw::{Arguments, Call, Outcome, Plain, Results, Slot, Stack, widen};

/// See the module.
pub struct Route<T: ?Sized, M>(PhantomData<(M, T)>);

/// By our traits, with the marker `M`.
pub struct Ours<M>(pub(super) PhantomData<M>);
/// By mlua's traits.
pub struct Theirs;
/// By mlua's `UserData`.
pub struct TheirUserData;
/// By mlua's traits, for what a reference or a list holds.
pub struct TheirsInside;
/// For a type that is not ours, where it is only described, or is in a short cut, which the runtime then drops.
pub struct Unconverted;
/// By the routes `R` of a container's parts.
pub struct ByParts<R>(pub(super) PhantomData<R>);

/// The routes of a type that lacks our traits.
pub trait Fallback<T> {
    /// For a parameter.
    const PARAMETER: Theirs = Theirs;
    /// For a parameter that is written as a reference, an optional one, or a `Variadic`.
    const REFERENCE: TheirsInside = TheirsInside;
    /// For a parameter that need not be converted unless it is ours.
    const PARAMETER_IF_OURS: Unconverted = Unconverted;
    /// The same for a result.
    const RESULT_IF_OURS: Unconverted = Unconverted;
    /// For a result.
    const RESULT: Theirs = Theirs;
    /// For a `Result`, which mlua would turn into nil and the error.
    const FALLIBLE: ByParts<(Theirs,)> = ByParts(PhantomData);
    /// For a field, with `RESULT` and `LIST`.
    const FIELD: Theirs = Theirs;
    /// Whether a field is a `Vec`.
    const LIST: Theirs = Theirs;
    /// For a getter's result.
    const VIEW: Option<Viewing<T>> = None;
    /// For a class.
    const CLONE: Option<fn(&T) -> T> = None;
    /// For any field.
    const TRACE: Option<TraceForm<T>> = None;
}

impl<T> Fallback<T> for Route<T, ()> {}

impl<T: Argument<M>, M> Route<T, M> {
    /// See [`Fallback`].
    pub const PARAMETER: Ours<M> = Ours(PhantomData);
    /// See [`Fallback`].
    pub const REFERENCE: Ours<M> = Ours(PhantomData);
    /// See [`Fallback`].
    pub const PARAMETER_IF_OURS: Ours<M> = Ours(PhantomData);
}

impl<T: Push<M>, M> Route<T, M> {
    /// See [`Fallback`].
    pub const RESULT: Ours<M> = Ours(PhantomData);
    /// See [`Fallback`].
    pub const FALLIBLE: Ours<M> = Ours(PhantomData);
    /// See [`Fallback`].
    pub const RESULT_IF_OURS: Ours<M> = Ours(PhantomData);
}

impl<T> Route<Vec<T>, ()> {
    /// See [`Fallback`].
    pub const LIST: TheirsInside = TheirsInside;
}

impl<T: Stored<M>, M> Route<T, M> {
    /// See [`Fallback`].
    pub const FIELD: Ours<M> = Ours(PhantomData);
}

impl<T: Viewable<M>, M> Route<T, M> {
    /// See [`Fallback`].
    pub const VIEW: Option<Viewing<T>> = T::VIEWING;
}

impl<T: Trace> Route<T, ()> {
    /// See [`Fallback`].
    pub const TRACE: Option<TraceForm<T>> = Some(TraceForm::OF);
}

impl<T: Clone> Route<T, ()> {
    /// See [`Fallback`].
    pub const CLONE: Option<fn(&T) -> T> = Some(T::clone);
}

/// A parameter's type, by the route `R`.
#[diagnostic::on_unimplemented(
    message = "a script cannot pass a `{Self}`",
    label = "unsupported parameter type",
    note = "derive `LuaClass` for the type, implement `mlua::FromLua` for it, or hide the function with `#[lua(skip)]`",
    note = "inside a collection, take `Obj<T>` or `String` where you would take `&T` or `&str`"
)]
pub trait ParameterType<R> {
    /// What it accepts.
    const TYPE: Type;
    /// Whether it is a `&mut` whose changes could not reach the script.
    const LOSES_WRITES: bool = false;
    /// What the trampoline keeps while the function runs.
    type Held<'c>: Held;

    /// Converts the arguments that it takes.
    ///
    /// # Errors
    /// If they do not fit.
    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Self::Held<'c>>;

    /// Converts one for a short cut, or declines.
    #[must_use]
    fn take(_argument: Plain<'_>) -> Option<Self::Held<'_>> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<T: Argument<M>, M, R> ParameterType<(Ours<M>, R)> for T {
    const TYPE: Type = T::TYPE;
    const LOSES_WRITES: bool = T::LOSES_WRITES;
    type Held<'c> = T::Held<'c>;

    #[inline(always)]
    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<T::Held<'c>> {
        T::hold(arguments)
    }

    #[inline(always)]
    fn take(argument: Plain<'_>) -> Option<T::Held<'_>> {
        T::take(argument)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ReadBy<R>, R> ParameterType<(Theirs, R)> for T {
    const TYPE: Type = T::TYPE;
    type Held<'c> = Owned<T>;

    fn hold(arguments: &mut Arguments<'_>) -> Outcome<Owned<T>> {
        T::next(arguments).map(Owned::new)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ReadBy<R>, R> ParameterType<(TheirsInside, ByParts<(R,)>)> for &T {
    const TYPE: Type = T::TYPE;
    type Held<'c> = Shared<'c, T>;

    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Shared<'c, T>> {
        T::next(arguments).map(Shared::copy)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ReadBy<R> + 'static, R> ParameterType<(TheirsInside, ByParts<(R,)>)> for &[T] {
    const TYPE: Type = Type::Sequence(&T::TYPE);
    type Held<'c> = Slice<'c, T>;

    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Slice<'c, T>> {
        <Vec<T> as ReadBy<ByParts<(R,)>>>::next(arguments).map(Slice::Read)
    }
}

#[diagnostic::do_not_recommend]
impl<'r, T: ?Sized, R> ParameterType<(TheirsInside, ByParts<(R,)>)> for Option<&'r T>
where
    &'r T: ParameterType<(TheirsInside, R)>,
{
    const TYPE: Type = Type::Optional(&<&'r T as ParameterType<(TheirsInside, R)>>::TYPE);
    type Held<'c> = Option<<&'r T as ParameterType<(TheirsInside, R)>>::Held<'c>>;

    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Self::Held<'c>> {
        if arguments.skip_omitted(false) { Ok(None) } else { <&'r T>::hold(arguments).map(Some) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: ReadBy<R>, R> ParameterType<(TheirsInside, ByParts<(R,)>)> for Variadic<T> {
    const TYPE: Type = Type::Variadic(&T::TYPE);
    type Held<'c> = Owned<Self>;

    fn hold(arguments: &mut Arguments<'_>) -> Outcome<Owned<Self>> {
        (0..arguments.len()).map(|_| T::next(arguments)).collect::<Outcome<_>>().map(Owned::new)
    }
}

impl<'c> Arguments<'c> {
    /// Converts the next parameter's arguments.
    ///
    /// # Errors
    /// If they do not fit.
    #[inline(always)]
    pub fn hold<T: ParameterType<R>, R>(&mut self, _route: R) -> Outcome<T::Held<'c>> {
        T::hold(self)
    }

    /// The same for a parameter with a default, which is wanted if this gives none.
    ///
    /// # Errors
    /// If the argument does not fit.
    #[inline]
    pub fn hold_or_default<T: ParameterType<R>, R>(&mut self, _route: R) -> Outcome<Option<T::Held<'c>>> {
        if self.skip_omitted(matches!(T::TYPE, Type::Boolean)) { Ok(None) } else { T::hold(self).map(Some) }
    }
}

/// A result's type, by the route `R`.
#[diagnostic::on_unimplemented(
    message = "a script cannot be given a `{Self}`",
    label = "unsupported result type",
    note = "derive `LuaClass` for the type, implement `mlua::IntoLua` for it, or hide the item with `#[lua(skip)]`",
    note = "the error type of a `Result` needs `Display`"
)]
pub trait ResultType<R>: Sized {
    /// What it gives.
    const TYPE: Type;
    /// Whether it may give a new table or userdata, in which a write would change only a copy.
    const MAY_COPY: bool = true;

    /// Pushes its values.
    ///
    /// # Errors
    /// If it is an `Err`, or Lua cannot hold it.
    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int>;

    /// Pushes it as one value, for a place in a tuple or a table.
    ///
    /// # Errors
    /// As `spread`.
    fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
        match self.spread(stack)? {
            1 => Ok(()),
            count => stack.gather(count),
        }
    }

    /// Pushes its values as a call's results.
    ///
    /// # Errors
    /// As `spread`.
    fn give(self, call: &Call<'_>) -> Results {
        self.spread(&call.stack).map(widen)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Push<M>, M> ResultType<Ours<M>> for T {
    const TYPE: Type = T::TYPE;
    const MAY_COPY: bool = T::TYPE.is_table();

    #[inline]
    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        Push::spread(self, stack)
    }

    fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
        Push::push(self, stack)
    }

    #[inline(always)]
    fn give(self, call: &Call<'_>) -> Results {
        Push::give(self, call)
    }
}

#[diagnostic::do_not_recommend]
impl<T: IntoLuaMulti> ResultType<Theirs> for T {
    const TYPE: Type = Type::Mlua("any");

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        Push::<()>::spread(self.into_lua_multi(&stack.state().lua()?)?, stack)
    }
}

macro_rules! convert_nothing {
    ($($route:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> ParameterType<($route, ())> for T {
            const TYPE: Type = Type::Mlua("any");
            type Held<'c> = Owned<T>;

            fn hold(_: &mut Arguments<'_>) -> Outcome<Owned<T>> {
                unreachable!("a body has a route that converts")
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T> ResultType<$route> for T {
            const TYPE: Type = Type::Mlua("any");

            fn spread(self, _: &Stack<'_>) -> Outcome<c_int> {
                unreachable!("a function with such a result has no short cut")
            }
        }
    )*};
}

// No macro names the second. If an unsupported type had just one impl, the compiler would infer that impl's route, and
// report a mismatch of routes in place of the messages above.
convert_nothing!(Unconverted, ());

/// A field's type, by the route `R`.
#[diagnostic::on_unimplemented(
    message = "a script cannot see a field of type `{Self}`",
    label = "unsupported field type",
    note = "derive `LuaClass` for the type, or hide the field with `#[lua(skip)]`",
    note = "a type with `Clone`, `mlua::FromLua` and `mlua::IntoLua` works too"
)]
pub trait FieldType<R>: Sized {
    /// Its operations.
    const STORAGE: &'static Storage;

    /// Converts a value for it.
    ///
    /// # Errors
    /// If the value does not fit.
    fn read(slot: Slot<'_>) -> Outcome<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: Stored<M>, M, Pushed, Listed, R> FieldType<(Ours<M>, Pushed, Listed, R)> for T {
    const STORAGE: &'static Storage = T::STORAGE;

    #[inline]
    fn read(slot: Slot<'_>) -> Outcome<T> {
        Read::read(slot)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Push<M> + 'static, M, Listed, R> FieldType<(Theirs, Ours<M>, Listed, R)> for T {
    const STORAGE: &'static Storage = &if T::TYPE.is_table() {
        snapshot::storage(&stored::unassignable::<T, M>())
    } else {
        stored::unassignable::<T, M>()
    };

    fn read(_: Slot<'_>) -> Outcome<T> {
        Err(stored::cannot_assign())
    }
}

#[diagnostic::do_not_recommend]
impl<T: ReadBy<R> + ResultType<R> + Clone + 'static, R: 'static> FieldType<(Theirs, Theirs, Theirs, R)> for T {
    const STORAGE: &'static Storage = <Foreign<T, R> as Stored<()>>::STORAGE;

    fn read(slot: Slot<'_>) -> Outcome<T> {
        T::read_by(slot)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ReadBy<R> + ResultType<R> + Clone + 'static, R: 'static>
    FieldType<(Theirs, Theirs, TheirsInside, ByParts<(R,)>)> for Vec<T>
{
    const STORAGE: &'static Storage = <ForeignList<T, R> as Stored<()>>::STORAGE;

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        ReadBy::<ByParts<(R,)>>::read_by(slot)
    }
}
