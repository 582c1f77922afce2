//! Types that stand for what is inside them: references, `Option`, `Box` and `Result`.

use std::ffi::c_int;
use std::fmt::Display;
use std::ptr::NonNull;

pub(super) use super::error::reported;
use super::stored::{AsStored, step};
use super::{Of, Push, Read, Stored};
use crate::descriptor::{Form, Type};
use crate::object::{Measure, Meter, Tracer};
use crate::raw::{Call, Outcome, Plain, Results, Slot, Stack, Temporary};

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<T: Push<M> + ?Sized, M> Push<Of<M>> for $reference {
            const TYPE: Type = T::TYPE;

            #[inline]
            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                T::push_lent(self, stack)
            }

            #[inline]
            fn give(self, call: &Call<'_>) -> Results {
                T::give_ref(self, call)
            }
        }
    )*};
}

references!(&T, &mut T);

impl<T: Read<M>, M> Read<Of<M>> for Option<T> {
    const TYPE: Type = Type::Optional(&T::TYPE);

    #[inline]
    fn read(slot: Slot<'_>) -> Outcome<Self> {
        if slot.is_nil() { Ok(None) } else { T::read(slot).map(Some) }
    }

    #[inline(always)]
    fn take(argument: Plain<'_>) -> Option<Self> {
        if argument.is_nil() { Some(None) } else { T::take(argument).map(Some) }
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Push<M>, M> Push<Of<M>> for Option<T> {
    const TYPE: Type = Type::Optional(&T::TYPE);
    const MOVES: bool = T::MOVES;

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        self.as_ref().map_or_else(|| ().push_ref(stack), |value| value.push_ref(stack))
    }

    #[inline]
    fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
        self.as_ref().map_or_else(|| ().push_ref(stack), |value| value.push_lent(stack))
    }

    #[inline]
    fn push(self, stack: &Stack<'_>) -> Outcome<()> {
        self.map_or_else(|| ().push_ref(stack), |value| value.push(stack))
    }

    #[inline]
    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        self.map_or_else(|| ().push_ref(stack).map(|()| 1), |value| value.spread(stack))
    }

    #[inline]
    fn give(self, call: &Call<'_>) -> Results {
        self.map_or_else(|| ().push_ref(&call.stack).map(|()| 1), |value| value.give(call))
    }
}

fn address<T>(value: impl Into<NonNull<T>>) -> NonNull<u8> {
    value.into().cast()
}

impl<T: Stored<M>, M> Stored<Of<M>> for Option<T> {
    const FORM: Form = match T::FORM {
        Form::Copied => Form::Copied,
        _ => Form::Wrapper {
            // SAFETY: `Storage` is only used on a value of its type, borrowed in this mode.
            open: |data, mode| unsafe {
                step::<Self, _>(data, mode, |it| it.as_ref().map(address::<T>), |it| it.as_mut().map(address::<T>))
            },
            wrap: |value| value.into_inner::<T>().map(Some).map(Temporary::stored),
            unwrap: |value| value.into_inner::<Self>()?.map(Temporary::stored),
            inner: T::STORAGE,
        },
    };

    fn trace_stored(&self, tracer: &mut Tracer<'_>) {
        self.iter().for_each(|value| value.trace_stored(tracer));
    }

    fn measure_stored(&self, meter: &mut Meter<'_>) {
        Measure::<(AsStored<M>,)>::measure(self, meter);
    }
}

impl<T: Read<M>, M> Read<Of<M>> for Box<T> {
    const TYPE: Type = T::TYPE;

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        T::read(slot).map(Self::new)
    }

    fn absent() -> Option<Self> {
        T::absent().map(Self::new)
    }
}

impl<T: Push<M>, M> Push<Of<M>> for Box<T> {
    const TYPE: Type = T::TYPE;
    const MOVES: bool = T::MOVES;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        T::push_ref(self, stack)
    }

    fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
        T::push_lent(self, stack)
    }

    fn push(self, stack: &Stack<'_>) -> Outcome<()> {
        T::push(*self, stack)
    }
}

impl<T: Stored<M>, M> Stored<Of<M>> for Box<T> {
    const FORM: Form = match T::FORM {
        Form::Copied => Form::Copied,
        _ => Form::Wrapper {
            // SAFETY: as for `Option`.
            open: |data, mode| unsafe {
                Some(step::<Self, _>(data, mode, |it| address::<T>(&**it), |it| address::<T>(&mut **it)))
            },
            wrap: |value| value.into_inner().map(Self::new).map(Temporary::stored),
            unwrap: |value| value.into_inner::<Self>().map(|boxed| Temporary::stored(*boxed)),
            inner: T::STORAGE,
        },
    };

    fn trace_stored(&self, tracer: &mut Tracer<'_>) {
        T::trace_stored(self, tracer);
    }

    fn measure_stored(&self, meter: &mut Meter<'_>) {
        Measure::<(AsStored<M>,)>::measure(self, meter);
    }
}

impl<T: Push<M>, E: Display, M> Push<Of<M>> for Result<T, E> {
    const TYPE: Type = T::TYPE;
    const MOVES: bool = T::MOVES;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        self.as_ref().map_or_else(|error| stack.carefully(|| Err(reported(error))), |value| value.push_ref(stack))
    }

    #[inline]
    fn push(self, stack: &Stack<'_>) -> Outcome<()> {
        self.map_err(reported)?.push(stack)
    }

    #[inline]
    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        self.map_err(reported)?.spread(stack)
    }

    #[inline]
    fn give(self, call: &Call<'_>) -> Results {
        self.map_err(reported)?.give(call)
    }
}
