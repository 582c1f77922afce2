//! Parameters. All of a call's arguments are first held, which converts them and may run scripts, and only then lent,
//! which borrows objects.

use std::borrow::BorrowMut;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use mlua::Variadic;

use super::class::{Found, find};
use super::{Of, Push, Read};
use crate::descriptor::{Passing, Type};
use crate::object::Mode;
use crate::raw::{Arguments, Flags, Guard, Outcome, Plain, Slot, Stack};

/// A type that a parameter can have.
pub trait Argument<M> {
    const TYPE: Type;
    const LOSES_WRITES: bool = false;
    /// What the trampoline keeps while the function runs.
    type Held<'c>: Held;

    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Self::Held<'c>>;

    /// See [`Read::take`]. What it gives is lent without fail, and needs no settling.
    fn take(_argument: Plain<'_>) -> Option<Self::Held<'_>> {
        None
    }
}

/// A converted argument.
pub trait Held: Sized {
    /// What the function is given.
    type Lent<'a>
    where
        Self: 'a;

    /// Gives it. Called once.
    ///
    /// # Errors
    /// If an object cannot be borrowed.
    fn lend(&mut self) -> Outcome<Self::Lent<'_>>;

    /// Passes changes back to the caller, and leaves the stack as it was.
    ///
    /// # Errors
    /// If they cannot be stored.
    #[inline]
    fn settle(self) -> Outcome<()> {
        Ok(())
    }
}

/// Lent by value.
pub struct Owned<T>(Option<T>);

impl<T> Owned<T> {
    #[inline]
    pub(super) fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T> Held for Owned<T> {
    type Lent<'a>
        = T
    where
        T: 'a;

    #[inline]
    fn lend(&mut self) -> Outcome<T> {
        Ok(self.0.take().expect("an argument is lent once"))
    }
}

#[inline]
pub(super) fn next<T: Read<M>, M>(arguments: &mut Arguments<'_>) -> Outcome<T> {
    match T::absent().filter(|_| arguments.len() == 0) {
        Some(value) => Ok(value),
        None => arguments.required(&T::TYPE, T::read),
    }
}

/// The marker of a parameter that is taken by value.
pub struct ByValue<M>(PhantomData<M>);

impl<T: Read<M>, M> Argument<ByValue<M>> for T {
    const TYPE: Type = T::TYPE;
    type Held<'c> = Owned<T>;

    #[inline]
    fn hold(arguments: &mut Arguments<'_>) -> Outcome<Owned<T>> {
        next(arguments).map(Owned::new)
    }

    #[inline(always)]
    fn take(argument: Plain<'_>) -> Option<Owned<T>> {
        T::take(argument).map(Owned::new)
    }
}

/// An instance that will be borrowed where it lies.
pub struct InPlace<'c> {
    found: Found<'c>,
    position: std::ffi::c_int,
    guard: Option<Guard>,
}

impl<'c> InPlace<'c> {
    #[inline]
    fn hold(arguments: &mut Arguments<'c>, class: &crate::object::TypeInfo, want: &Type, mode: Mode) -> Outcome<Self> {
        arguments.stack.lent_parts.clear();
        arguments.required(want, |slot| {
            let found = find(slot, class)?.filter(|found| mode == Mode::Read || !found.instance.head.has(Flags::CONST));
            Ok(Self { found: found.ok_or_else(|| slot.mismatch(want))?, position: slot.index, guard: None })
        })
    }

    #[inline]
    fn lock<T>(&mut self, mode: Mode) -> Outcome<std::ptr::NonNull<T>> {
        let Found { instance, offset, slot } = self.found;
        let guard = instance.lend(slot.stack, offset, mode).map_err(|fault| fault.at(self.position))?;
        Ok(self.guard.insert(guard).data.cast())
    }
}

const fn passed(ty: Type, passing: Passing) -> Type {
    match ty {
        Type::Class { definition, passing: Passing::Owned, .. } => {
            Type::Class { definition, passing, lacks_clone: false }
        }
        other => other,
    }
}

/// Lent as `&T`.
pub enum Shared<'c, T> {
    Copy(DroppedApart<T>),
    InPlace(InPlace<'c>),
    Locked(Guard),
}

impl<T> Shared<'_, T> {
    #[inline(always)]
    pub(super) fn copy(value: T) -> Self {
        Self::Copy(DroppedApart(ManuallyDrop::new(value)))
    }
}

