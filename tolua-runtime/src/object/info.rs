//! What the runtime knows about a class's Rust type.

use std::alloc::Layout;
use std::ptr::{self, NonNull};

use super::cell::{self, Header};
use super::meter::{Measure, MeasureFn};
use super::trace::TraceForm;

/// Keeps the distance from a borrow flag to its value within 16 bits.
const MAX_ALIGN: usize = 1 << 14;

/// How instances of a class live.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ownership {
    /// Lives while Lua or a handle holds it.
    Shared,
    /// Lives while a handle holds it; Lua's references do not count.
    Counted,
    /// Copied, and stored inside its userdata.
    Value,
}

/// One static for each class; its address is the class's identity.
pub struct TypeInfo {
    pub(crate) name: &'static str,
    pub(crate) ownership: Ownership,
    pub(crate) layout: Layout,
    pub(crate) base: Option<&'static TypeInfo>,
    base_offset: usize,
    pub(crate) value_offset: usize,
    pub(super) trace: Option<TraceForm<()>>,
    /// None if a value is small and owns no memory.
    pub(super) measure: Option<MeasureFn>,
    pub(super) drop_value: unsafe fn(NonNull<u8>),
    pub(super) free_cell: unsafe fn(NonNull<Header>),
}

impl TypeInfo {
    /// A value of this size is itself memory to be measured.
    pub(crate) const LARGE: usize = 1024;

    /// Describes `T`, a class with no base.
    ///
    /// # Panics
    /// At compile time, if `T` is aligned beyond the limit.
    #[must_use]
    pub const fn new<T>(name: &'static str, ownership: Ownership, trace: Option<TraceForm<T>>) -> Self {
        assert!(align_of::<T>() <= MAX_ALIGN, "a class can be aligned to at most 16384 bytes");
        Self {
            name,
            ownership,
            layout: Layout::new::<T>(),
            base: None,
            base_offset: 0,
            value_offset: cell::value_offset::<T>(),
            trace: match trace {
                Some(form) => Some(form.erased()),
                None => None,
            },
            measure: if size_of::<T>() >= Self::LARGE { Some(|_, _| ()) } else { None },
            drop_value: cell::drop_value::<T>,
            free_cell: cell::free::<T>,
        }
    }

    /// Adds the base class, whose ownership the class takes.
    ///
    /// # Safety
    /// The described type has an aligned field of the type that `base` describes at `offset`.
    #[must_use]
    pub const unsafe fn with_base(self, base: &'static TypeInfo, offset: usize) -> Self {
        Self { base: Some(base), base_offset: offset, ownership: base.ownership, ..self }
    }

    /// Adds the way to measure a value.
    ///
    /// # Safety
    /// The described type is `T`.
    #[must_use]
    pub const unsafe fn with_measure<T: Measure<P>, P>(self) -> Self {
        // SAFETY: it is only given a borrowed value of the described type.
        let measure: MeasureFn = |value, meter| unsafe { value.cast::<T>().as_ref() }.measure(meter);
        if T::OWNS_HEAP { Self { measure: Some(measure), ..self } } else { self }
    }

    #[inline]
    pub(crate) fn is_measured(&self) -> bool {
        self.measure.is_some()
    }

    /// Whether a value of this class can hold a handle or a callback where tracing sees it.
    pub(crate) fn may_hold(&self) -> bool {
        self.trace.is_some_and(|form| form.may_hold(0))
    }

    /// Where the part of class `ancestor` lies in a value of this class, if it has one.
    #[inline]
    pub(crate) fn offset_of(&self, ancestor: &TypeInfo) -> Option<usize> {
        let (mut class, mut offset) = (self, 0);
        while !ptr::eq(class, ancestor) {
            offset += class.base_offset;
            class = class.base?;
        }
        Some(offset)
    }

    /// This class and its ancestors, most derived first.
    pub(crate) fn lineage(&'static self) -> impl Iterator<Item = &'static TypeInfo> {
        std::iter::successors(Some(self), |class| class.base)
    }
}
