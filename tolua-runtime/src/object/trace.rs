//! Finding the handles that a value holds.
//!
//! Whatever is missed counts as held from outside, which at worst leaks. Whatever is wrongly reported is at worst
//! destroyed early, which its handles then refuse to borrow. Neither can touch memory safety.

use std::any::Any;
use std::ptr::NonNull;

use super::borrow::Mode;
use super::cell::Header;
use super::counted::AnyObj;
use super::info::TypeInfo;

/// Structs are looked into this deep.
const MAX_DEPTH: u8 = 64;

/// One handle that a value holds.
#[derive(Clone, Copy)]
pub(crate) enum Held<'a> {
    Object(&'a AnyObj),
    /// Something of the link's own.
    Other(&'a dyn Any),
}

/// Which objects that are under no state's lock are to come under their holder's. The others are left out.
pub(crate) type Wants<'a> = &'a dyn Fn(&TypeInfo) -> bool;

/// Visits a value's edges.
pub struct Tracer<'a> {
    holder: &'a Header,
    wants: Wants<'a>,
    visit: &'a mut dyn FnMut(Held<'_>),
    depth: u8,
}

impl Tracer<'_> {
    pub(crate) fn object(&mut self, object: &AnyObj) {
        let target = object.header();
        if target.home.is_beside(&self.holder.home, || (self.wants)(target.info)) {
            (self.visit)(Held::Object(object));
        }
    }

    pub(crate) fn other(&mut self, other: &dyn Any) {
        (self.visit)(Held::Other(other));
    }

    /// Traces a struct's field, if its type can be traced.
    #[inline]
    pub fn field<T>(&mut self, value: &T, form: Option<TraceForm<T>>) {
        // SAFETY: the form is `T`'s.
        form.into_iter().for_each(|form| unsafe { self.part(NonNull::from(value).cast(), form.trace) });
    }

    /// # Safety
    /// The value is of this class, and is borrowed.
    pub(crate) unsafe fn class(&mut self, value: NonNull<u8>, class: &TypeInfo) {
        // SAFETY: the caller's promise.
        class.trace.into_iter().for_each(|form| unsafe { self.part(value, form.trace) });
    }

    /// # Safety
    /// The value is of the type that `trace` is for, and is borrowed.
    #[inline]
    pub(crate) unsafe fn part(&mut self, value: NonNull<u8>, trace: unsafe fn(NonNull<u8>, &mut Tracer<'_>)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            // SAFETY: the caller's promise.
            unsafe { trace(value, self) };
            self.depth -= 1;
        }
    }
}

/// A type that can list the handles it owns. Nothing behind a `RefCell` or an `Rc` is listed, since that can change
/// with no borrow of the object.
///
/// # Safety
/// Its methods only look at the value. They run in the middle of the collector's work, where nothing may reach Lua.
pub unsafe trait Trace {
    /// Whether a value could hold any. `depth` counts the structs on the way here.
    #[must_use]
    fn may_hold(_depth: u8) -> bool {
        false
    }

    /// Lists them.
    fn trace(&self, _tracer: &mut Tracer<'_>) {}
}

/// A type's [`Trace`], as a value.
pub struct TraceForm<T> {
    may_hold: fn(u8) -> bool,
    trace: unsafe fn(NonNull<u8>, &mut Tracer<'_>),
    of: std::marker::PhantomData<fn(&T)>,
}

impl<T> Clone for TraceForm<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for TraceForm<T> {}

impl<T: Trace> TraceForm<T> {
    pub(crate) const OF: Self = Self {
        may_hold: T::may_hold,
        // SAFETY: a form is only used on its own type.
        trace: |value, tracer| unsafe { value.cast::<T>().as_ref() }.trace(tracer),
        of: std::marker::PhantomData,
    };
}

impl<T> TraceForm<T> {
    pub(super) const fn erased(self) -> TraceForm<()> {
        TraceForm { may_hold: self.may_hold, trace: self.trace, of: std::marker::PhantomData }
    }

    /// Whether a field of this type could hold a handle. A type that contains itself is taken to.
    #[must_use]
    pub fn may_hold(self, depth: u8) -> bool {
        depth >= MAX_DEPTH || (self.may_hold)(depth + 1)
    }
}

/// Visits the edges of an object. False if it is dead or being written to.
///
/// # Safety
/// The cell has not been freed.
#[inline]
pub(crate) unsafe fn trace(cell: NonNull<Header>, wants: Wants<'_>, visit: &mut dyn FnMut(Held<'_>)) -> bool {
    // SAFETY: the caller keeps the cell. The value is borrowed, and the form is its own type's.
    unsafe {
        let Ok(_borrow) = Header::borrow(cell, Mode::Read) else { return false };
        let holder = cell.as_ref();
        if let Some(form) = holder.info.trace {
            (form.trace)(Header::value(cell), &mut Tracer { holder, wants, visit, depth: 0 });
        }
    }
    true
}
