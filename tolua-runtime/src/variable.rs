//! Statics that scripts can read and assign.

use std::sync::atomic::{self, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError, RwLock};

/// The type of a `pub static` in a `#[lua_module]`: an atomic, or a lock around something that is `Clone`.
#[diagnostic::on_unimplemented(
    message = "a `static` of type `{Self}` cannot be a Lua variable",
    label = "scripts could not assign this",
    note = "use an atomic, a `Mutex` or an `RwLock`; for a fixed value use `const`; or hide it with `#[lua(skip)]`"
)]
pub trait Variable {
    /// What scripts see.
    type Value;

    /// Reads it.
    fn get(&self) -> Self::Value;

    /// Assigns it.
    fn set(&self, value: Self::Value);
}

macro_rules! atomics {
    ($($atomic:ident($value:ty))*) => {$(
        #[diagnostic::do_not_recommend]
        impl Variable for atomic::$atomic {
            type Value = $value;

            fn get(&self) -> $value {
                self.load(Ordering::SeqCst)
            }

            fn set(&self, value: $value) {
                self.store(value, Ordering::SeqCst);
            }
        }
    )*};
}

atomics! {
    AtomicBool(bool) AtomicI8(i8) AtomicI16(i16) AtomicI32(i32) AtomicI64(i64) AtomicIsize(isize)
    AtomicU8(u8) AtomicU16(u16) AtomicU32(u32) AtomicU64(u64) AtomicUsize(usize)
}

macro_rules! locks {
    ($($lock:ident($read:ident, $write:ident))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Clone> Variable for $lock<T> {
            type Value = T;

            fn get(&self) -> T {
                self.$read().unwrap_or_else(PoisonError::into_inner).clone()
            }

            fn set(&self, value: T) {
                let old = std::mem::replace(&mut *self.$write().unwrap_or_else(PoisonError::into_inner), value);
                // Only now that the lock is free, since a destructor may use this variable.
                drop(old);
            }
        }
    )*};
}

locks! { Mutex(lock, lock) RwLock(read, write) }

#[diagnostic::do_not_recommend]
impl<V: Variable> Variable for LazyLock<V> {
    type Value = V::Value;

    fn get(&self) -> V::Value {
        V::get(self)
    }

    fn set(&self, value: V::Value) {
        V::set(self, value);
    }
}
