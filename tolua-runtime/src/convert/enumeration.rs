//! C-like enums and flag sets: numbers that are checked.

use std::marker::PhantomData;

use bitflags::Flags;

use super::{Push, Read, Stored};
use crate::class::LuaType;
use crate::descriptor::Type;
use crate::raw::{Leaf, Outcome, Plain, Slot, Stack};

/// The marker of an enum that is declared by `D`.
pub struct AsEnum<D>(PhantomData<D>);

/// What the derive implements for a C-like enum or a flag set.
///
/// # Safety
/// Unless it is a flag set, its conversions neither reach Lua nor panic: compiled Lua code calls them.
pub unsafe trait Enumeration<D: LuaType>: Sized + 'static {
    /// Whether it is a flag set, whose conversions may be the user's own code.
    const IS_FLAGS: bool;

    /// The variant with that number.
    fn from_value(value: i128) -> Option<Self>;
    /// Its number. Must not panic.
    fn to_value(&self) -> i128;
}

impl<T: Enumeration<D>, D: LuaType> Read<AsEnum<D>> for T {
    const TYPE: Type = Type::Enum(D::definition);

    #[inline]
    fn read(slot: Slot<'_>) -> Outcome<Self> {
        let name = || D::definition().declared.type_name;
        let number = slot
            .number()
            .ok_or_else(|| slot.mismatch("number").because(format_args!("it must be a value of {}", name())))?;
        let value = i128::read(slot).ok().filter(|_| number.fract() == 0.0).and_then(T::from_value);
        value.ok_or_else(|| slot.mismatch(name()).because(format_args!("{number} is not a value of {}", name())))
    }

    #[inline(always)]
    #[expect(clippy::cast_precision_loss, clippy::float_cmp, reason = "the round trip shows that it is whole")]
    fn take(argument: Plain<'_>) -> Option<Self> {
        let value: i64 = argument.integer()?;
        if value as f64 == argument.number()? { T::from_value(value.into()) } else { None }
    }
}

impl<T: Enumeration<D>, D: LuaType> Push<AsEnum<D>> for T {
    const TYPE: Type = Type::Enum(D::definition);

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        self.to_value().push(stack)
    }
}

impl<T: Enumeration<D>, D: LuaType> Stored<AsEnum<D>> for T {
    const LEAF: Option<Leaf> = if T::IS_FLAGS || std::mem::needs_drop::<T>() {
        None
    } else {
        Some(Leaf::Whole {
            // SAFETY: a leaf is only used on a value of its type that is free to borrow.
            load: |data| unsafe { data.cast::<T>().as_ref() }.to_value().try_into().ok(),
            // SAFETY: as above, and the old value has nothing to drop.
            store: |data, whole| T::from_value(whole.into()).map(|new| unsafe { data.cast().write(new) }),
        })
    };
}

/// What a `flags` struct must be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a flag set",
    label = "`flags` is for a struct inside `bitflags!`, with up to 64 bits"
)]
pub trait FlagSet: Sized {
    /// Its operations.
    const FORM: FlagsForm<Self>;
}

/// The operations of a flag set.
pub struct FlagsForm<F> {
    /// The named flags, each with a prefix in front.
    pub values: fn(&str) -> Vec<(String, i128)>,
    /// The set with those bits, if it declares them all.
    pub from_value: fn(i128) -> Option<F>,
    /// A set's bits.
    pub to_value: fn(&F) -> i128,
}

#[diagnostic::do_not_recommend]
impl<F: Flags<Bits: Into<i128> + TryFrom<i128>>> FlagSet for F {
    const FORM: FlagsForm<F> = FlagsForm {
        values: |prefix| {
            let named = F::FLAGS.iter().filter(|flag| flag.is_named());
            named.map(|flag| (format!("{prefix}{}", flag.name()), flag.value().bits().into())).collect()
        },
        from_value: |value| F::from_bits(value.try_into().ok()?),
        to_value: |flags| flags.bits().into(),
    };
}

/// A flag set's operations.
#[must_use]
pub const fn flags_form<F: FlagSet>() -> FlagsForm<F> {
    F::FORM
}
