//! Lists: `Vec`, `VecDeque`, arrays and slices. A `Vec` or slice of `u8` is a string.

use std::collections::VecDeque;
use std::ptr::NonNull;

use super::argument::{Argument, CopiedBack, Held};
use super::proxy::Wanted;
use super::stored::{AsStored, step};
use super::{Of, Push, Read, Stored, text};
use crate::descriptor::{Container, Form, Growth, Sequence, Type};
use crate::object::{Measure, Meter, Tracer};
use crate::raw::{Arguments, Outcome, Slot, Stack, Temporary, kinds};

/// A table's length may be far more than it holds, so no more than this is allocated on its word.
const TRUSTED_LENGTH: usize = 1 << 17;

const fn list_type(element: &'static Type, is_byte: bool) -> Type {
    if is_byte { Type::String } else { Type::Sequence(element) }
}

/// The string in the slot, if `T` is `u8` and the slot holds no list.
#[inline]
fn bytes<T: Read<M>, M>(slot: Slot<'_>) -> Outcome<Option<(&[T], super::CopySlice<T>)>> {
    if !T::IS_BYTE || slot.is(kinds::TABLE) || slot.shows_table() {
        return Ok(None);
    }
    slot.text().map(T::from_bytes)
}

pub(super) fn read_list<T: Read<M>, M>(slot: Slot<'_>, exactly: Option<usize>) -> Outcome<Vec<T>> {
    let table = slot.entries(Wanted::List, &"table")?;
    let (length, top) = (table.list_length(const { T::TYPE.takes_nil() })?, slot.stack.top());
    if let Some(wanted) = exactly.filter(|&wanted| length > wanted || (length < wanted && !T::TYPE.may_be_nil())) {
        return Err(slot.invalid(format_args!("it must have {wanted} elements, not {length}")));
    }
    let length = exactly.unwrap_or(length);
    slot.stack.nested(|| {
        let mut list = Vec::with_capacity(length.min(TRUSTED_LENGTH));
        for position in 0..length {
            Vec::push(&mut list, table.item(position, top, T::read)?);
        }
        Ok(list)
    })
}

#[inline]
pub(super) fn push_each<'a, T: Push<M> + 'a, M>(
    items: impl ExactSizeIterator<Item = &'a T>,
    stack: &Stack<'_>,
) -> Outcome<()> {
    let length = items.len();
    stack.push_list(items, T::push_ref).and_then(|()| end_list::<T, M>(length, stack))
}

fn lend_each<'a, T: Push<M> + 'a, M>(items: impl ExactSizeIterator<Item = &'a T>, stack: &Stack<'_>) -> Outcome<()> {
    let length = items.len();
    stack.push_list(items, T::push_lent).and_then(|()| end_list::<T, M>(length, stack))
}

#[inline]
fn end_list<T: Push<M>, M>(length: usize, stack: &Stack<'_>) -> Outcome<()> {
    if const { T::TYPE.may_be_nil() } { stack.mark_length(length) } else { Ok(()) }
}

/// Objects are moved to Lua. Anything else is pushed from where it lies, which needs only one protected call.
#[inline]
fn push_owned<L: Push<N> + IntoIterator<Item: Push<M>, IntoIter: ExactSizeIterator>, N, M>(
    list: L,
    stack: &Stack<'_>,
) -> Outcome<()> {
    if !L::MOVES {
        return list.push_ref(stack);
    }
    let items = list.into_iter();
    let length = items.len();
    stack.push_moved_list(items, L::Item::push).and_then(|()| end_list::<L::Item, M>(length, stack))
}

impl<T: Push<M>, M> Push<Of<M>> for [T] {
    const TYPE: Type = list_type(&T::TYPE, T::IS_BYTE);

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        T::as_bytes(self).map_or_else(|| push_each(self.iter(), stack), |bytes| stack.push_bytes(bytes))
    }

    #[inline]
    fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
        if T::IS_BYTE { self.push_ref(stack) } else { lend_each(self.iter(), stack) }
    }
}

impl<T: Read<M>, M> Read<Of<M>> for Vec<T> {
    const TYPE: Type = list_type(&T::TYPE, T::IS_BYTE);

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        match bytes(slot)? {
            Some((bytes, copy)) => text::spend(slot, bytes.len()).map(|()| copy(bytes)),
            None => read_list(slot, None),
        }
    }
}

impl<T: Read<M>, M> Read<Of<M>> for Box<[T]> {
    const TYPE: Type = <Vec<T> as Read<Of<M>>>::TYPE;

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        <Vec<T>>::read(slot).map(Self::from)
    }
}

impl<T: Read<M>, M> Read<Of<M>> for VecDeque<T> {
    const TYPE: Type = Type::Sequence(&T::TYPE);

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        read_list(slot, None).map(Self::from)
    }
}

