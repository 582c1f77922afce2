//! How Rust types cross into Lua and back.
//!
//! Each trait has a marker parameter `M` that the compiler infers. It lets blanket impls for classes, enums and
//! containers stand side by side, and lets a crate bind a type that it does not own.

mod argument;
mod callback;
mod class;
mod enumeration;
mod error;
mod foreign;
mod handle;
mod infer;
mod keyed;
mod number;
mod parts;
pub(crate) mod proxy;
mod read_parts;
mod record;
mod result;
mod returned;
mod route;
mod sequence;
mod snapshot;
mod stored;
mod text;
mod tuple;
mod wrapper;

use std::ffi::c_int;
use std::marker::PhantomData;

pub use argument::Held;
pub(crate) use callback::call_script;
pub use class::Locked;
pub use enumeration::{Enumeration, FlagsForm, flags_form};
pub use error::{error_route, reported};
pub use foreign::{from_mlua, into_mlua};
pub use infer::{BothWays, Inward, Outward, infer};
pub use record::{Fields, Record, RecordForm, read_shape};
pub use result::viewed;
pub use returned::Returned;
#[cfg(feature = "async")]
pub(crate) use returned::gather_results;
pub use route::{Fallback, FieldType, ParameterType, ResultType, Route, Theirs};
pub use stored::element;
pub(crate) use text::as_str;

use crate::descriptor::{Form, Storage, Type};
use crate::object::{Meter, Tracer, TypeInfo};
use crate::raw::{Call, Leaf, Outcome, Plain, Results, Scalar, Slot, Stack, widen};

/// The marker of a type that is made of types with the marker `M`.
pub struct Of<M>(PhantomData<M>);

/// From Lua, as an owned value.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be made from a Lua value")]
pub trait Read<M>: Sized {
    /// What it accepts.
    const TYPE: Type;
    /// For a class with identity, which a reference borrows in place.
    const CLASS: Option<&'static TypeInfo> = None;
    /// For a value class, which only `&mut` borrows in place.
    const VALUE_CLASS: Option<&'static TypeInfo> = None;
    /// Only for `u8`, whose lists are strings.
    const IS_BYTE: bool = false;

    /// Converts the value. It may leave things on the stack.
    ///
    /// # Errors
    /// If the value does not fit.
    fn read(slot: Slot<'_>) -> Outcome<Self>;

    /// What `read` would give, for a short cut. It may always decline, and must have no effect.
    #[must_use]
    fn take(_argument: Plain<'_>) -> Option<Self> {
        None
    }

    /// How many of a function's results it takes.
    const WIDTH: c_int = 1;

    /// Converts that many values, from this one on.
    ///
    /// # Errors
    /// As `read`.
    #[inline]
    fn gather(first: Slot<'_>) -> Outcome<Self> {
        Self::read(first)
    }

    /// What a missing argument gives, if that is allowed.
    #[must_use]
    fn absent() -> Option<Self> {
        None
    }

    /// See `IS_BYTE`: the string as a slice, and the way to copy that.
    #[must_use]
    fn from_bytes(_bytes: &[u8]) -> Option<(&[Self], CopySlice<Self>)> {
        None
    }
}

type CopySlice<T> = fn(&[T]) -> Vec<T>;

/// To Lua.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be turned into a Lua value")]
pub trait Push<M> {
    /// What it gives.
    const TYPE: Type;
    /// Whether it holds an object by value, which `push` moves and `push_ref` would have to clone.
    const MOVES: bool = false;
    /// Only for `u8`, whose slices are strings.
    const IS_BYTE: bool = false;

    /// Pushes one value. It may run inside a protected call, so whatever it owns, and whatever may panic, must be
    /// inside `Stack::carefully`.
    ///
    /// # Errors
    /// If Lua cannot hold the value.
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()>;

    /// `push_ref` for what a function has only lent. A class in it is const, since a write would change just a copy.
    ///
    /// # Errors
    /// As `push_ref`.
    #[inline]
    fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
        self.push_ref(stack)
    }

    /// Pushes one value.
    ///
    /// # Errors
    /// As `push_ref`.
    #[inline]
    fn push(self, stack: &Stack<'_>) -> Outcome<()>
    where
        Self: Sized,
    {
        self.push_ref(stack)
    }

    /// Pushes it as a list of values, which has another length than one only for tuples and the like.
    ///
    /// # Errors
    /// As `push_ref`.
    #[inline(always)]
    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int>
    where
        Self: Sized,
    {
        self.push(stack).map(|()| 1)
    }

    /// Spreads it as a call's results.
    ///
    /// # Errors
    /// As `push_ref`.
    #[inline(always)]
    fn give(self, call: &Call<'_>) -> Results
    where
        Self: Sized,
    {
        call.stack.as_last_result(|| self.spread(&call.stack)).map(widen)
    }

    /// Gives a reference to it as a call's result.
    ///
    /// # Errors
    /// As `push_ref`.
    #[inline]
    fn give_ref(&self, call: &Call<'_>) -> Results {
        call.stack.as_last_result(|| self.push_lent(&call.stack)).map(|()| 1)
    }

    /// See `IS_BYTE`.
    fn as_bytes(_slice: &[Self]) -> Option<&[u8]>
    where
        Self: Sized,
    {
        None
    }
}

/// A type that can stay in Rust's memory while scripts read and assign it: a field, or an element of one.
pub trait Stored<M>: Read<M> + Push<M> + 'static {
    /// What reading it gives.
    const FORM: Form = Form::Copied;
    /// Which [`Number`](crate::raw::Number) it is, if any.
    const SCALAR: Option<Scalar> = None;
    /// Failing that, how a field of it can do without a call.
    const LEAF: Option<Leaf> = None;
    /// Its operations.
    const STORAGE: &'static Storage = &stored::storage::<Self, M>();

    /// Lists the handles that it holds, for when a view has taken it from its owner.
    fn trace_stored(&self, _tracer: &mut Tracer<'_>) {}

    /// Counts the memory that it owns, for the same case.
    fn measure_stored(&self, _meter: &mut Meter<'_>) {}
}
