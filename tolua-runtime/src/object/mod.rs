//! The cell that holds an object: its counts, borrow flag and casts. Knows nothing of Lua.

mod borrow;
mod cell;
mod census;
mod counted;
mod cycles;
mod deferred;
#[cfg_attr(feature = "send", path = "home/threads.rs")]
#[cfg_attr(not(feature = "send"), path = "home/one_thread.rs")]
mod home;
mod info;
mod meter;
mod pool;
mod trace;

pub(crate) use borrow::{Borrow, BorrowFlag, HandleBorrow};
pub use borrow::{Mode, Refusal};
pub(crate) use cell::{Change, Header, Link, Mark, Stage};
pub(crate) use census::alive;
pub use counted::AnyObj;
pub(crate) use counted::AnyWeak;
pub(crate) use cycles::destroy_unreachable;
#[cfg(feature = "send")]
pub(crate) use home::Gate;
pub use info::{Ownership, TypeInfo};
pub use meter::{Exactly, Measure, Meter, Opaque, Whole};
pub(crate) use meter::{MeasureFn, RoughSize};
pub(crate) use trace::{Held, trace};
pub use trace::{Trace, TraceForm, Tracer};

#[cfg(not(feature = "send"))]
pub(crate) use std::rc::{Rc as Shared, Weak as SharedWeak};
/// A shared pointer that is atomic only if it has to be.
#[cfg(feature = "send")]
pub(crate) use std::sync::{Arc as Shared, Weak as SharedWeak};
