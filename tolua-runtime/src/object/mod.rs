//! The cell that holds an object: its counts, borrow flag and casts. Knows nothing of Lua.

mod borrow;
mod cell;
mod census;
mod counted;
mod cycles;
mod deferred;
mod info;
mod trace;

pub(crate) use borrow::{Borrow, BorrowFlag};
pub use borrow::{Mode, Refusal};
pub(crate) use cell::{Change, Header, Link, Mark};
pub(crate) use census::alive;
pub use counted::AnyObj;
pub(crate) use counted::AnyWeak;
pub(crate) use cycles::destroy_unreachable;
pub use info::{Ownership, TypeInfo};
pub(crate) use trace::{Edge, edges_of, has_edges};
pub use trace::{Trace, TraceForm, Tracer};
