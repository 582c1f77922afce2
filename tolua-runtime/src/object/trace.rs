//! Finding the handles that a value holds.
//!
//! Whatever is missed counts as held from outside, which at worst leaks. Whatever is wrongly reported is at worst
//! destroyed early, which its handles then refuse to borrow. Neither can touch memory safety.

use std::any::Any;
use std::ptr::NonNull;

use super::SharedWeak;
use super::borrow::Mode;
use super::cell::Header;
use super::counted::{AnyObj, AnyWeak};
use super::info::TypeInfo;

/// Structs are looked into this deep.
const MAX_DEPTH: u8 = 64;

#[cfg(feature = "send")]
type Other = dyn Any + Send + Sync;
#[cfg(not(feature = "send"))]
type Other = dyn Any;

/// One handle that a value holds.
pub(crate) enum Edge {
    Object(AnyWeak),
    /// Something of the link's own.
    Other(SharedWeak<Other>),
}

/// Which objects that are under no state's lock are to come under their holder's. The others are left out.
pub(crate) type Wants<'a> = &'a dyn Fn(&TypeInfo) -> bool;

/// Gathers a value's edges.
pub struct Tracer<'a> {
    holder: &'a Header,
    wants: Wants<'a>,
    edges: Vec<Edge>,
    /// Set if it is only asked whether there are any.
    found: Option<bool>,
    depth: u8,
}

impl Tracer<'_> {
    pub(crate) fn object(&mut self, object: &AnyObj) {
        let target = object.header();
        if target.home.is_beside(&self.holder.home, || (self.wants)(target.info)) {
            self.add(|| Edge::Object(object.downgrade()));
        }
    }

    pub(crate) fn other(&mut self, other: impl FnOnce() -> SharedWeak<Other>) {
        self.add(|| Edge::Other(other()));
    }

    fn add(&mut self, edge: impl FnOnce() -> Edge) {
        match &mut self.found {
            Some(found) => *found = true,
            None => self.edges.push(edge()),
        }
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

/// The edges of an object. None if it is dead or being written to.
pub(crate) fn edges_of(object: &AnyWeak, wants: Wants<'_>) -> Option<Vec<Edge>> {
    // SAFETY: the weak handle keeps the cell.
    unsafe { trace(object.cell(), None, wants) }.map(|tracer| tracer.edges)
}

/// Whether [`edges_of`] would list any.
///
/// # Safety
/// The cell has not been freed.
#[inline]
pub(crate) unsafe fn has_edges(cell: NonNull<Header>, wants: Wants<'_>) -> bool {
    // SAFETY: the caller's promise.
    unsafe { trace(cell, Some(false), wants) }.is_some_and(|it| it.found == Some(true))
}

#[inline]
unsafe fn trace(cell: NonNull<Header>, found: Option<bool>, wants: Wants<'_>) -> Option<Tracer<'_>> {
    // SAFETY: the caller keeps the cell.
    let mut tracer = Tracer { holder: unsafe { cell.as_ref() }, wants, edges: Vec::new(), found, depth: 0 };
    // SAFETY: the value is borrowed, and the form is its own type's.
    unsafe {
        let _borrow = Header::borrow(cell, Mode::Read).ok()?;
        if let Some(form) = cell.as_ref().info.trace {
            (form.trace)(Header::value(cell), &mut tracer);
        }
    }
    Some(tracer)
}
