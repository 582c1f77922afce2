//! Rust's borrows of objects, through a handle or a loan.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::class::{LuaClass, LuaType};
use crate::object::{AnyObj, HandleBorrow, Header, Mode, Refusal};
use crate::raw::{Cause, Fault};

/// Why an object could not be borrowed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BorrowError {
    class: &'static str,
    refusal: Refusal,
}

/// Borrows an object's `T`.
#[inline]
pub(crate) fn lock<T: LuaClass + LuaType>(
    object: &AnyObj,
    mode: Mode,
) -> Result<(NonNull<T>, HandleBorrow), BorrowError> {
    let info = object.header().info;
    let offset = info.offset_of(T::INFO).expect("a handle is only made for an object of its class");
    let borrow = HandleBorrow::new(object, mode).map_err(|refusal| BorrowError { class: info.name, refusal })?;
    // SAFETY: the handle keeps the cell, and the offset is that of its `T`.
    Ok((unsafe { Header::value(object.cell()).add(offset) }.cast(), borrow))
}

/// A shared borrow of an object.
pub struct ObjRef<'a, T> {
    pub(crate) value: NonNull<T>,
    pub(crate) _borrow: HandleBorrow,
    pub(crate) lifetime: PhantomData<&'a T>,
}

/// A mutable borrow of an object.
pub struct ObjRefMut<'a, T> {
    pub(crate) value: NonNull<T>,
    pub(crate) _borrow: HandleBorrow,
    pub(crate) lifetime: PhantomData<&'a mut T>,
}

impl<T> Deref for ObjRef<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the borrow excludes writers, and puts off the destructor.
        unsafe { self.value.as_ref() }
    }
}

impl<T> Deref for ObjRefMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the borrow excludes all others, and puts off the destructor.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for ObjRefMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { self.value.as_mut() }
    }
}

impl BorrowError {
    /// True if the object has been destroyed; false if another borrow is in the way.
    #[must_use]
    pub fn is_dead(&self) -> bool {
        self.refusal == Refusal::Dead
    }
}

impl fmt::Display for BorrowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Fault::new(if self.is_dead() { Cause::Dead(self.class) } else { Cause::Busy(self.class) }).fmt(f)
    }
}

impl std::error::Error for BorrowError {}

impl From<BorrowError> for mlua::Error {
    fn from(error: BorrowError) -> Self {
        Self::external(error)
    }
}