/// Keeps a class's destructor out of its holder's. That one is then small enough to inline, and so to vanish.
pub struct DroppedApart<T>(ManuallyDrop<T>);

impl<T> Drop for DroppedApart<T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn drop_apart<T>(_: T) {}
        if std::mem::needs_drop::<T>() {
            // SAFETY: it is not used again.
            drop_apart(unsafe { ManuallyDrop::take(&mut self.0) });
        }
    }
}

impl<T> Held for Shared<'_, T> {
    type Lent<'a>
        = &'a T
    where
        Self: 'a;

    #[inline]
    fn lend(&mut self) -> Outcome<&T> {
        match self {
            Self::Copy(value) => Ok(&value.0),
            // SAFETY: it was found as a `T`, and the guard lasts as long as the reference can.
            Self::InPlace(place) => place.lock(Mode::Read).map(|value| unsafe { value.as_ref() }),
            // SAFETY: as above.
            Self::Locked(guard) => Ok(unsafe { guard.data.cast().as_ref() }),
        }
    }
}

/// A value class is copied, so that `node:setPosition(node.anchor)` is no borrow conflict.
impl<T: Read<M>, M> Argument<Of<M>> for &T {
    const TYPE: Type = passed(T::TYPE, Passing::Const);
    type Held<'c> = Shared<'c, T>;

    #[inline(always)]
    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Shared<'c, T>> {
        let want = &<Self as Argument<Of<M>>>::TYPE;
        match (T::CLASS, T::VALUE_CLASS) {
            (Some(class), _) => InPlace::hold(arguments, class, want, Mode::Read).map(Shared::InPlace),
            (_, Some(_)) => arguments.required(want, T::read).map(Shared::copy).map_err(|fault| fault.wanting(want)),
            _ => next(arguments).map(Shared::copy),
        }
    }

    #[inline(always)]
    fn take(argument: Plain<'_>) -> Option<Shared<'_, T>> {
        match T::CLASS {
            Some(class) => argument.lock(class, Mode::Read).map(Shared::Locked),
            None => T::take(argument).map(Shared::copy),
        }
    }
}

/// A table that was read, and is given the changes afterwards.
pub struct CopiedBack<'c, T, Lent: ?Sized> {
    value: T,
    origin: Slot<'c>,
    ty: &'static Type,
    push: fn(&T, &Stack<'_>) -> Outcome<()>,
    lent: PhantomData<Lent>,
}

impl<'c, T, Lent: ?Sized> CopiedBack<'c, T, Lent> {
    pub(super) fn new(value: T, origin: Slot<'c>, ty: &'static Type, push: fn(&T, &Stack<'_>) -> Outcome<()>) -> Self {
        Self { value, origin, ty, push, lent: PhantomData }
    }
}

impl<T: BorrowMut<Lent>, Lent: ?Sized> Held for CopiedBack<'_, T, Lent> {
    type Lent<'a>
        = &'a mut Lent
    where
        Self: 'a;

    fn lend(&mut self) -> Outcome<&mut Lent> {
        Ok(self.value.borrow_mut())
    }

    fn settle(self) -> Outcome<()> {
        let (stack, top) = (self.origin.stack, self.origin.stack.top());
        stack.reserve(0)?;
        (self.push)(&self.value, stack)?;
        self.origin.overwrite_with_last(self.ty)?;
        stack.truncate(top);
        Ok(())
    }
}

