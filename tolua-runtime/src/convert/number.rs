//! Booleans, integers and floats.

use std::fmt::Display;

use super::{CopySlice, Push, Read, Stored};
use crate::descriptor::Type;
use crate::raw::{BoxedNumber, EXACT_BELOW, Leaf, Number, Outcome, Plain, Scalar, Slot, Stack, inexact};

impl Read<()> for bool {
    const TYPE: Type = Type::Boolean;

    #[inline]
    fn read(slot: Slot<'_>) -> Outcome<Self> {
        slot.boolean().ok_or_else(|| slot.mismatch("boolean"))
    }

    #[inline(always)]
    fn take(argument: Plain<'_>) -> Option<Self> {
        argument.number()
    }
}

impl Push<()> for bool {
    const TYPE: Type = Type::Boolean;

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.push_bool(*self);
        Ok(())
    }
}

macro_rules! scalars {
    ($($scalar:ty)*) => {$(
        impl Stored<()> for $scalar {
            const SCALAR: Option<Scalar> = <Self as Number>::SCALAR;
        }
    )*};
}

scalars!(bool f32 f64 i8 i16 i32 u8 u16 u32);

macro_rules! wide_integers {
    ($($integer:ty)*) => {$(
        #[allow(clippy::unnecessary_fallible_conversions, clippy::useless_conversion, reason = "not for every width")]
        impl Stored<()> for $integer {
            const LEAF: Option<Leaf> = Some(Leaf::Whole {
                // SAFETY: a leaf is only used on a value of its type that is free to borrow.
                load: |data| unsafe { data.cast::<Self>().read() }.try_into().ok(),
                // SAFETY: as above.
                store: |data, whole| Self::try_from(whole).ok().map(|new| unsafe { data.cast().write(new) }),
            });
        }
    )*};
}

wide_integers!(i64 i128 isize u64 u128 usize);

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl Read<()> for $float {
            const TYPE: Type = Type::Number;

            #[inline]
            #[allow(clippy::cast_possible_truncation, reason = "a float parameter takes the nearest value")]
            fn read(slot: Slot<'_>) -> Outcome<Self> {
                slot.number().map(|number| number as Self).ok_or_else(|| slot.mismatch("number"))
            }

            #[inline(always)]
            fn take(argument: Plain<'_>) -> Option<Self> {
                argument.number()
            }
        }

        impl Push<()> for $float {
            const TYPE: Type = Type::Number;

            #[inline]
            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.push_number(f64::from(*self));
                Ok(())
            }
        }
    )*};
}

floats!(f32 f64);

/// Whether no float on the way from a string can have rounded it.
#[inline]
#[expect(clippy::cast_possible_truncation, reason = "the bound is 2^53")]
fn is_small(integer: i64) -> bool {
    (1 - EXACT_BELOW as i64..EXACT_BELOW as i64).contains(&integer)
}

/// The whole part of a decimal or hexadecimal numeral with no exponent, as a sign and a magnitude.
fn whole_part(numeral: &[u8]) -> Option<(bool, u128)> {
    let numeral = str::from_utf8(numeral).ok()?.trim();
    let unsigned = numeral.trim_start_matches(['-', '+']);
    let hexadecimal = unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X"));
    let (digits, radix) = hexadecimal.map_or((unsigned, 10), |digits| (digits, 16));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let magnitude = u128::from_str_radix(whole, radix).ok()?;
    fraction.chars().all(|digit| digit.is_digit(radix)).then_some((numeral.starts_with('-'), magnitude))
}

/// Any integer that a slot can name. `u128` and `i128` have no common type, hence the sign.
#[cold]
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the range is checked first")]
fn read_wide<T: TryFrom<i128> + TryFrom<u128>>(slot: Slot<'_>, name: &str) -> Outcome<T> {
    let (number, integer) = match slot.boxed_number() {
        Some(BoxedNumber::Integer(integer)) => (0.0, Some(integer)),
        Some(BoxedNumber::Float(float)) => (float, None),
        None => (slot.number().ok_or_else(|| slot.mismatch("number"))?, slot.quick_integer().map(i128::from)),
    };
    let out_of_range = |shown: &dyn Display| slot.invalid(format_args!("{shown} is out of range for {name}"));
    // A long numeric string must not be rounded on its way through a float.
    let (negative, magnitude) = (slot.string().and_then(whole_part))
        .or_else(|| integer.map(|integer| (integer < 0, integer.unsigned_abs())))
        .or_else(|| (number.abs() < 2_f64.powi(128)).then(|| (number < 0.0, number.abs() as u128)))
        .ok_or_else(|| out_of_range(&format_args!("{number:e}")))?;
    let exact = if negative {
        0_i128.checked_sub_unsigned(magnitude).and_then(|signed| T::try_from(signed).ok())
    } else {
        T::try_from(magnitude).ok()
    };
    exact.ok_or_else(|| out_of_range(&format_args!("{}{magnitude}", if negative { "-" } else { "" })))
}

/// An integer beyond 64 signed bits, if a float holds it exactly.
#[cold]
#[expect(clippy::cast_precision_loss, reason = "53 significant bits or fewer lose nothing")]
fn push_wide(stack: &Stack<'_>, negative: bool, magnitude: u128) -> Outcome<()> {
    if magnitude.leading_zeros() + magnitude.trailing_zeros() < u128::BITS - f64::MANTISSA_DIGITS {
        return Err(inexact(format_args!("{}{magnitude}", if negative { "-" } else { "" })));
    }
    stack.push_number(if negative { -(magnitude as f64) } else { magnitude as f64 });
    Ok(())
}

macro_rules! integers {
    ($($integer:ty $({ read: [$($read:item)*] push: [$($push:item)*] })?),*) => {$(
        impl Read<()> for $integer {
            const TYPE: Type = Type::Integer;

            #[inline]
            fn read(slot: Slot<'_>) -> Outcome<Self> {
                let small = slot.quick_integer().filter(|&integer| is_small(integer));
                let quick = small.and_then(|integer| Self::try_from(integer).ok());
                quick.map_or_else(|| read_wide(slot, stringify!($integer)), Ok)
            }

            #[inline(always)]
            fn take(argument: Plain<'_>) -> Option<Self> {
                argument.integer()
            }

            $($($read)*)?
        }

        impl Push<()> for $integer {
            const TYPE: Type = Type::Integer;

            #[inline]
            #[allow(clippy::unnecessary_fallible_conversions, reason = "it is fallible for some widths")]
            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                match (i64::try_from(*self), i128::try_from(*self), u128::try_from(*self)) {
                    (Ok(narrow), ..) => stack.push_integer(narrow),
                    (_, _, Ok(positive)) => push_wide(stack, false, positive),
                    (_, negative, _) => push_wide(stack, true, negative.unwrap_or(i128::MIN).unsigned_abs()),
                }
            }

            $($($push)*)?
        }
    )*};
}

integers! {
    i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize,
    u8 {
        read: [
        const IS_BYTE: bool = true;
        fn from_bytes(bytes: &[u8]) -> Option<(&[u8], CopySlice<u8>)> {
            Some((bytes, <[u8]>::to_vec))
        }
        ]
        push: [
        const IS_BYTE: bool = true;
        fn as_bytes(slice: &[u8]) -> Option<&[u8]> {
            Some(slice)
        }
        ]
    }
}
