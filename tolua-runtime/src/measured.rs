//! The types whose memory can be measured, and how the derive finds a plan for a field.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock};

use crate::callback::Callback;
use crate::handle::{ConstObj, Obj, WeakObj};
use crate::object::{Measure, Meter, Opaque, Whole};

/// The plan for a container whose elements cannot be looked into.
pub struct Shallow;

/// A plan for a container, made of those for its type's arguments.
pub trait Parts {
    /// For the elements, or a map's keys.
    type First;
    /// For a map's values.
    type Second;
}

impl Parts for Whole {
    type First = Self;
    type Second = Self;
}

impl Parts for Shallow {
    type First = Opaque;
    type Second = Opaque;
}

impl<A> Parts for (A,) {
    type First = A;
    type Second = Opaque;
}

impl<A, B> Parts for (A, B) {
    type First = A;
    type Second = B;
}

/// Finds the best plan for `T`: each `RANK` that does not fit it dereferences to the next.
///
/// `Written` has the type's arguments as they are spelled, which an alias or a namesake may not have.
pub struct Planner<T: ?Sized, Written, const RANK: u8>(PhantomData<(Written, T)>);

impl<T: ?Sized, Written, const RANK: u8> Planner<T, Written, RANK> {
    /// Its only value.
    pub const NEW: Self = Self(PhantomData);
}

/// The planner for a value whose type is not spelled out.
#[must_use]
pub fn planner_for<T>(_: &T) -> Planner<T, (), 1> {
    Planner::NEW
}

impl<T: Measure<Written> + ?Sized, Written> Planner<T, Written, 0> {
    /// The plans of its arguments.
    pub fn plan<P>(&self, parts: P) -> P {
        parts
    }
}

macro_rules! ranks {
    ($($previous:literal => $rank:literal: $plan:ident),*) => {$(
        impl<T: ?Sized, Written> Deref for Planner<T, Written, $previous> {
            type Target = Planner<T, Written, $rank>;

            fn deref(&self) -> &Self::Target {
                &Planner(PhantomData)
            }
        }

        impl<T: Measure<$plan> + ?Sized, Written> Planner<T, Written, $rank> {
            /// The plan of this rank.
            pub fn plan<P>(&self, _parts: P) -> $plan {
                $plan
            }
        }
    )*};
}

ranks!(0 => 1: Whole, 1 => 2: Shallow, 2 => 3: Opaque);

/// `Owns::<T>::HEAP` is whether a field of that type could own any memory. It is a guess if [`Guess`] gives it.
pub struct Owns<T: ?Sized>(PhantomData<T>);

impl<T: Measure<Whole> + ?Sized> Owns<T> {
    /// See [`Owns`].
    pub const HEAP: bool = T::OWNS_HEAP;
}

/// See [`Owns`].
pub trait Guess {
    /// See [`Owns`].
    const HEAP: bool;
}

impl<T: ?Sized> Guess for Owns<T> {
    const HEAP: bool = std::mem::needs_drop::<T>();
}

/// These are listed so that an alias of a container of them can be looked into.
macro_rules! leaves {
    ($($ty:ty),*) => {$(impl Measure<Whole> for $ty {})*};
}

leaves!(bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, (), str, &str);
leaves!(std::time::Duration, std::time::Instant);

impl<T> Measure<Whole> for WeakObj<T> {}
impl<Args, R> Measure<Whole> for Callback<Args, R> {}

macro_rules! owners {
    ($([$($generics:tt)*] $plan:ty, $ty:ty, $owns:expr, |$this:ident, $meter:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Measure<$plan> for $ty {
            const OWNS_HEAP: bool = $owns;

            #[inline]
            fn measure(&self, $meter: &mut Meter<'_>) {
                let $this = self;
                $body;
            }
        }
    )*};
}

owners! {
    [] Whole, String, true, |this, meter| meter.add(this.capacity());
    [] Whole, std::path::PathBuf, true, |this, meter| meter.add(this.capacity());
    [] Whole, std::ffi::OsString, true, |this, meter| meter.add(this.capacity());
    [] Whole, std::ffi::CString, true, |this, meter| meter.add(this.count_bytes());
    [] Whole, mlua::BString, true, |this, meter| meter.add(this.capacity());
    [T: ToOwned + ?Sized] Whole, Cow<'_, T>, true, |this, meter| if let Cow::Owned(_) = this {
        meter.add(size_of_val::<T>(this));
    };
    [T] Whole, Obj<T>, true, |this, meter| meter.object(&this.object);
    [T] Whole, ConstObj<T>, true, |this, meter| meter.object(&this.0.object);
}

