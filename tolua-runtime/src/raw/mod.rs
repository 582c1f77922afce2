//! The Lua C API under the dispatchers, the trampoline and userdata.
//!
//! Two rules hold throughout. A call that may raise is made only where no Rust frame up to the nearest protected call
//! owns anything. And nothing that a script can write is trusted: not a class table, not `tolua_ubox`, not an argument.

pub(crate) mod access;
mod address_map;
mod bridge;
mod build;
mod build_class;
mod c_stack;
pub(crate) mod call;
pub(crate) mod chain;
mod closing;
mod dispatch;
#[cfg_attr(feature = "send", path = "entrance/threads.rs")]
#[cfg_attr(not(feature = "send"), path = "entrance/one_thread.rs")]
mod entrance;
mod events;
pub(crate) mod fault;
mod function;
#[cfg(feature = "async")]
mod future;
mod iterator;
#[cfg_attr(jit_glue, path = "jit/mod.rs")]
#[cfg_attr(not(jit_glue), path = "jit/absent.rs")]
mod jit;
mod leaf;
#[cfg(feature = "module")]
mod loader;
pub(crate) mod message;
mod neighbours;
mod numeric;
mod objects;
mod overdraft;
mod overload;
pub(crate) mod ownership;
pub(crate) mod peer;
pub(crate) mod reach;
#[cfg(feature = "module")]
mod resident;
pub(crate) mod scalar;
mod short_cut;
mod slot;
mod stack;
mod state;
mod table;
mod tolua_short_cuts;
mod tolua_table;
pub(crate) mod userdata;
pub(crate) mod vm;

pub use access::Guard;
pub(crate) use access::Temporary;
pub(crate) use bridge::with_stack;
pub(crate) use build::Event;
pub(crate) use build_class::ClassPlan;
pub use call::{Arguments, Body, Call};
pub(crate) use entrance::locked;
pub(crate) use fault::{Cause, Contained, widen};
pub use fault::{Fault, Outcome, Results};
#[cfg(feature = "async")]
pub(crate) use future::{FINISH, waiter};
pub(crate) use iterator::{ITERATOR, iterator_finalizer};
pub use leaf::Leaf;
#[cfg(feature = "module")]
pub use loader::open_module;
pub(crate) use neighbours::NEIGHBOUR_TESTS;
pub use numeric::Numeric;
pub(crate) use objects::Terms;
pub(crate) use overdraft::Overdraft;
pub(crate) use overload::{Candidate, body_for};
pub(crate) use ownership::{COUNTING, construct_local, construct_pinned, delete};
pub use scalar::{Number, Scalar};
pub use short_cut::{Frame, Plain, ShortCut};
pub(crate) use short_cut::{ShortCuts, choose_short_cuts};
pub use slot::Slot;
pub(crate) use slot::{BoxedNumber, kinds};
pub use stack::Stack;
pub(crate) use stack::inexact;
pub(crate) use state::State;
pub(crate) use table::{LENGTH_KEY, TableSlot, too_many};
pub(crate) use tolua_table::TOLUA_FUNCTIONS;
pub(crate) use userdata::{Flags, Instance};
pub(crate) use vm::{EXACT_BELOW, ITERATION_EVENTS, new_lua};

/// Tells the compiler to lay this branch out of the way.
#[cold]
#[inline(always)]
fn rarely() {}

/// The same for a branch that gives nothing. The compiler would otherwise compute both outcomes.
#[cold]
fn declined<T>() -> Option<T> {
    None
}
