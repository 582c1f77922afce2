//! Fields that are a plain number or boolean. They are most of all accesses, and need none of a call's machinery.
//!
//! Anything out of the ordinary is left to the field's accessor, which then makes every check and reports the fault.

use std::any::TypeId;
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::userdata::{Flags, Instance};
use super::vm;
use crate::descriptor::{Entry, Field};
use crate::object::Mode;

macro_rules! scalars {
    ($($name:ident: $ty:ty, $push:ident, $read:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Scalar {
            $($name),*
        }

        impl Scalar {
            pub(crate) fn of(field: &Field) -> Option<Self> {
                let id = (field.storage.id)();
                [$((TypeId::of::<$ty>(), Self::$name)),*].into_iter().find(|(own, _)| *own == id).map(|(_, scalar)| scalar)
            }

            #[inline(always)]
            unsafe fn push(self, l: *mut lua_State, data: NonNull<u8>) {
                // SAFETY: the data is of this type, and there is room.
                unsafe {
                    match self {
                        $(Self::$name => vm::$push(l, data.cast::<$ty>().read().into())),*
                    }
                }
            }

            #[inline(always)]
            unsafe fn assign(self, l: *mut lua_State, index: c_int, data: NonNull<u8>) -> Option<()> {
                // SAFETY: the data is of this type, and the index is valid.
                unsafe {
                    match self {
                        $(Self::$name => data.cast::<$ty>().write($read(l, index)?)),*
                    }
                }
                Some(())
            }
        }
    };
}

scalars! {
    F64: f64, push_number, vm::number;
    F32: f32, push_number, float;
    Bool: bool, push_bool, boolean;
    I8: i8, push_integer, integer;
    I16: i16, push_integer, integer;
    I32: i32, push_integer, integer;
    U8: u8, push_integer, integer;
    U16: u16, push_integer, integer;
    U32: u32, push_integer, integer;
}

#[inline(always)]
#[expect(clippy::cast_possible_truncation, reason = "a float takes the nearest value")]
unsafe fn float(l: *mut lua_State, index: c_int) -> Option<f32> {
    // SAFETY: the index is valid.
    unsafe { vm::number(l, index) }.map(|number| number as f32)
}

#[inline(always)]
unsafe fn boolean(l: *mut lua_State, index: c_int) -> Option<bool> {
    // SAFETY: the index is valid.
    unsafe { (vm::kind(l, index) == ffi::LUA_TBOOLEAN).then(|| vm::truth(l, index)) }
}

#[inline(always)]
unsafe fn integer<T: TryFrom<i64>>(l: *mut lua_State, index: c_int) -> Option<T> {
    // SAFETY: the index is valid.
    unsafe { vm::integer(l, index) }?.try_into().ok()
}

/// The field that `entry` is an accessor of, if it is scalar and could be borrowed in this mode right now.
#[inline(always)]
fn place(entry: &Entry, this: Instance<'_>, mode: Mode) -> Option<(Scalar, NonNull<u8>)> {
    let ((scalar, offset), flag) = (entry.scalar?, this.head.flag.get());
    let offset = offset + this.info.offset_of(entry.receiver?)? + usize::from(this.head.reach);
    // SAFETY: the userdata keeps its flag, and a flag that allows a borrow has the value after it.
    unsafe {
        let allowed = flag.as_ref().allows(mode) && (mode == Mode::Read || !this.head.has(Flags::CONST));
        allowed.then(|| (scalar, flag.cast::<u8>().add(offset)))
    }
}

/// # Safety
/// `entry` is a getter, and there is room.
#[inline(always)]
pub(super) unsafe fn get(l: *mut lua_State, entry: &Entry, this: Instance<'_>) -> Option<()> {
    // SAFETY: nothing can run between the check and the read.
    place(entry, this, Mode::Read).map(|(scalar, data)| unsafe { scalar.push(l, data) })
}

/// # Safety
/// `entry` is a setter, and `index` is valid.
#[inline(always)]
pub(super) unsafe fn set(l: *mut lua_State, entry: &Entry, this: Instance<'_>, index: c_int) -> Option<()> {
    // SAFETY: nothing can run between the check and the write.
    place(entry, this, Mode::Write).and_then(|(scalar, data)| unsafe { scalar.assign(l, index, data) })
}