/// Measures a collection that has `room` for so many elements.
#[inline]
fn elements<'a, T: Measure<P> + 'a, P>(
    meter: &mut Meter<'_>,
    room: usize,
    items: impl ExactSizeIterator<Item = &'a T>,
    can_skip: bool,
) {
    meter.add(room.saturating_mul(size_of::<T>()));
    // A large hash table takes long to walk even when it is nearly empty.
    if T::OWNS_HEAP && (can_skip || room / 64 <= items.len() + 1024) {
        meter.sample(items, can_skip, T::measure);
    }
}

#[inline]
fn pointee<T: Measure<P> + ?Sized, P>(meter: &mut Meter<'_>, value: &T) {
    meter.add(size_of_val(value));
    if T::OWNS_HEAP {
        meter.sample(std::iter::once(value), true, T::measure);
    }
}

macro_rules! containers {
    ($([$($bounds:tt)*] $ty:ty, $owns:expr, |$this:ident, $meter:ident| $body:expr;)*) => {
        owners!($([P: Parts, T: Measure<P::First> $($bounds)*] P, $ty, $owns, |$this, $meter| $body;)*);
    };
}

containers! {
    [] Vec<T>, true, |this, meter| elements(meter, this.capacity(), this.iter(), true);
    [] VecDeque<T>, true, |this, meter| elements(meter, this.capacity(), this.iter(), true);
    [] BinaryHeap<T>, true, |this, meter| elements(meter, this.capacity(), this.as_slice().iter(), true);
    [] LinkedList<T>, true, |this, meter| elements(meter, this.len(), this.iter(), false);
    [] BTreeSet<T>, true, |this, meter| elements(meter, this.len(), this.iter(), false);
    [, S] HashSet<T, S>, true, |this, meter| elements(meter, this.capacity(), this.iter(), false);
    [] [T], T::OWNS_HEAP, |this, meter| elements(meter, 0, this.iter(), true);
    [, const N: usize] [T; N], T::OWNS_HEAP, |this, meter| elements(meter, 0, this.iter(), true);
    [] Option<T>, T::OWNS_HEAP, |this, meter| this.iter().for_each(|value| value.measure(meter));
    [+ ?Sized] Box<T>, true, |this, meter| pointee::<T, _>(meter, this);
    // What is shared would not be freed with its holder.
    [+ ?Sized] Rc<T>, true, |this, meter| if Rc::strong_count(this) == 1 { pointee::<T, _>(meter, this) };
    [+ ?Sized] Arc<T>, true, |this, meter| if Arc::strong_count(this) == 1 { pointee::<T, _>(meter, this) };
    [+ ?Sized] RefCell<T>, T::OWNS_HEAP, |this, meter| _ = this.try_borrow().map(|value| T::measure(&value, meter));
    [+ ?Sized] Mutex<T>, T::OWNS_HEAP, |this, meter| _ = this.try_lock().map(|value| T::measure(&value, meter));
    [+ ?Sized] RwLock<T>, T::OWNS_HEAP, |this, meter| _ = this.try_read().map(|value| T::measure(&value, meter));
}

owners! {
    [P: Parts, K: Measure<P::First>, V: Measure<P::Second>] P, BTreeMap<K, V>, true, |this, meter| {
        elements(meter, this.len(), this.keys(), false);
        elements(meter, this.len(), this.values(), false);
    };
    [P: Parts, K: Measure<P::First>, V: Measure<P::Second>, S] P, HashMap<K, V, S>, true, |this, meter| {
        elements(meter, this.capacity(), this.keys(), false);
        elements(meter, this.capacity(), this.values(), false);
    };
}

macro_rules! tuples {
    ($(($($place:tt $T:ident $P:ident),*))*) => {$(owners! {
        [$($T: Measure<$P>, $P),*] ($($P,)*), ($($T,)*), $($T::OWNS_HEAP)||*, |this, meter| {
            $(this.$place.measure(meter);)*
        };
        [$($T: Measure<Whole>),*] Whole, ($($T,)*), $($T::OWNS_HEAP)||*, |this, meter| {
            $(this.$place.measure(meter);)*
        };
    })*};
}

tuples! {
    (0 A P)
    (0 A P, 1 B Q)
    (0 A P, 1 B Q, 2 C R)
    (0 A P, 1 B Q, 2 C R, 3 D S)
    (0 A P, 1 B Q, 2 C R, 3 D S, 4 E T)
    (0 A P, 1 B Q, 2 C R, 3 D S, 4 E T, 5 F U)
}
