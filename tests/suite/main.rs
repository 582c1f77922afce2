//! The integration tests, in one binary so that it is linked once.

mod conformance;
#[path = "../../examples/fixture/api.rs"]
mod fixture;
mod support;
