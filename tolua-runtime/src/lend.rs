//! Lending a `&mut T` to scripts for the length of a call.

use std::marker::PhantomData;
use std::ptr;

use crate::borrowed::{BorrowError, lock};
use crate::class::{LuaClass, LuaType};
use crate::object::{AnyObj, Header, Mark, Mode};

/// A value that is on loan from [`lend`]. Scripts see it as an object of its class. Once the loan has ended it is
/// dead, to a script that kept it and to a clone alike.
pub struct Lent<T> {
    pub(crate) object: AnyObj,
    class: PhantomData<*mut T>,
}

/// Lends `value` while `work` runs. Whatever scripts change in it is there afterwards.
///
/// ```
/// use tolua_runtime::{lend, prelude::*};
///
/// #[derive(LuaClass)]
/// struct Event { pub handled: bool }
///
/// let lua = Lua::new();
/// Bindings::new().class::<Event>().install(&lua)?;
/// let listener: Callback<Lent<Event>> = lua.load("function(event) event.handled = true kept = event end").eval()?;
///
/// let mut event = Event { handled: false };
/// lend(&mut event, |event| listener.call(event))?;
/// assert!(event.handled);
/// assert!(lua.load("return kept.handled").exec().is_err());
/// # Ok::<(), mlua::Error>(())
/// ```
pub fn lend<T: LuaClass + LuaType, R>(value: &mut T, work: impl FnOnce(Lent<T>) -> R) -> R {
    struct Loan<'a, T>(&'a mut T, AnyObj);
    impl<T> Drop for Loan<'_, T> {
        fn drop(&mut self) {
            self.1.end_loan();
            while self.1.locked(|header| header.flag.is_borrowed()) {
                // Only another thread, or something that switches stacks, can have left a borrow running.
                if cfg!(feature = "send") { std::thread::yield_now() } else { std::process::abort() }
            }
            // SAFETY: the cell is dead and never drops a lent value, so this is again the only copy.
            unsafe { ptr::write(self.0, Header::value(self.1.cell()).cast::<T>().read()) };
        }
    }
    // SAFETY: the info is `T`'s. The original is out of reach until `Loan` has overwritten it, even on a panic.
    let object = unsafe { AnyObj::new(ptr::read(value), T::INFO) };
    object.header().mark(Mark::Lent, true);
    let loan = Loan(value, object);
    work(Lent::of(loan.1.clone()))
}

impl<T: LuaClass + LuaType> Lent<T> {
    pub(crate) fn of(object: AnyObj) -> Self {
        Self { object, class: PhantomData }
    }

    /// Reads the value. The borrow is a closure's, so that it cannot outlast the loan.
    ///
    /// # Errors
    /// If the loan has ended, or the value is being written to.
    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> Result<R, BorrowError> {
        let (value, _borrow) = lock::<T>(&self.object, Mode::Read)?;
        // SAFETY: the borrow excludes writers.
        Ok(read(unsafe { value.as_ref() }))
    }

    /// Changes the value.
    ///
    /// # Errors
    /// If the loan has ended, or the value is borrowed.
    pub fn with_mut<R>(&self, write: impl FnOnce(&mut T) -> R) -> Result<R, BorrowError> {
        let (mut value, _borrow) = lock::<T>(&self.object, Mode::Write)?;
        // SAFETY: the borrow excludes all others.
        Ok(write(unsafe { value.as_mut() }))
    }
}

impl<T> Clone for Lent<T> {
    fn clone(&self) -> Self {
        Self { object: self.object.clone(), class: PhantomData }
    }
}
