//! Infers a route for each part of a type, also behind an alias, where the macros cannot see the parts.
//!
//! No impl could choose for a part, since most types have both our traits and mlua's. Method lookup can: it tries one
//! receiver after another. So the macros write `infer(|parts| parts.route_next().route_next() ... .end())`, which is
//! type-checked and never run. Each call takes the first pending part and gives it our traits if it has them, else
//! splits it if it is a container, else leaves it to mlua's `UserData` or its other traits.

#![expect(clippy::unused_self, reason = "the receiver's type is all that counts")]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::ops::Deref;

use mlua::{Either, UserData, Variadic};

use super::route::{ByParts, Ours, TheirUserData, Theirs};
use super::{Push, Read, Stored};

/// The direction of a parameter.
pub struct Inward;
/// The direction of a result.
pub struct Outward;
/// The direction of a field.
pub struct BothWays;

/// The route `R` that `_steps` finds for a `T`.
#[must_use]
pub const fn infer<Direction, T, R: Inferred>(_steps: fn(Pending<Direction, (T, R, ())>)) -> R {
    R::ROUTE
}

/// A route that [`infer`] can find.
pub trait Inferred {
    const ROUTE: Self;
}

impl<M> Inferred for Ours<M> {
    const ROUTE: Self = Self(PhantomData);
}

impl<R> Inferred for ByParts<R> {
    const ROUTE: Self = Self(PhantomData);
}

impl Inferred for TheirUserData {
    const ROUTE: Self = Self;
}

impl Inferred for Theirs {
    const ROUTE: Self = Self;
}

/// The parts that have no route yet, as a list: `()`, or `(Part, Route, Rest)`.
pub struct Pending<Direction, List>(AsContainer<Direction, List>);
pub struct AsContainer<Direction, List>(AsForeign<Direction, List>);
pub struct AsForeign<Direction, List>(PhantomData<(Direction, List)>);

impl<Direction, List> Pending<Direction, List> {
    const NEW: Self = Self(AsContainer(AsForeign(PhantomData)));

    pub fn end(self)
    where
        List: NothingPending,
    {
    }
}

impl<Direction, List> Deref for Pending<Direction, List> {
    type Target = AsContainer<Direction, List>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Direction, List> Deref for AsContainer<Direction, List> {
    type Target = AsForeign<Direction, List>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<Direction> Pending<Direction, ()> {
    pub fn route_next(self) -> Self {
        self
    }
}

impl<Direction, T: HasOurs<Direction, M>, M, Rest> Pending<Direction, (T, Ours<M>, Rest)> {
    pub fn route_next(self) -> Pending<Direction, Rest> {
        Pending::NEW
    }
}

impl<Direction, T: Split<Direction, R, Rest>, R, Rest> AsContainer<Direction, (T, ByParts<R>, Rest)> {
    pub fn route_next(&self) -> Pending<Direction, T::List> {
        Pending::NEW
    }
}

impl<Direction, T, Rest> AsForeign<Direction, (T, Theirs, Rest)> {
    pub fn route_next(&self) -> Pending<Direction, Rest> {
        Pending::NEW
    }
}

impl<Direction, T: UserData + 'static, Rest> AsContainer<Direction, (T, TheirUserData, Rest)> {
    pub fn route_next(&self) -> Pending<Direction, Rest> {
        Pending::NEW
    }
}

#[diagnostic::on_unimplemented(
    message = "this alias hides too many parts",
    label = "it holds a type with only mlua's traits, so each part needs a conversion of its own",
    note = "write out the type that the alias stands for"
)]
pub trait NothingPending {}

#[diagnostic::do_not_recommend]
impl NothingPending for () {}

/// Has our traits for that direction, with the marker `M`.
pub trait HasOurs<Direction, M> {}

impl<T: Read<M>, M> HasOurs<Inward, M> for T {}
impl<T: Push<M>, M> HasOurs<Outward, M> for T {}
impl<T: Stored<M>, M> HasOurs<BothWays, M> for T {}

/// A container whose parts have the routes `R`.
pub trait Split<Direction, R, Rest> {
    /// Its parts, in front of `Rest`.
    type List;
}

macro_rules! list {
    () => { Rest };
    ($part:ty => $R:ident $(, $parts:ty => $routes:ident)*) => { ($part, $R, list!($($parts => $routes),*)) };
}

macro_rules! containers {
    ($($direction:ident [$($generics:tt)*] $container:ty { $($part:ty => $R:ident),* })*) => {$(
        impl<$($generics)*, $($R,)* Rest> Split<$direction, ($($R,)*), Rest> for $container {
            type List = list!($($part => $R),*);
        }
    )*};
}

containers! {
    Any [Any, T] Option<T> { T => R }
    Any [Any, T] Vec<T> { T => R }
    Any [Any, T] VecDeque<T> { T => R }
    Any [Any, T] Box<[T]> { T => R }
    Any [Any, T, const N: usize] [T; N] { T => R }
    Any [Any, T, S] HashSet<T, S> { T => R }
    Any [Any, T] BTreeSet<T> { T => R }
    Any [Any, K, V, S] HashMap<K, V, S> { K => RK, V => RV }
    Any [Any, K, V] BTreeMap<K, V> { K => RK, V => RV }
    Any [Any, A, B] Either<A, B> { A => RA, B => RB }
    Inward [T] Variadic<T> { T => R }
    Inward [T] &T { T => R }
    Inward [T] &[T] { T => R }
    Outward [T] Variadic<T> { T => R }
    Outward [T: ToOwned + ?Sized] &T { T::Owned => R }
    Outward [T, E] Result<T, E> { T => R }
}

macro_rules! tuples {
    () => {};
    ($T:ident $R:ident $($Ts:ident $Rs:ident)*) => {
        containers!(Any [Any, $T $(, $Ts)*] ($T, $($Ts,)*) { $T => $R $(, $Ts => $Rs)* });
        tuples!($($Ts $Rs)*);
    };
}

tuples!(A RA B RB C RC D RD E RE F RF G RG H RH I RI J RJ K RK L RL);
