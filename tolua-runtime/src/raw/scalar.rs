//! Plain numbers and booleans. Fields of these are most of all accesses, and need none of a call's machinery.
//!
//! Anything out of the ordinary is left to the field's accessor, which then makes every check and reports the fault.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::call::Arguments;
use super::fault::Outcome;
use super::reach::{self, Reach};
use super::userdata::Instance;
use super::vm;
use crate::convert::Read;
use crate::descriptor::{Container, Entry, Role};
use crate::object::{Mode, TypeInfo};

/// A type whose every value a Lua number holds exactly. A boolean is 0 or 1, and no result is 0.
///
/// # Safety
/// No method reaches Lua in any other way than it says, and `push` counts truly.
pub unsafe trait Number: Sized {
    /// Which it is; none for no result.
    const SCALAR: Option<Scalar>;

    /// The value as a number.
    fn to_number(self) -> f64;
    /// The value that a number converts to, by the rules for an argument.
    fn from_number(number: f64) -> Option<Self>;

    /// The same for a value of exactly the right Lua type.
    ///
    /// # Safety
    /// The index is valid.
    unsafe fn read(l: *mut lua_State, index: c_int) -> Option<Self>;

    /// Pushes it, and says how many values that was.
    ///
    /// # Safety
    /// There is room.
    unsafe fn push(self, l: *mut lua_State) -> c_int;
}

// SAFETY: it pushes nothing.
unsafe impl Number for () {
    const SCALAR: Option<Scalar> = None;

    #[inline]
    fn to_number(self) -> f64 {
        0.0
    }

    fn from_number(_: f64) -> Option<()> {
        None
    }

    unsafe fn read(_: *mut lua_State, _: c_int) -> Option<()> {
        None
    }

    #[inline]
    unsafe fn push(self, _: *mut lua_State) -> c_int {
        0
    }
}

