//! How a value that stays in Rust's memory is read, assigned and looked into.
//!
//! Every function here takes a pointer to the type that its table was made for, under a borrow of the stated mode.

use std::any::TypeId;
use std::ptr::NonNull;

use super::Type;
use crate::object::{MeasureFn, Mode, Ownership, Tracer, TypeInfo};
use crate::raw::{Body, Guard, Leaf, Outcome, Scalar, Slot, Stack, Temporary};

/// Borrows the place to write to. It is called once the new value has been converted.
pub(crate) type Destination<'a> = &'a dyn Fn() -> Outcome<Guard>;

type Exchange = unsafe fn(Slot<'_>, &mut Option<Temporary>, Destination<'_>) -> Outcome<()>;
type Number = fn(&mut Option<Temporary>, Temporary, u32, &dyn Fn(u32) -> bool) -> u32;

/// The operations on a stored value of one Rust type.
pub struct Storage {
    pub(crate) ty: Type,
    pub(crate) id: fn() -> TypeId,
    pub(crate) size: usize,
    pub(crate) form: Form,
    pub(crate) scalar: Option<Scalar>,
    pub(crate) leaf: Option<Leaf>,
    /// Pushes a copy.
    pub(crate) copy: unsafe fn(NonNull<u8>, &Stack<'_>) -> Outcome<()>,
    /// Converts a Lua value.
    pub(crate) read: fn(Slot<'_>) -> Outcome<Temporary>,
    /// Lists the handles that it holds.
    pub(crate) trace: unsafe fn(NonNull<u8>, &mut Tracer<'_>),
    /// Counts the memory that it owns, if it can own any.
    pub(crate) measure: Option<MeasureFn>,
    /// `copy` and `read` as whole accessors of a field, to spare the commonest access an indirect call.
    pub(crate) get_field: Body,
    pub(crate) set_field: Body,
    /// Whether it has parts but no view, so that scripts must get a read-only copy.
    pub(crate) is_snapshot: bool,
}

impl Storage {
    /// Whether both describe one type. The compiler may have made several copies of its table.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.id)() == (other.id)()
    }

    /// The type inside any `Option` and `Box`.
    pub(crate) fn innermost(&self) -> &Self {
        match self.form {
            Form::Wrapper { inner, .. } => inner.innermost(),
            _ => self,
        }
    }

    /// Makes a value of this type from one that differs only in its `Option`s and `Box`es.
    pub(crate) fn rewrap(&self, value: Temporary, from: &Self) -> Option<Temporary> {
        match (from.form, self.form) {
            _ if from.is(self) => Some(value),
            (Form::Wrapper { unwrap, inner, .. }, _) => self.rewrap(unwrap(value)?, inner),
            (_, Form::Wrapper { wrap, inner, .. }) => wrap(inner.rewrap(value, from)?),
            _ => None,
        }
    }

    /// Whether a field of this type keeps its view when it is assigned, as in tolua++.
    pub(crate) fn is_place(&self) -> bool {
        match self.form {
            Form::Class(info) => info.ownership != Ownership::Value,
            Form::Container(Container::Sequence(sequence)) => sequence.is_array,
            _ => false,
        }
    }
}

/// What reading a stored value gives.
#[derive(Clone, Copy)]
pub enum Form {
    /// A copy: there is nothing inside it to write to.
    Copied,
    /// A view with that class's metatable.
    Class(&'static TypeInfo),
    /// A view that is indexed.
    Container(&'static Container),
    /// Whatever is inside this `Option` or `Box`.
    Wrapper {
        /// Finds the inner value, if there is one.
        open: unsafe fn(NonNull<u8>, Mode) -> Option<NonNull<u8>>,
        /// Puts a value of the inner type in.
        wrap: fn(Temporary) -> Option<Temporary>,
        /// Takes it out.
        unwrap: fn(Temporary) -> Option<Temporary>,
        /// The inner type.
        inner: &'static Storage,
    },
}

/// A stored value that has elements.
pub enum Container {
    /// They are numbered.
    Sequence(Sequence),
    /// They have keys.
    Keyed(Keyed),
}

/// An array, a `Vec` or the like. Positions start at 0.
pub struct Sequence {
    pub(crate) element: &'static Storage,
    pub(crate) len: unsafe fn(NonNull<u8>) -> usize,
    pub(crate) at: unsafe fn(NonNull<u8>, usize, Mode) -> Option<NonNull<u8>>,
    /// Both positions are in range.
    pub(crate) swap: unsafe fn(NonNull<u8>, usize, usize),
    /// None if elements cannot be added.
    pub(crate) growth: Option<Growth>,
    /// Whether the length is part of the type.
    pub(crate) is_array: bool,
}

/// How a list changes its length. The position is in range.
pub struct Growth {
    /// Takes the value.
    pub(crate) insert: unsafe fn(NonNull<u8>, usize, &mut Option<Temporary>),
    pub(crate) remove: unsafe fn(NonNull<u8>, usize) -> Option<Temporary>,
}

/// A map, a set, a tuple or a table struct.
pub struct Keyed {
    pub(crate) len: unsafe fn(NonNull<u8>) -> usize,
    pub(crate) find: unsafe fn(NonNull<u8>, Slot<'_>, Mode) -> Outcome<Option<Element>>,
    /// Pushes a list of the keys.
    pub(crate) keys: unsafe fn(NonNull<u8>, &Stack<'_>) -> Outcome<()>,
    /// None if the keys are fixed.
    pub(crate) entries: Option<Entries>,
}

impl Keyed {
    pub(crate) fn map_keys(&self) -> Option<&MapKeys> {
        self.entries.as_ref()?.keys.as_ref()
    }
}

/// How a map or a set gains and loses keys.
pub struct Entries {
    pub(crate) value: &'static Storage,
    /// Gives the key this value, or with none removes it, and leaves the old value.
    pub(crate) exchange: Exchange,
    /// None for a set, whose values have no views.
    pub(crate) keys: Option<MapKeys>,
}

/// What the views of a map's values need to know of its keys.
pub struct MapKeys {
    pub(crate) storage: &'static Storage,
    /// Refuses what is no key.
    pub(crate) check: fn(Slot<'_>) -> Outcome<()>,
    /// Finds the value for a Rust key.
    pub(crate) find: unsafe fn(NonNull<u8>, NonNull<u8>, Mode) -> Option<Element>,
    /// Gives the number that a table of numbers has for a Rust key, or enters the one that it is offered. The table is
    /// made on demand, and now and then forgets the numbers that the last argument says are not in use.
    pub(crate) number: Number,
}

/// A stored value and its type.
#[derive(Clone, Copy)]
pub struct Element {
    pub(crate) data: NonNull<u8>,
    pub(crate) storage: &'static Storage,
}

impl Element {
    /// Looks inside any `Option` and `Box`.
    ///
    /// # Safety
    /// The value is borrowed in `mode`.
    #[inline]
    pub(crate) unsafe fn opened(mut self, mode: Mode) -> Option<Self> {
        while let Form::Wrapper { open, inner, .. } = self.storage.form {
            // SAFETY: `data` is of the type that `storage` describes.
            self = Self { data: unsafe { open(self.data, mode) }?, storage: inner };
        }
        Some(self)
    }
}
