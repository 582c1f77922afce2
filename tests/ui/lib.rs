//! Runs the manual's samples as doctests. trybuild also needs a library here, to pass on the choice of VM.

// trybuild passes on only the features of this package's own dependencies.
use tolua_runtime as _;
// Only an example uses it, but an optional dependency cannot be a dev-dependency.
#[cfg(feature = "window")]
use minifb as _;

#[cfg(doctest)]
mod manual {
    #[cfg(feature = "async")]
    #[doc = include_str!("../../docs/async.md")]
    mod asynchronous {}
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/editor.md")]
    mod editor {}
    #[doc = include_str!("../../docs/errors.md")]
    mod errors {}
    #[doc = include_str!("../../docs/ownership.md")]
    mod ownership {}
    #[doc = include_str!("../../docs/porting.md")]
    mod porting {}
    #[cfg(feature = "send")]
    #[doc = include_str!("../../docs/threads.md")]
    mod threads {}
    #[doc = include_str!("../../docs/vms.md")]
    mod vms {}
}
