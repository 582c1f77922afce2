//! Verifies what the macros claim about the types in a method's body, to show that it runs no other code.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Deref;

/// What a type is claimed to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Primitive {
    /// A number or a boolean.
    Any,
    /// `f32` or `f64`.
    Float,
    /// Of any width.
    Integer,
}

/// Stands for a type, which the compiler may work out from an expression that is never run.
pub struct Probe<T: ?Sized>(pub PhantomData<T>);

macro_rules! is_among {
    ($($ty:ty),*) => { [$(TypeId::of::<$ty>()),*].contains(&TypeId::of::<T>()) };
}

impl<T: ?Sized + 'static> Probe<T> {
    /// The type of a field.
    #[must_use]
    pub fn of_field<C>(_: fn(&C) -> *const T) -> Self {
        Self(PhantomData)
    }

    /// The type of a constant or a static.
    #[must_use]
    pub fn of_constant(_: fn(fn(&T))) -> Self {
        Self(PhantomData)
    }

    /// Whether the claim holds.
    #[must_use]
    pub fn is(&self, claimed: Primitive) -> bool {
        let is_float = is_among!(f32, f64);
        let is_integer = is_among!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
        match claimed {
            Primitive::Any => is_float || is_integer || is_among!(bool),
            Primitive::Float => is_float,
            Primitive::Integer => is_integer,
        }
    }
}

impl<T: ?Sized + Deref> Probe<T> {
    /// Reaching a field through this type may run its `deref`.
    #[must_use]
    pub fn has_only_own_fields(&self) -> bool {
        false
    }
}

/// What a [`Probe`] answers for any other type.
pub trait NoDeref {
    /// See [`Probe::has_only_own_fields`].
    fn has_only_own_fields(&self) -> bool {
        true
    }
}

impl<T: ?Sized> NoDeref for Probe<T> {}

/// Evaluates claims where they can be of use, and elsewhere spares the compiler them.
#[cfg(jit_glue)]
#[doc(hidden)]
#[macro_export]
macro_rules! __all_hold {
    ($($claim:expr),*) => {{
        use $crate::private::NoDeref as _;
        true $(&& $claim)*
    }};
}

#[cfg(not(jit_glue))]
#[doc(hidden)]
#[macro_export]
macro_rules! __all_hold {
    ($($claim:tt)*) => {
        false
    };
}
