//! The integration tests, in one binary so that it is linked once.

#![expect(
    clippy::needless_pass_by_value,
    clippy::unused_self,
    clippy::trivially_copy_pass_by_ref,
    clippy::type_complexity,
    reason = "a bound function's signature is what is being tested"
)]

mod blocks;
mod callbacks;
mod closed;
mod closest;
mod collections;
mod conformance;
mod conversions;
mod counted;
mod cycles;
mod engine;
mod enums;
mod errors;
mod failures;
#[path = "../faults/engine.rs"]
mod faults;
#[path = "../../examples/fixture/api.rs"]
mod fixture;
mod handles;
mod heap;
mod inheritance;
mod installing;
mod interop;
mod iterators;
mod jit;
mod leaves;
mod lists;
mod lookups;
#[cfg(feature = "luau")]
mod luau;
mod manual;
mod metamethods;
mod mixed;
mod modules;
mod moves;
mod numbers;
mod operators;
mod overloads;
mod overrides;
mod pacing;
mod places;
mod properties;
mod read_only;
mod references;
mod remote;
mod round_trips;
mod shapes;
mod short_cuts;
mod snapshots;
mod soak;
mod stubs;
mod support;
mod tables;
mod text;
mod values;
mod views;
