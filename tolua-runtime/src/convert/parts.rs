//! Results that hold a type with only mlua's traits, and whose other parts still cross by our rules.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::c_int;
use std::fmt::Display;

use mlua::{Either, Variadic};

use super::foreign::spread_each;
use super::route::{ByParts, ResultType};
use super::{Push, wrapper};
use crate::descriptor::Type;
use crate::raw::{Outcome, Stack};

macro_rules! tuples {
    ($(($($place:tt $T:ident $R:ident),*) $last:tt)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($T: ResultType<$R>, $R,)* Z: ResultType<RZ>, RZ> ResultType<ByParts<($($R,)* RZ,)>>
            for ($($T,)* Z,)
        {
            const TYPE: Type = Type::Tuple(&[$($T::TYPE,)* Z::TYPE]);

            fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
                stack.reserve($last + 1)?;
                $(self.$place.push_one(stack)?;)*
                spread_last(self.$last, stack).map(|count| $last + count)
            }

            fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
                stack.nested(|| stack.gather(ResultType::<ByParts<($($R,)* RZ,)>>::spread(self, stack)?))
            }
        }
    )*};
}

/// As in mlua, a tuple may end in any number of values.
fn spread_last<T: ResultType<R>, R>(part: T, stack: &Stack<'_>) -> Outcome<c_int> {
    match T::TYPE {
        Type::Variadic(_) | Type::Mlua(_) => part.spread(stack),
        _ => part.push_one(stack).map(|()| 1),
    }
}

tuples! {
    () 0
    (0 A RA) 1
    (0 A RA, 1 B RB) 2
    (0 A RA, 1 B RB, 2 C RC) 3
    (0 A RA, 1 B RB, 2 C RC, 3 D RD) 4
    (0 A RA, 1 B RB, 2 C RC, 3 D RD, 4 E RE) 5
    (0 A RA, 1 B RB, 2 C RC, 3 D RD, 4 E RE, 5 F RF) 6
    (0 A RA, 1 B RB, 2 C RC, 3 D RD, 4 E RE, 5 F RF, 6 G RG) 7
    (0 A RA, 1 B RB, 2 C RC, 3 D RD, 4 E RE, 5 F RF, 6 G RG, 7 H RH) 8
    (0 A RA, 1 B RB, 2 C RC, 3 D RD, 4 E RE, 5 F RF, 6 G RG, 7 H RH, 8 I RI) 9
    (0 A RA, 1 B RB, 2 C RC, 3 D RD, 4 E RE, 5 F RF, 6 G RG, 7 H RH, 8 I RI, 9 J RJ) 10
    (0 A RA, 1 B RB, 2 C RC, 3 D RD, 4 E RE, 5 F RF, 6 G RG, 7 H RH, 8 I RI, 9 J RJ, 10 K RK) 11
}

fn push_key<K: ResultType<R>, R>(key: K, stack: &Stack<'_>) -> Outcome<()> {
    key.push_one(stack).and_then(|()| stack.check_key_is_new())
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty, $set:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: ResultType<A>, V: ResultType<B>, A, B, $($generics)*> ResultType<ByParts<(A, B)>> for $map {
            const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);

            fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
                stack.push_moved_map(self.into_iter(), |(key, value), stack| {
                    push_key(key, stack).and_then(|()| value.push_one(stack))
                })?;
                Ok(1)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<K: ResultType<R>, R, $($generics)*> ResultType<ByParts<(R,)>> for $set {
            const TYPE: Type = Type::Map(&K::TYPE, &Type::Boolean);

            fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
                stack.push_moved_map(self.into_iter(), |key, stack| push_key(key, stack).map(|()| stack.push_bool(true)))?;
                Ok(1)
            }
        }
    )*};
}

maps! {
    [S] HashMap<K, V, S>, HashSet<K, S>;
    [] BTreeMap<K, V>, BTreeSet<K>;
}

fn push_list<T: ResultType<R>, R>(items: impl ExactSizeIterator<Item = T>, stack: &Stack<'_>) -> Outcome<()> {
    let length = items.len();
    stack.push_moved_list(items, T::push_one)?;
    if T::TYPE.may_be_nil() { stack.mark_length(length) } else { Ok(()) }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: ResultType<R>, R, $($generics)*> ResultType<ByParts<(R,)>> for $list {
            const TYPE: Type = Type::Sequence(&T::TYPE);

            fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
                push_list(self.into_iter(), stack).map(|()| 1)
            }
        }
    )*};
}

lists! {
    [] Vec<T>;
    [] VecDeque<T>;
    [] Box<[T]>;
    [const N: usize] [T; N];
}

#[diagnostic::do_not_recommend]
impl<T: ResultType<R>, R> ResultType<ByParts<(R,)>> for Variadic<T> {
    const TYPE: Type = Type::Variadic(&T::TYPE);

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        spread_each(self.into_iter(), stack, T::push_one)
    }

    fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
        push_list(self.into_iter(), stack)
    }
}

#[diagnostic::do_not_recommend]
impl<A: ResultType<RA>, B: ResultType<RB>, RA, RB> ResultType<ByParts<(RA, RB)>> for Either<A, B> {
    const TYPE: Type = Type::Mlua("any");

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        self.either(|left| left.push_one(stack), |right| right.push_one(stack)).map(|()| 1)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResultType<R>, R> ResultType<ByParts<(R,)>> for Option<T> {
    const TYPE: Type = Type::Optional(&T::TYPE);

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        self.map_or_else(|| ().push_ref(stack).map(|()| 1), |value| value.spread(stack))
    }

    fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
        self.map_or_else(|| ().push_ref(stack), |value| value.push_one(stack))
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResultType<R>, E: Display, R> ResultType<ByParts<(R,)>> for Result<T, E> {
    const TYPE: Type = T::TYPE;

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        self.map_err(wrapper::reported)?.spread(stack)
    }

    fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
        self.map_err(wrapper::reported)?.push_one(stack)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ToOwned<Owned: ResultType<R>> + ?Sized, R> ResultType<ByParts<(R,)>> for &T {
    const TYPE: Type = T::Owned::TYPE;

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        T::to_owned(self).push_one(stack).map(|()| 1)
    }
}
