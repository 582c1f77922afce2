//! Runs the guides' samples. trybuild also needs it: it passes the choice of VM on to its cases only through a library
//! of the package under test.

#[cfg(doctest)]
#[doc = include_str!("../../docs/ownership.md")]
mod ownership {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/porting.md")]
mod porting {}
