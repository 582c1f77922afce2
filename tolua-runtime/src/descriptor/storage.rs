//! How a value that stays in Rust's memory is read, assigned and looked into.
//!
//! Every function here takes a pointer to the type that its table was made for, under a borrow of the stated mode.

use std::any::{Any, TypeId};
use std::ptr::NonNull;

use super::Type;
use crate::object::{Mode, TypeInfo};
use crate::raw::{Body, Guard, Leaf, Outcome, Scalar, Slot, Stack, Temporary};

/// Borrows the place to write to. It is called once the new value has been converted.
pub(crate) type Destination<'a> = &'a dyn Fn() -> Outcome<Guard>;

type Resize = unsafe fn(Option<Slot<'_>>, Destination<'_>) -> Outcome<()>;
type Put = unsafe fn(Slot<'_>, Slot<'_>, Destination<'_>) -> Outcome<()>;

/// The operations on a stored value of one Rust type.
pub struct Storage {
    pub(crate) ty: Type,
    pub(crate) id: fn() -> TypeId,
    pub(crate) form: Form,
    pub(crate) scalar: Option<Scalar>,
    pub(crate) leaf: Option<Leaf>,
    /// Pushes a copy.
    pub(crate) copy: unsafe fn(NonNull<u8>, &Stack<'_>) -> Outcome<()>,
    pub(crate) assign: unsafe fn(Slot<'_>, Destination<'_>) -> Outcome<()>,
    /// `copy` and `assign` as whole accessors of a field, to spare the commonest access an indirect call.
    pub(crate) get_field: Body,
    pub(crate) set_field: Body,
}

impl Storage {
    /// Whether both describe one type. The compiler may have made several copies of its table.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.id)() == (other.id)()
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
    /// Appends the value, or with none removes the last element. A fixed array cannot.
    pub(crate) resize: Option<Resize>,
}

/// A map, a set, a tuple or a table struct.
pub struct Keyed {
    pub(crate) len: unsafe fn(NonNull<u8>) -> usize,
    pub(crate) find: unsafe fn(NonNull<u8>, Slot<'_>, Mode) -> Outcome<Option<Element>>,
    /// Pushes a list of the keys.
    pub(crate) keys: unsafe fn(NonNull<u8>, &Stack<'_>) -> Outcome<()>,
    /// Adds, replaces or removes a key's value. A container with fixed keys cannot.
    pub(crate) put: Option<Put>,
    /// For a map.
    pub(crate) owned_keys: Option<OwnedKeys>,
}

/// How a view keeps a map's key that is not a plain string, integer or boolean.
pub struct OwnedKeys {
    pub(crate) read: fn(Slot<'_>) -> Outcome<Temporary>,
    pub(crate) find: unsafe fn(NonNull<u8>, &dyn Any, Mode) -> Option<Element>,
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
        while let Form::Wrapper { open, inner } = self.storage.form {
            // SAFETY: `data` is of the type that `storage` describes.
            self = Self { data: unsafe { open(self.data, mode) }?, storage: inner };
        }
        Some(self)
    }
}
