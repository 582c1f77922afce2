//! The `self` of an `async fn`, which stays borrowed while the function waits.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use crate::borrowed::lock;
use crate::class::ObjectClass;
use crate::object::{AnyObj, HandleBorrow, Mode};
use crate::raw::{Call, Outcome};

/// A borrow that owns a handle, and so can go into a future.
pub struct AwaitedSelf<T, const WRITES: bool> {
    value: NonNull<T>,
    _borrow: HandleBorrow,
    _object: AnyObj,
}

// SAFETY: it stands for a reference to the `T`, and the borrow ends under the lock of the object's state.
#[cfg(feature = "send")]
unsafe impl<T: Send + Sync, const WRITES: bool> Send for AwaitedSelf<T, WRITES> {}

impl Call<'_> {
    /// Borrows `self` for a future.
    ///
    /// # Errors
    /// If it is dead, borrowed, const where it would be written, or only a part of another object.
    pub fn this_awaited<T: ObjectClass, const WRITES: bool>(&self) -> Outcome<AwaitedSelf<T, WRITES>> {
        let mode = if WRITES { Mode::Write } else { Mode::Read };
        let object = self.this_handle(mode)?;
        let (value, borrow) = lock(&object, mode).map_err(mlua::Error::from)?;
        Ok(AwaitedSelf { value, _borrow: borrow, _object: object })
    }
}

impl<T, const WRITES: bool> Deref for AwaitedSelf<T, WRITES> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the borrow excludes other writers, and puts off the destructor.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for AwaitedSelf<T, true> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the borrow excludes all others, and puts off the destructor.
        unsafe { self.value.as_mut() }
    }
}
