//! Results that hold a type with only mlua's traits, and whose other parts still cross by our rules.
//!
//! No impl could choose for each part, since most types have both sets of traits. So the macros spell out a route for
//! each part that the signature shows.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_int;
use std::fmt::Display;

use super::route::{ResultType, Theirs};
use super::{Push, wrapper};
use crate::descriptor::Type;
use crate::raw::{Outcome, Stack};

/// By the routes `R` of the parts, unless the whole has our traits.
pub struct ByParts<R>(pub R);

macro_rules! tuples {
    ($(($($place:tt $T:ident $R:ident),*) $last:tt)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($T: ResultType<$R>, $R,)* Z: ResultType<RZ>, RZ> ResultType<(Theirs, ByParts<($($R,)* RZ,)>)>
            for ($($T,)* Z,)
        {
            const TYPE: Type = Type::Tuple(&[$($T::TYPE,)* Z::TYPE]);

            fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
                stack.reserve($last + 1)?;
                $(self.$place.push_one(stack)?;)*
                spread_last(self.$last, stack).map(|count| $last + count)
            }

            fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
                stack.nested(|| stack.gather(ResultType::<(Theirs, ByParts<($($R,)* RZ,)>)>::spread(self, stack)?))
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

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<K: ResultType<A>, V: ResultType<B>, A, B, $($generics)*> ResultType<(Theirs, ByParts<(A, B)>)> for $map {
            const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);

            fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
                stack.push_moved_map(self.into_iter(), |(key, value), stack| {
                    key.push_one(stack).and_then(|()| stack.check_key_is_new()).and_then(|()| value.push_one(stack))
                })?;
                Ok(1)
            }
        }
    )*};
}

maps! {
    [S] HashMap<K, V, S>;
    [] BTreeMap<K, V>;
}

#[diagnostic::do_not_recommend]
impl<T: ResultType<R>, R> ResultType<(Theirs, ByParts<(R,)>)> for Vec<T> {
    const TYPE: Type = Type::Sequence(&T::TYPE);

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        let length = self.len();
        stack.push_moved_list(self.into_iter(), T::push_one)?;
        if T::TYPE.may_be_nil() { stack.mark_length(length) } else { Ok(()) }.map(|()| 1)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResultType<R>, R> ResultType<(Theirs, ByParts<(R,)>)> for Option<T> {
    const TYPE: Type = Type::Optional(&T::TYPE);

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        self.map_or_else(|| ().push_ref(stack).map(|()| 1), |value| value.spread(stack))
    }

    fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
        self.map_or_else(|| ().push_ref(stack), |value| value.push_one(stack))
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResultType<R>, E: Display, R> ResultType<(Theirs, ByParts<(R,)>)> for Result<T, E> {
    const TYPE: Type = T::TYPE;

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        self.map_err(wrapper::reported)?.spread(stack)
    }

    fn push_one(self, stack: &Stack<'_>) -> Outcome<()> {
        self.map_err(wrapper::reported)?.push_one(stack)
    }
}

#[diagnostic::do_not_recommend]
impl<T: ResultType<R> + Clone, R> ResultType<(Theirs, ByParts<(R,)>)> for &T {
    const TYPE: Type = T::TYPE;

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        T::push_one(self.clone(), stack).map(|()| 1)
    }
}
