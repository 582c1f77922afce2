//! The cell that holds an object: its counts, borrow flag and casts. Knows nothing of Lua.

mod borrow;
mod cell;
mod counted;
mod deferred;
mod info;

pub(crate) use borrow::{Borrow, BorrowFlag};
pub use borrow::{Mode, Refusal};
pub(crate) use cell::{Change, Header, Link};
pub use counted::AnyObj;
pub(crate) use counted::AnyWeak;
pub use info::{Ownership, TypeInfo};
