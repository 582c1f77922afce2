//! Parameters and fields that hold a type with only mlua's traits, and whose other parts still cross by our rules.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use mlua::{Either, FromLua};

use super::Read;
use super::foreign::Foreign;
use super::keyed::{read_map, read_set};
use super::route::{ByParts, Ours, TheirUserData, Theirs};
use super::sequence::read_list;
use crate::descriptor::Type;
use crate::raw::{Arguments, Outcome, Slot};

/// [`Read`], by the route `R`.
pub trait ReadBy<R>: Sized {
    const TYPE: Type;

    fn read_by(slot: Slot<'_>) -> Outcome<Self>;

    /// Converts the next argument, which may be missing.
    fn next(arguments: &mut Arguments<'_>) -> Outcome<Self> {
        arguments.required(&Self::TYPE, Self::read_by)
    }
}

impl<T: Read<M>, M> ReadBy<Ours<M>> for T {
    const TYPE: Type = T::TYPE;

    fn read_by(slot: Slot<'_>) -> Outcome<T> {
        T::read(slot)
    }
}

impl<T: FromLua> ReadBy<TheirUserData> for T {
    const TYPE: Type = Type::Mlua("any");

    fn read_by(slot: Slot<'_>) -> Outcome<T> {
        ReadBy::<Theirs>::read_by(slot)
    }

    fn next(arguments: &mut Arguments<'_>) -> Outcome<T> {
        ReadBy::<Theirs>::next(arguments)
    }
}

impl<T: ReadBy<R>, R> ReadBy<ByParts<(R,)>> for Option<T> {
    const TYPE: Type = Type::Optional(&T::TYPE);

    fn read_by(slot: Slot<'_>) -> Outcome<Self> {
        if slot.is_nil() { Ok(None) } else { T::read_by(slot).map(Some) }
    }

    fn next(arguments: &mut Arguments<'_>) -> Outcome<Self> {
        if arguments.skip_omitted(false) { Ok(None) } else { T::next(arguments).map(Some) }
    }
}

/// mlua chooses the side. By our rules, an integer on the left would take `1.5` from a float on the right.
impl<A: FromLua, B: FromLua, R> ReadBy<ByParts<R>> for Either<A, B> {
    const TYPE: Type = Type::Mlua("any");

    fn read_by(slot: Slot<'_>) -> Outcome<Self> {
        ReadBy::<Theirs>::read_by(slot)
    }

    fn next(arguments: &mut Arguments<'_>) -> Outcome<Self> {
        ReadBy::<Theirs>::next(arguments)
    }
}

macro_rules! lists {
    ($($list:ty),*) => {$(
        impl<T: ReadBy<R>, R> ReadBy<ByParts<(R,)>> for $list {
            const TYPE: Type = Type::Sequence(&T::TYPE);

            fn read_by(slot: Slot<'_>) -> Outcome<Self> {
                Ok(read_list::<Foreign<T, R>, ()>(slot, None)?.into_iter().map(|item| item.0).collect())
            }
        }
    )*};
}

lists!(Vec<T>, VecDeque<T>, Box<[T]>);

impl<T: ReadBy<R>, R, const N: usize> ReadBy<ByParts<(R,)>> for [T; N] {
    const TYPE: Type = Type::Sequence(&T::TYPE);

    fn read_by(slot: Slot<'_>) -> Outcome<Self> {
        <[Foreign<T, R>; N]>::read(slot).map(|array| array.map(|item| item.0))
    }
}

macro_rules! maps {
    ($([$($generics:tt)*] [$($key:tt)*] $map:ty, $set:ty;)*) => {$(
        impl<K: ReadBy<A> + $($key)*, V: ReadBy<B>, A, B, $($generics)*> ReadBy<ByParts<(A, B)>> for $map {
            const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);

            fn read_by(slot: Slot<'_>) -> Outcome<Self> {
                let mut map = Self::default();
                read_map(slot, |key: Foreign<K, A>, value: Foreign<V, B>| map.insert(key.0, value.0).is_none())?;
                Ok(map)
            }
        }

        impl<K: ReadBy<R> + $($key)*, R, $($generics)*> ReadBy<ByParts<(R,)>> for $set {
            const TYPE: Type = Type::Map(&K::TYPE, &Type::Boolean);

            fn read_by(slot: Slot<'_>) -> Outcome<Self> {
                let mut set = Self::default();
                read_set(slot, |member: Foreign<K, R>| set.insert(member.0)).map(|()| set)
            }
        }
    )*};
}

maps! {
    [S: BuildHasher + Default] [Eq + Hash] HashMap<K, V, S>, HashSet<K, S>;
    [] [Ord] BTreeMap<K, V>, BTreeSet<K>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $T:ident $R:ident $($parts:ident $Ts:ident $Rs:ident)*) => {
        impl<$T: ReadBy<$R>, $R, $($Ts: ReadBy<$Rs>, $Rs),*> ReadBy<ByParts<($R, $($Rs,)*)>> for ($T, $($Ts,)*) {
            const TYPE: Type = Type::Tuple(&[$T::TYPE, $($Ts::TYPE),*]);

            fn read_by(slot: Slot<'_>) -> Outcome<Self> {
                let ($first, $($parts,)*) = <(Foreign<$T, $R>, $(Foreign<$Ts, $Rs>,)*)>::read(slot)?;
                Ok(($first.0, $($parts.0,)*))
            }
        }

        tuples!($($parts $Ts $Rs)*);
    };
}

tuples!(a A RA b B RB c C RC d D RD e E RE f F RF g G RG h H RH i I RI j J RJ k K RK l L RL);
