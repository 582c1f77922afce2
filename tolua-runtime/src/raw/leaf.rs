//! Fields that are no scalars, and yet can be read and written with none of the user's code: wide integers, enums and
//! short strings. Anything out of the ordinary is left to the field's accessor.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use mlua::ffi::lua_State;

use super::reach::{self, Reach};
use super::userdata::Instance;
use super::vm;
use crate::descriptor::{Entry, Role};
use crate::object::Mode;

/// The longest string that takes this way.
pub(super) const MAX_TEXT: usize = 255;

pub(super) type TextBuffer = MaybeUninit<[u8; MAX_TEXT]>;

/// How such a field is read and written. Neither can panic or reach Lua.
#[derive(Clone, Copy)]
pub enum Leaf {
    /// It crosses as a whole number.
    Whole {
        /// None if the value has no such number.
        load: unsafe fn(NonNull<u8>) -> Option<i64>,
        /// None, with nothing written, if the number is no value of the type.
        store: unsafe fn(NonNull<u8>, i64) -> Option<()>,
    },
    /// It is a `String`.
    Text,
}

impl Leaf {
    /// Of the field that the entry reads or writes, unless that runs a hook.
    #[inline(always)]
    pub(super) fn of(entry: &Entry) -> Option<Self> {
        entry.field.filter(|field| entry.role == Role::Get || field.options.on_change.is_none())?.storage.leaf
    }

    /// # Safety
    /// May raise. There is room.
    #[inline(never)]
    pub(super) unsafe fn get(self, l: *mut lua_State, getter: &Entry, this: Instance<'_>) -> Option<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Whole { .. } => vm::push_integer(l, load_whole(getter, this)?),
                Self::Text => vm::push_bytes(l, load_text(getter, this, &mut TextBuffer::uninit())?),
            }
        }
        Some(())
    }

    /// # Safety
    /// `index` is valid.
    #[inline(never)]
    pub(super) unsafe fn set(self, l: *mut lua_State, setter: &Entry, this: Instance<'_>, index: c_int) -> Option<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Whole { .. } => store_whole(setter, this, vm::plain_number(l, index)?),
                Self::Text => store_text(setter, this, vm::string(l, index)?),
            }
        }
    }
}

/// That field of this object, if it is within plain reach. It may be accessed until anything else runs.
#[inline(always)]
fn place(entry: &Entry, this: Instance<'_>, mode: Mode) -> Option<(Leaf, NonNull<u8>)> {
    let leaf = Leaf::of(entry).filter(|_| entry.role == Role::of_accessor(mode))?;
    // SAFETY: the field lies within its class's part.
    Some((leaf, unsafe { reach::part(this, entry.receiver?, mode, Reach::Views)?.add(entry.field?.offset) }))
}

/// The field's number, if every VM holds that exactly.
#[inline]
pub(super) fn load_whole(getter: &Entry, this: Instance<'_>) -> Option<i64> {
    let (Leaf::Whole { load, .. }, data) = place(getter, this, Mode::Read)? else { return None };
    // SAFETY: the place has just been found.
    unsafe { load(data) }.filter(|whole| whole.unsigned_abs() < 1 << f64::MANTISSA_DIGITS)
}

#[inline]
#[expect(clippy::cast_precision_loss, clippy::float_cmp, reason = "the round trip shows that it is whole")]
pub(super) fn store_whole(setter: &Entry, this: Instance<'_>, number: f64) -> Option<()> {
    let (Leaf::Whole { store, .. }, data) = place(setter, this, Mode::Write)? else { return None };
    // SAFETY: the place has just been found.
    unsafe { store(data, vm::truncate_unrounded(number).filter(|&whole| whole as f64 == number)?) }
}

/// Copies the string out, since Lua may run a finalizer that changes it before making its own.
#[inline]
pub(super) fn load_text<'a>(getter: &Entry, this: Instance<'_>, buffer: &'a mut TextBuffer) -> Option<&'a [u8]> {
    let (Leaf::Text, data) = place(getter, this, Mode::Read)? else { return None };
    // SAFETY: the place has just been found, and the bytes are copied only if they fit.
    unsafe {
        let (text, copy) = (data.cast::<String>().as_ref(), buffer.as_mut_ptr().cast::<u8>());
        (text.len() <= MAX_TEXT).then(|| {
            copy.copy_from_nonoverlapping(text.as_ptr(), text.len());
            std::slice::from_raw_parts(copy, text.len())
        })
    }
}

/// Uses the string's memory again, unless that would keep a large block for a short text.
#[inline]
pub(super) fn store_text(setter: &Entry, this: Instance<'_>, bytes: &[u8]) -> Option<()> {
    let (Leaf::Text, data) = place(setter, this, Mode::Write)? else { return None };
    // SAFETY: the place has just been found.
    let text = unsafe { data.cast::<String>().as_mut() };
    let fits = bytes.len().max(text.capacity()) <= MAX_TEXT;
    fits.then(|| crate::convert::as_str(bytes))?.map(|new| new.clone_into(text))
}
