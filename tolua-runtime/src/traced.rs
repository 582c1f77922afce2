//! The types that tracing looks into, and the ones that it knows to hold nothing.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};

use crate::handle::{ConstObj, Obj, WeakObj};
use crate::object::{Trace, Tracer};

// SAFETY: it only looks at the value.
unsafe impl<T> Trace for Obj<T> {
    fn may_hold(_: u8) -> bool {
        true
    }

    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.object(&self.object);
    }
}

// SAFETY: it only looks at the value.
unsafe impl<T> Trace for ConstObj<T> {
    fn may_hold(_: u8) -> bool {
        true
    }

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}

// SAFETY: it only looks at the value.
unsafe impl<T> Trace for WeakObj<T> {}

/// These are listed so that a tuple with one of them in it can still be traced.
macro_rules! leaves {
    ($($ty:ty),*) => {$(
        // SAFETY: it does nothing.
        unsafe impl Trace for $ty {}
    )*};
}

leaves!(bool, char, f32, f64, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, (), String, &str);
leaves!(Box<str>, std::rc::Rc<str>, std::time::Duration, std::time::Instant, std::path::PathBuf);

macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty = |$this:ident| $items:expr;)*) => {$(
        // SAFETY: it only looks at the value.
        unsafe impl<T: Trace, $($generics)*> Trace for $ty {
            fn may_hold(depth: u8) -> bool {
                T::may_hold(depth)
            }

            fn trace(&self, tracer: &mut Tracer<'_>) {
                // Whatever holds a handle has a destructor, so a large buffer of plain data is not walked.
                if std::mem::needs_drop::<T>() {
                    let $this = self;
                    $items.for_each(|item| T::trace(item, tracer));
                }
            }
        }
    )*};
}

containers! {
    [] Option<T> = |this| this.iter();
    [] Box<T> = |this| std::iter::once(&**this);
    [] Box<[T]> = |this| this.iter();
    [] Vec<T> = |this| this.iter();
    [] VecDeque<T> = |this| this.iter();
    [] LinkedList<T> = |this| this.iter();
    [] BinaryHeap<T> = |this| this.iter();
    [] BTreeSet<T> = |this| this.iter();
    [S] HashSet<T, S> = |this| this.iter();
    [const N: usize] [T; N] = |this| this.iter();
    [K] BTreeMap<K, T> = |this| this.values();
    [K, S] HashMap<K, T, S> = |this| this.values();
}

macro_rules! tuples {
    ($(($($place:tt $T:ident),*))*) => {$(
        // SAFETY: it only looks at the value.
        unsafe impl<$($T: Trace),*> Trace for ($($T,)*) {
            fn may_hold(depth: u8) -> bool {
                $($T::may_hold(depth))||*
            }

            fn trace(&self, tracer: &mut Tracer<'_>) {
                $(self.$place.trace(tracer);)*
            }
        }
    )*};
}

tuples!((0 A) (0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D) (0 A, 1 B, 2 C, 3 D, 4 E) (0 A, 1 B, 2 C, 3 D, 4 E, 5 F));