macro_rules! scalars {
    ($($name:ident: $ty:ty, $push:ident, $read:ident, $from:expr;)*) => {
        /// The type of a [`Number`].
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Scalar {
            $(#[doc = stringify!($ty)] $name),*
        }

        $(// SAFETY: it pushes one value, and runs no code of the user's.
        unsafe impl Number for $ty {
            const SCALAR: Option<Scalar> = Some(Scalar::$name);

            #[inline]
            fn to_number(self) -> f64 {
                self.into()
            }

            #[inline]
            fn from_number(number: f64) -> Option<Self> {
                $from(number)
            }

            #[inline(always)]
            unsafe fn read(l: *mut lua_State, index: c_int) -> Option<Self> {
                // SAFETY: the caller's promise.
                unsafe { $read(l, index) }
            }

            #[inline(always)]
            unsafe fn push(self, l: *mut lua_State) -> c_int {
                // SAFETY: the caller's promise.
                unsafe { vm::$push(l, self.into()) };
                1
            }
        })*

        impl Scalar {
            /// Converts the next argument as a parameter of this type would.
            pub(crate) fn read(self, arguments: &mut Arguments<'_>) -> Outcome<f64> {
                match self {
                    $(Self::$name => arguments.required(&<$ty as Read<()>>::TYPE, <$ty as Read<()>>::read).map(Number::to_number)),*
                }
            }

            #[inline(always)]
            pub(crate) unsafe fn push(self, l: *mut lua_State, data: NonNull<u8>) {
                // SAFETY: the data is of this type, and there is room.
                unsafe {
                    match self {
                        $(Self::$name => vm::$push(l, data.cast::<$ty>().read().into())),*
                    }
                }
            }

            /// Pushes what [`Number::to_number`] has made of a value of this type.
            pub(crate) unsafe fn push_number(self, l: *mut lua_State, number: f64) {
                // SAFETY: there is room.
                unsafe {
                    match self {
                        $(Self::$name => vm::$push(l, <$ty>::from_number(number).unwrap_or_default().into())),*
                    }
                }
            }

            #[inline(always)]
            pub(crate) unsafe fn assign(self, l: *mut lua_State, index: c_int, data: NonNull<u8>) -> Option<()> {
                // SAFETY: the data is of this type, and the index is valid.
                unsafe {
                    match self {
                        $(Self::$name => data.cast::<$ty>().write($read(l, index)?)),*
                    }
                }
                Some(())
            }

            #[inline(always)]
            pub(crate) unsafe fn load(self, data: NonNull<u8>) -> f64 {
                // SAFETY: the data is of this type.
                unsafe {
                    match self {
                        $(Self::$name => data.cast::<$ty>().read().to_number()),*
                    }
                }
            }

            #[cfg(jit_glue)]
            #[inline(always)]
            pub(crate) unsafe fn store(self, data: NonNull<u8>, number: f64) -> Option<()> {
                // SAFETY: the data is of this type.
                unsafe {
                    match self {
                        $(Self::$name => data.cast::<$ty>().write(Number::from_number(number)?)),*
                    }
                }
                Some(())
            }
        }
    };
}

scalars! {
    F64: f64, push_number, float, Some;
    F32: f32, push_number, float, nearest;
    Bool: bool, push_bool, boolean, |number| Some(number != 0.0);
    I8: i8, push_integer, integer, truncated;
    I16: i16, push_integer, integer, truncated;
    I32: i32, push_integer, integer, truncated;
    U8: u8, push_integer, integer, truncated;
    U16: u16, push_integer, integer, truncated;
    U32: u32, push_integer, integer, truncated;
}

#[inline(always)]
#[expect(clippy::cast_possible_truncation, clippy::unnecessary_wraps, reason = "a float takes the nearest value")]
fn nearest(number: f64) -> Option<f32> {
    Some(number as f32)
}

#[inline(always)]
fn truncated<T: TryFrom<i64>>(number: f64) -> Option<T> {
    vm::truncate_unrounded(number)?.try_into().ok()
}

#[inline(always)]
unsafe fn float<T: Number>(l: *mut lua_State, index: c_int) -> Option<T> {
    // SAFETY: the index is valid.
    T::from_number(unsafe { vm::plain_number(l, index) }?)
}

#[inline(always)]
unsafe fn boolean(l: *mut lua_State, index: c_int) -> Option<bool> {
    // SAFETY: the index is valid.
    unsafe { (vm::kind(l, index) == ffi::LUA_TBOOLEAN).then(|| vm::truth(l, index)) }
}

#[inline(always)]
pub(crate) unsafe fn integer<T: TryFrom<i64>>(l: *mut lua_State, index: c_int) -> Option<T> {
    // SAFETY: the index is valid.
    unsafe {
        let integer = if vm::HAS_INTEGERS { vm::plain_integer(l, index) } else { None };
        integer.map_or_else(|| truncated(vm::plain_number(l, index)?), |integer| integer.try_into().ok())
    }
}

/// A scalar that may be accessed until anything else runs.
pub(crate) type Place = (Scalar, NonNull<u8>);

/// The element of a sequence's view that scripts know by `index`, if it is scalar and within plain reach.
#[inline(always)]
pub(crate) fn element(this: Instance<'_>, index: i64, mode: Mode) -> Option<Place> {
    let view = this.view()?;
    let Container::Sequence(sequence) = view.container()? else { return None };
    let (scalar, position) = (sequence.element.scalar?, index.checked_sub(view.first_index(sequence))?);
    let (data, _) = reach::whole(this, mode, Reach::Views)?;
    // SAFETY: the data is the sequence, and nothing has borrowed it against this mode.
    Some((scalar, unsafe { (sequence.at)(data, position.try_into().ok()?, mode) }?))
}

/// The field that `entry` reads or writes, if it is scalar, and where it lies in a value of this class.
#[inline(always)]
pub(crate) fn field(entry: &Entry, class: &TypeInfo, mode: Mode) -> Option<(Scalar, usize)> {
    let (scalar, offset) = entry.scalar.filter(|_| entry.role == Role::of_accessor(mode))?;
    Some((scalar, class.offset_of(entry.receiver?)? + offset as usize))
}

/// That field of this object, if it is within plain reach.
#[inline(always)]
pub(crate) fn place(entry: &Entry, this: Instance<'_>, mode: Mode, reach: Reach) -> Option<Place> {
    let (scalar, offset) = field(entry, this.info, mode)?;
    // SAFETY: the field lies within the value.
    reach::whole(this, mode, reach).map(|(value, _)| (scalar, unsafe { value.add(offset) }))
}

/// # Safety
/// There is room.
#[inline(always)]
pub(crate) unsafe fn get(l: *mut lua_State, entry: &Entry, this: Instance<'_>, reach: Reach) -> Option<()> {
    let (scalar, data) = place(entry, this, Mode::Read, reach)?;
    // SAFETY: nothing can run between the check and the read.
    unsafe { scalar.push(l, data) };
    Some(())
}

/// # Safety
/// `index` is valid.
#[inline(always)]
pub(crate) unsafe fn set(
    l: *mut lua_State,
    entry: &Entry,
    this: Instance<'_>,
    index: c_int,
    reach: Reach,
) -> Option<()> {
    let (scalar, data) = place(entry, this, Mode::Write, reach)?;
    // SAFETY: nothing can run between the check and the write.
    unsafe { scalar.assign(l, index, data) }
}