/// Lent as `&mut T`.
pub enum Exclusive<'c, T> {
    Copy(CopiedBack<'c, T, T>),
    InPlace(InPlace<'c>),
    Locked(Guard),
}

impl<T> Held for Exclusive<'_, T> {
    type Lent<'a>
        = &'a mut T
    where
        Self: 'a;

    #[inline]
    fn lend(&mut self) -> Outcome<&mut T> {
        match self {
            Self::Copy(copy) => copy.lend(),
            // SAFETY: it was found as a `T`, and the exclusive guard lasts as long as the reference can.
            Self::InPlace(place) => place.lock(Mode::Write).map(|mut value| unsafe { value.as_mut() }),
            // SAFETY: as above.
            Self::Locked(guard) => Ok(unsafe { guard.data.cast().as_mut() }),
        }
    }

    #[inline]
    fn settle(self) -> Outcome<()> {
        match self {
            Self::Copy(copy) => copy.settle(),
            Self::InPlace(_) | Self::Locked(_) => Ok(()),
        }
    }
}

/// The macros refuse this for a type that is neither a class nor a table, since the change would be lost.
impl<T: Read<M> + Push<M>, M> Argument<Of<M>> for &mut T {
    const TYPE: Type = passed(<T as Read<M>>::TYPE, Passing::Mutable);
    const LOSES_WRITES: bool = T::CLASS.is_none()
        && T::VALUE_CLASS.is_none()
        && !matches!(<T as Read<M>>::TYPE, Type::Sequence(_) | Type::Map(..) | Type::Record(_) | Type::Tuple(_));
    type Held<'c> = Exclusive<'c, T>;

    #[inline]
    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Exclusive<'c, T>> {
        let want = &<Self as Argument<Of<M>>>::TYPE;
        if let Some(class) = T::CLASS.or(T::VALUE_CLASS) {
            return InPlace::hold(arguments, class, want, Mode::Write).map(Exclusive::InPlace);
        }
        arguments.required(want, |slot| {
            slot.check_writable(want)?;
            Ok(Exclusive::Copy(CopiedBack::new(T::read(slot)?, slot, want, T::push_ref)))
        })
    }

    #[inline(always)]
    fn take(argument: Plain<'_>) -> Option<Exclusive<'_, T>> {
        argument.lock(T::CLASS.or(T::VALUE_CLASS)?, Mode::Write).map(Exclusive::Locked)
    }
}

impl<H: Held> Held for Option<H> {
    type Lent<'a>
        = Option<H::Lent<'a>>
    where
        H: 'a;

    #[inline]
    fn lend(&mut self) -> Outcome<Self::Lent<'_>> {
        self.as_mut().map(H::lend).transpose()
    }

    #[inline]
    fn settle(self) -> Outcome<()> {
        self.map_or(Ok(()), H::settle)
    }
}

impl Arguments<'_> {
    /// Skips the next argument if it is missing, or is nil where that means the same.
    #[inline]
    pub(super) fn skip_omitted(&mut self, nil_is_a_value: bool) -> bool {
        let omitted = self.clone().next().is_none_or(|slot| !nil_is_a_value && slot.is_nil());
        self.next += std::ffi::c_int::from(omitted);
        omitted
    }
}

macro_rules! optional_references {
    ($($reference:ty),*) => {$(
        impl<'r, T: ?Sized, M> Argument<Of<M>> for Option<$reference> where $reference: Argument<M> {
            const TYPE: Type = Type::Optional(&<$reference>::TYPE);
            const LOSES_WRITES: bool = <$reference>::LOSES_WRITES;
            type Held<'c> = Option<<$reference as Argument<M>>::Held<'c>>;

            #[inline]
            fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Self::Held<'c>> {
                if arguments.skip_omitted(false) { Ok(None) } else { <$reference>::hold(arguments).map(Some) }
            }

            #[inline(always)]
            fn take(argument: Plain<'_>) -> Option<Self::Held<'_>> {
                if argument.is_nil() { Some(None) } else { <$reference>::take(argument).map(Some) }
            }
        }
    )*};
}

optional_references!(&'r T, &'r mut T);

impl<T: Read<M>, M> Argument<Of<M>> for Variadic<T> {
    const TYPE: Type = Type::Variadic(&T::TYPE);
    type Held<'c> = Owned<Self>;

    fn hold(arguments: &mut Arguments<'_>) -> Outcome<Owned<Self>> {
        (0..arguments.len()).map(|_| next(arguments)).collect::<Outcome<_>>().map(Owned::new)
    }
}