impl<T: Read<M>, M, const N: usize> Read<Of<M>> for [T; N] {
    const TYPE: Type = Type::Sequence(&T::TYPE);

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        read_list(slot, Some(N)).map(|list| list.try_into().ok().expect("the length was checked"))
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty, bytes: $bytes:literal, array: $array:literal, growth: $growth:expr;)*) => {$(
        impl<T: Push<M>, M, $($generics)*> Push<Of<M>> for $list {
            const TYPE: Type = list_type(&T::TYPE, $bytes && T::IS_BYTE);
            const MOVES: bool = T::MOVES;

            #[inline]
            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                lists!(@push $bytes, self, stack)
            }

            #[inline]
            fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
                if T::IS_BYTE { self.push_ref(stack) } else { lend_each(self.iter(), stack) }
            }

            #[inline]
            fn push(self, stack: &Stack<'_>) -> Outcome<()> {
                push_owned::<Self, Of<M>, M>(self, stack)
            }
        }

        impl<T: Stored<M>, M, $($generics)*> Stored<Of<M>> for $list {
            const FORM: Form = if $bytes && <T as Push<M>>::IS_BYTE {
                Form::Copied
            } else {
                Form::Container(&Container::Sequence(Sequence {
                    element: T::STORAGE,
                    // SAFETY: `Storage` is only used on a borrowed value of its type.
                    len: |data| unsafe { data.cast::<Self>().as_ref() }.len(),
                    // SAFETY: the same, in this mode.
                    at: |data, position, mode| unsafe {
                        step::<Self, _>(data, mode, |it| it.get(position).map(NonNull::from), |it| it.get_mut(position).map(NonNull::from))
                    }.map(NonNull::cast),
                    // SAFETY: the same, for a write.
                    swap: |data, a, b| unsafe { data.cast::<Self>().as_mut() }.swap(a, b),
                    growth: $growth,
                    is_array: $array,
                }))
            };

            fn trace_stored(&self, tracer: &mut Tracer<'_>) {
                if std::mem::needs_drop::<T>() {
                    self.iter().for_each(|item| item.trace_stored(tracer));
                }
            }

            fn measure_stored(&self, meter: &mut Meter<'_>) {
                Measure::<(AsStored<M>,)>::measure(self, meter);
            }
        }
    )*};
    (@push $bytes:literal, $list:ident, $stack:ident) => {
        match $list.contiguous().filter(|_| $bytes) {
            Some(slice) => slice.push_ref($stack),
            None => push_each($list.iter(), $stack),
        }
    };
}

trait Contiguous<T> {
    fn contiguous(&self) -> Option<&[T]>;
}

impl<T> Contiguous<T> for [T] {
    fn contiguous(&self) -> Option<&[T]> {
        Some(self)
    }
}

impl<T> Contiguous<T> for VecDeque<T> {
    fn contiguous(&self) -> Option<&[T]> {
        None
    }
}

macro_rules! growth {
    () => {
        // SAFETY: `Storage` is only used on a value of its type, borrowed for writing.
        Some(unsafe {
            Growth {
                insert: |data, position, value| {
                    if let Some(value) = value.take().and_then(Temporary::into_inner) {
                        data.cast::<Self>().as_mut().insert(position, value);
                    }
                },
                remove: |data, position| {
                    Option::<T>::from(data.cast::<Self>().as_mut().remove(position)).map(Temporary::stored)
                },
            }
        })
    };
}

lists! {
    [] Vec<T>, bytes: true, array: false, growth: growth!();
    [] VecDeque<T>, bytes: false, array: false, growth: growth!();
    [] Box<[T]>, bytes: true, array: false, growth: None;
    [const N: usize] [T; N], bytes: false, array: true, growth: None;
}

/// A slice argument: Lua's own bytes, or a list that was read.
pub enum Slice<'c, T> {
    Borrowed(&'c [T]),
    Read(Vec<T>),
}

impl<T> Held for Slice<'_, T> {
    type Lent<'a>
        = &'a [T]
    where
        Self: 'a;

    #[inline]
    fn lend(&mut self) -> Outcome<&[T]> {
        Ok(match self {
            Self::Borrowed(slice) => slice,
            Self::Read(list) => list,
        })
    }
}

impl<T: Read<M> + 'static, M> Argument<Of<M>> for &[T] {
    const TYPE: Type = <Vec<T> as Read<Of<M>>>::TYPE;
    type Held<'c> = Slice<'c, T>;

    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Slice<'c, T>> {
        arguments.required(&<Vec<T> as Read<Of<M>>>::TYPE, |slot| match bytes(slot)? {
            Some((bytes, _)) => Ok(Slice::Borrowed(bytes)),
            None => read_list(slot, None).map(Slice::Read),
        })
    }
}

impl<T: Read<M> + Push<M> + 'static, M> Argument<Of<M>> for &mut [T] {
    const TYPE: Type = Type::Sequence(&<T as Read<M>>::TYPE);
    type Held<'c> = CopiedBack<'c, Vec<T>, [T]>;

    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Self::Held<'c>> {
        let push = |list: &Vec<T>, stack: &Stack<'_>| push_each(list.iter(), stack);
        arguments.required(&"table", |slot| {
            let ty = &<Self as Argument<Of<M>>>::TYPE;
            slot.check_writable(ty)?;
            Ok(CopiedBack::new(read_list(slot, None)?, slot, ty, push))
        })
    }
}
