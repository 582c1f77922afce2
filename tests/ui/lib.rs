//! Runs the manual's samples as doctests. trybuild also needs a library here, to pass on the choice of VM.

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/editor.md")]
    mod editor {}
}
