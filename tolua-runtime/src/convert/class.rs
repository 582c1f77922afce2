//! Classes by value, and `self`.

use std::marker::PhantomData;
use std::ptr;

use super::{Push, Read, Stored};
use crate::class::{LuaClass, LuaType};
use crate::descriptor::{Form, Passing, Type};
use crate::object::{AnyObj, Meter, Mode, Tracer, TypeInfo};
use crate::raw::{Call, Fault, Frame, Guard, Instance, Outcome, Plain, Results, Slot, Stack, Terms, kinds};

/// The marker of a class that is declared by `D`.
pub struct AsClass<D>(PhantomData<D>);

/// An argument that is known to be of the wanted class.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub(super) instance: Instance<'a>,
    pub(super) offset: usize,
    /// Where its userdata is.
    pub(super) slot: Slot<'a>,
}

#[inline]
pub(super) fn find<'a>(slot: Slot<'a>, class: &TypeInfo) -> Outcome<Option<Found<'a>>> {
    Ok(slot
        .object()?
        .and_then(|(instance, slot)| Some(Found { instance, offset: instance.info.offset_of(class)?, slot })))
}

#[inline]
fn copy<T: LuaClass<D>, D: LuaType>(value: &T) -> Outcome<T> {
    if T::IS_VALUE {
        // SAFETY: `LuaClass` promises that a value class is `Copy`.
        return Ok(unsafe { ptr::read(value) });
    }
    T::CLONE.map(|clone| clone(value)).ok_or_else(|| {
        Fault::failed(format_args!("a '{}' cannot be copied, since its Rust type is not `Clone`", T::INFO.name))
    })
}

/// Only for a value class, since a short cut must not run the user's `Clone` and then decline.
#[inline(always)]
fn copy_value<T: LuaClass<D>, D: LuaType>(lock: impl FnOnce() -> Option<Guard>) -> Option<T> {
    let guard = if T::IS_VALUE { lock() } else { None };
    // SAFETY: the guard is on a `T`, and `LuaClass` promises that a value class is `Copy`.
    guard.map(|guard| unsafe { guard.data.cast().read() })
}

#[inline]
fn push<T: LuaClass<D>, D: LuaType>(value: T, stack: &Stack<'_>, terms: Terms) -> Outcome<()> {
    // SAFETY: `LuaClass` promises that the info is `T`'s.
    stack.push_new_object(unsafe { AnyObj::new(value, T::INFO) }, terms)
}

#[inline(always)]
fn push_copy<T: LuaClass<D>, D: LuaType>(value: &T, stack: &Stack<'_>, constant: bool) -> Outcome<()> {
    if T::IS_VALUE {
        stack.push_value::<T, D>(value, constant)
    } else {
        stack.carefully(|| push(copy(value)?, stack, if constant { Terms::GivenConst } else { Terms::Given }))
    }
}

const fn class_type<T: LuaClass<D>, D: LuaType>() -> Type {
    Type::Class { definition: D::definition, passing: Passing::Owned, lacks_clone: T::CLONE.is_none() }
}

impl<T: LuaClass<D>, D: LuaType> Read<AsClass<D>> for T {
    const TYPE: Type = class_type::<T, D>();
    const CLASS: Option<&'static TypeInfo> = if T::IS_VALUE { None } else { Some(T::INFO) };
    const VALUE_CLASS: Option<&'static TypeInfo> = if T::IS_VALUE { Some(T::INFO) } else { None };

    #[inline]
    fn read(slot: Slot<'_>) -> Outcome<Self> {
        match (find(slot, T::INFO)?, T::FROM_TABLE) {
            (Some(found), _) => {
                let guard = found.instance.lock(slot.stack, found.offset, Mode::Read)?;
                // SAFETY: the guard is on the argument's `T`.
                copy(unsafe { guard.data.cast().as_ref() })
            }
            (None, Some(from_table)) if slot.is(kinds::TABLE) || slot.shows_table() => from_table(slot),
            (None, _) => Err(slot.mismatch(T::INFO.name)),
        }
    }

