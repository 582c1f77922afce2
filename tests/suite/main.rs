//! The integration tests, in one binary so that it is linked once.

mod callbacks;
mod conformance;
mod counted;
mod cycles;
mod engine;
#[path = "../../examples/fixture/api.rs"]
mod fixture;
mod overrides;
mod support;
