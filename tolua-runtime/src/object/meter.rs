//! Measuring the memory that a value owns outside itself.
//!
//! The figure only paces the collector, so it may be rough, and it takes a bounded time: a large collection is judged
//! by a sample of its elements.

use std::marker::PhantomData;
use std::ptr::NonNull;

use super::borrow::Mode;
use super::cell::Header;
use super::counted::AnyObj;
use super::info::TypeInfo;

/// One measurement looks at no more elements than this, and no deeper.
const MAX_VISITS: usize = 8192;
const MAX_DEPTH: u8 = 64;
/// A collection with more elements leaves half of the visits to whatever comes after it.
const FEW: usize = 16;

/// Measures a borrowed value of the type that it was made for.
pub(crate) type MeasureFn = unsafe fn(NonNull<u8>, &mut Meter<'_>);

/// A type that can be measured by the plan `P`, which says how far its parts can be looked into.
pub trait Measure<P> {
    /// Whether a value could own any memory.
    const OWNS_HEAP: bool = false;

    /// Counts that memory.
    fn measure(&self, _meter: &mut Meter<'_>) {}
}

/// The plan for a type that can be looked into all the way.
pub struct Whole;
/// The plan for any type, which finds nothing.
pub struct Opaque;
/// The same, for `T` alone.
pub struct Exactly<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Measure<Opaque> for T {}
impl<T: ?Sized> Measure<Exactly<T>> for T {}

/// Adds up what one object owns.
pub struct Meter<'a> {
    holder: &'a Header,
    bytes: usize,
    visits_left: usize,
    depth: u8,
}

/// What a meter had when it entered a collection.
struct Entered {
    bytes: usize,
    reserved: usize,
}

impl<'a> Meter<'a> {
    #[inline]
    pub(crate) fn new(holder: &'a Header) -> Self {
        Self { holder, bytes: 0, visits_left: MAX_VISITS, depth: 0 }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// How many elements it has looked at.
    #[inline]
    pub(crate) fn visits(&self) -> usize {
        MAX_VISITS - self.visits_left
    }

    #[inline]
    pub(crate) fn add(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
    }

    /// Measures a struct's field.
    #[inline]
    pub fn field<T: Measure<P> + ?Sized, P>(&mut self, value: &T, _plan: P) {
        value.measure(self);
    }

    /// Adds a type's own figure.
    #[inline]
    pub fn external<T>(&mut self, value: &T, external_size: impl FnOnce(&T) -> usize) {
        self.add(external_size(value));
    }

    /// # Safety
    /// The value is of this class, and is borrowed.
    #[inline]
    pub(crate) unsafe fn class(&mut self, value: NonNull<u8>, class: &TypeInfo) {
        if let Some(measure) = class.measure {
            // SAFETY: the function is the class's own.
            unsafe { measure(value, self) };
        }
    }

    /// Measures an object that only the holder has. One that scripts have seen is measured on its own.
    pub(crate) fn object(&mut self, object: &AnyObj) {
        let (target, cell) = (object.header(), object.cell());
        if target.home.is_beside(&self.holder.home, || false) && target.link().is_none() && target.handles() == 1 {
            self.add(target.info.layout.size());
            self.sample(std::iter::once(()), true, |(), meter| {
                // SAFETY: the handle keeps the cell, whose lock is the holder's. The value is then borrowed.
                unsafe {
                    if let Ok(_borrow) = Header::borrow(cell, Mode::Read) {
                        meter.class(Header::value(cell), target.info);
                    }
                }
            });
        }
    }

    /// Measures as many items as there are visits for, and takes the rest to be like them. If it `can_skip` items in
    /// constant time, the sample is spread evenly.
    #[inline]
    pub(crate) fn sample<I: ExactSizeIterator>(
        &mut self,
        items: I,
        can_skip: bool,
        visit: impl Fn(I::Item, &mut Self),
    ) {
        if items.len() > 0 {
            self.walk(items, can_skip, visit);
        }
    }

    /// Apart, so that measuring a struct whose collections are empty needs no stack frame.
    #[inline(never)]
    fn walk<I: ExactSizeIterator>(&mut self, items: I, can_skip: bool, visit: impl Fn(I::Item, &mut Self)) {
        let count = items.len();
        if self.visits_left == 0 || self.depth == MAX_DEPTH {
            return;
        }
        let (entered, mut seen) = (self.enter(count), 0);
        for item in items.step_by(if can_skip { count.div_ceil(self.visits_left) } else { 1 }) {
            self.visits_left -= 1;
            seen += 1;
            visit(item, self);
            if self.visits_left == 0 {
                break;
            }
        }
        self.leave(&entered, seen, count);
    }

    fn enter(&mut self, count: usize) -> Entered {
        let reserved = if count > FEW { self.visits_left / 2 } else { 0 };
        self.visits_left -= reserved;
        self.depth += 1;
        Entered { bytes: self.bytes, reserved }
    }

    fn leave(&mut self, entered: &Entered, seen: usize, count: usize) {
        self.visits_left += entered.reserved;
        self.depth -= 1;
        if seen < count {
            self.add(((self.bytes - entered.bytes) / seen).saturating_mul(count - seen));
        }
    }
}

/// A number of bytes in one byte, rounded down by at most an eighth.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct RoughSize(u8);

impl RoughSize {
    const UNIT: u64 = 32;

    #[inline]
    pub(crate) fn new(bytes: usize) -> Self {
        let units = bytes as u64 / Self::UNIT;
        if units == 0 {
            return Self(0);
        }
        let shift = (units | 8).ilog2() - 3;
        Self(u8::try_from(u64::from(shift) * 8 + (units >> shift)).unwrap_or(u8::MAX))
    }

    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        let shift = (self.0 / 8).saturating_sub(1);
        (u64::from(self.0 - shift * 8) << shift) * Self::UNIT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rough_size_is_close_and_never_more() {
        for bytes in (0..5000).chain((12..31).flat_map(|power| [(1 << power) - 1, 1 << power, 3 << (power - 1)])) {
            let (rough, bytes) = (RoughSize::new(bytes).bytes(), bytes as u64);
            assert!(rough <= bytes && bytes - rough < (bytes / 8).max(RoughSize::UNIT), "{bytes} became {rough}");
        }
        assert!(RoughSize::new(usize::MAX).bytes() > 3 << 30);
    }
}