    #[inline(always)]
    fn take(argument: Plain<'_>) -> Option<Self> {
        copy_value::<T, D>(|| argument.lock(T::INFO, Mode::Read))
    }
}

impl<T: LuaClass<D>, D: LuaType> Push<AsClass<D>> for T {
    const TYPE: Type = class_type::<T, D>();
    const MOVES: bool = !T::IS_VALUE;

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        push_copy(self, stack, false)
    }

    #[inline]
    fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
        push_copy(self, stack, true)
    }

    #[inline(always)]
    fn push(self, stack: &Stack<'_>) -> Outcome<()> {
        if T::IS_VALUE { push_copy(&self, stack, false) } else { push(self, stack, Terms::Given) }
    }

    /// A reference to an argument is that argument. Any other is a copy.
    fn give_ref(&self, call: &Call<'_>) -> Results {
        match call.give_argument_at(T::INFO, ptr::from_ref(self).addr()) {
            Some(results) => Ok(results),
            None => call.stack.as_last_result(|| self.push_lent(&call.stack)).map(|()| 1),
        }
    }
}

impl<T: LuaClass<D>, D: LuaType> Stored<AsClass<D>> for T {
    const FORM: Form = Form::Class(T::INFO);

    fn trace_stored(&self, tracer: &mut Tracer<'_>) {
        // SAFETY: `LuaClass` promises that the info is `T`'s.
        unsafe { tracer.class(ptr::NonNull::from(self).cast(), T::INFO) };
    }

    fn measure_stored(&self, meter: &mut Meter<'_>) {
        // SAFETY: `LuaClass` promises that the info is `T`'s.
        unsafe { meter.class(ptr::NonNull::from(self).cast(), T::INFO) };
    }
}

/// `self`, borrowed.
pub struct Locked<T, const WRITES: bool> {
    guard: Guard,
    class: PhantomData<*mut T>,
}

impl Call<'_> {
    /// Borrows `self`.
    ///
    /// # Errors
    /// If it is dead, const, or borrowed in a way that conflicts.
    #[inline]
    pub fn this_as<D: LuaType, T: LuaClass<D>, const WRITES: bool>(&self) -> Outcome<Locked<T, WRITES>> {
        debug_assert!(self.entry.receiver.is_some_and(|class| ptr::eq(class, T::INFO)));
        self.lend_this(if WRITES { Mode::Write } else { Mode::Read }).map(|guard| Locked { guard, class: PhantomData })
    }

    /// Copies `self`.
    ///
    /// # Errors
    /// If it cannot be borrowed.
    #[inline]
    pub fn this_copied<D: LuaType, T: LuaClass<D>>(&self) -> Outcome<T> {
        let guard = self.lock_this(Mode::Read)?;
        copy(Locked::<T, false> { guard, class: PhantomData }.get())
    }

    /// Lets a result that refers to `self` be recognised.
    #[inline]
    pub fn remember_this<T, const WRITES: bool>(&self, this: &Locked<T, WRITES>) {
        self.stack.this_address.set(this.guard.data.addr().get());
    }
}

impl Frame<'_> {
    #[inline(always)]
    pub(crate) fn this_as<D: LuaType, T: LuaClass<D>, const WRITES: bool>(&self) -> Option<Locked<T, WRITES>> {
        let guard = self.lock_this(T::INFO, if WRITES { Mode::Write } else { Mode::Read })?;
        Some(Locked { guard, class: PhantomData })
    }

    #[inline(always)]
    pub(crate) fn this_copied<D: LuaType, T: LuaClass<D>>(&self) -> Option<T> {
        copy_value::<T, D>(|| self.lock_this(T::INFO, Mode::Read))
    }
}

impl<T, const WRITES: bool> Locked<T, WRITES> {
    /// The value.
    #[inline]
    #[must_use]
    pub fn get(&self) -> &T {
        // SAFETY: the macros list a function only on the class that it asks for, whose part the guard is on.
        unsafe { self.guard.data.cast().as_ref() }
    }
}

impl<T> Locked<T, true> {
    /// The value.
    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        // SAFETY: as in `get`, and the guard is exclusive.
        unsafe { self.guard.data.cast().as_mut() }
    }
}
