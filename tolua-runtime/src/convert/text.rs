//! Strings, byte strings, paths and characters.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};

use super::argument::{Argument, Owned};
use super::{Of, Push, Read, Stored};
use crate::descriptor::Type;
use crate::object::{Measure, Meter, Whole};
use crate::raw::{Arguments, Fault, Leaf, Outcome, Plain, Slot, Stack};

/// A string counts as one value for each this many bytes, so that one long string cannot be copied without end.
const BYTES_PER_VALUE: usize = 256;

/// An unsized string type.
trait Text {
    fn from_bytes(bytes: &[u8]) -> Option<&Self>;
    fn to_bytes(&self) -> Option<&[u8]>;
}

#[inline]
pub(crate) fn as_str(bytes: &[u8]) -> Option<&str> {
    // SAFETY: ASCII is UTF-8. For a short name this test is several times faster than the full one.
    if bytes.is_ascii() { Some(unsafe { str::from_utf8_unchecked(bytes) }) } else { bytes.to_str().ok() }
}

impl Text for str {
    #[inline]
    fn from_bytes(bytes: &[u8]) -> Option<&Self> {
        as_str(bytes)
    }

    #[inline]
    fn to_bytes(&self) -> Option<&[u8]> {
        Some(self.as_bytes())
    }
}

impl Text for BStr {
    fn from_bytes(bytes: &[u8]) -> Option<&Self> {
        Some(bytes.as_bstr())
    }

    fn to_bytes(&self) -> Option<&[u8]> {
        Some(self)
    }
}

impl Text for OsStr {
    fn from_bytes(bytes: &[u8]) -> Option<&Self> {
        bytes.to_os_str().ok()
    }

    fn to_bytes(&self) -> Option<&[u8]> {
        <[u8]>::from_os_str(self)
    }
}

impl Text for Path {
    fn from_bytes(bytes: &[u8]) -> Option<&Self> {
        bytes.to_path().ok()
    }

    fn to_bytes(&self) -> Option<&[u8]> {
        <[u8]>::from_path(self)
    }
}

#[inline]
fn borrow<T: Text + ?Sized>(slot: Slot<'_>) -> Outcome<&T> {
    T::from_bytes(slot.text()?).ok_or_else(|| slot.invalid("it is not valid UTF-8"))
}

/// Counts a string that is about to be copied against the call's limit.
#[inline]
pub(super) fn spend(slot: Slot<'_>, bytes: usize) -> Outcome<()> {
    if bytes < BYTES_PER_VALUE { Ok(()) } else { slot.stack.spend(bytes / BYTES_PER_VALUE) }
}

macro_rules! texts {
    ($($text:ty => $($owner:ty $(: $leaf:expr)?),*;)*) => {$(
        impl Argument<()> for &$text {
            const TYPE: Type = Type::String;
            type Held<'c> = Owned<&'c $text>;

            #[inline]
            fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Self::Held<'c>> {
                arguments.required(&"string", borrow).map(Owned::new)
            }

            #[inline(always)]
            fn take(argument: Plain<'_>) -> Option<Self::Held<'_>> {
                <$text as Text>::from_bytes(argument.string()?).map(Owned::new)
            }
        }

        impl Push<()> for $text {
            const TYPE: Type = Type::String;

            #[inline]
            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.push_bytes(self.to_bytes().ok_or_else(|| Fault::failed("the name is not valid Unicode"))?)
            }
        }

        $(
            impl Read<()> for $owner {
                const TYPE: Type = Type::String;

                #[inline]
                fn read(slot: Slot<'_>) -> Outcome<Self> {
                    let text = borrow::<$text>(slot)?;
                    spend(slot, size_of_val(text)).map(|()| text.into())
                }

                /// A long one is left to be counted.
                #[inline]
                fn take(argument: Plain<'_>) -> Option<Self> {
                    let bytes = argument.string().filter(|bytes| bytes.len() < BYTES_PER_VALUE)?;
                    <$text as Text>::from_bytes(bytes).map(Self::from)
                }
            }

            impl Push<()> for $owner {
                const TYPE: Type = Type::String;

                #[inline]
                fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                    AsRef::<$text>::as_ref(self).push_ref(stack)
                }
            }

            impl Stored<()> for $owner {
                $(const LEAF: Option<Leaf> = Some($leaf);)?

                fn measure_stored(&self, meter: &mut Meter<'_>) {
                    Measure::<Whole>::measure(self, meter);
                }
            }
        )*
    )*};
}

texts! {
    str => String: Leaf::Text, Box<str>, Rc<str>, Arc<str>;
    BStr => BString;
    OsStr => OsString;
    Path => PathBuf;
}

impl<B: ToOwned<Owned: Read<M>> + ?Sized, M> Read<Of<M>> for Cow<'_, B> {
    const TYPE: Type = <B::Owned as Read<M>>::TYPE;

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        B::Owned::read(slot).map(Cow::Owned)
    }
}

impl<B: ToOwned + Push<M> + ?Sized, M> Push<Of<M>> for Cow<'_, B> {
    const TYPE: Type = B::TYPE;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        B::push_ref(self, stack)
    }
}

impl Stored<Of<()>> for Cow<'static, str> {}

impl Read<()> for char {
    const TYPE: Type = Type::String;

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        borrow::<str>(slot)?.parse().map_err(|_| slot.invalid("it must be exactly one character"))
    }
}

impl Push<()> for char {
    const TYPE: Type = Type::String;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.push_bytes(self.encode_utf8(&mut [0; 4]).as_bytes())
    }
}

impl Stored<()> for char {}
