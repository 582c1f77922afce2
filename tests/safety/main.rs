//! Evidence that no script can crash or leak the host. `docs/safety.md` says what each part shows.

#![expect(clippy::needless_pass_by_value, clippy::unused_self, reason = "a bound function's signature is under test")]

mod case_files;
#[path = "../../examples/fixture/api.rs"]
mod fixture;
mod garbage;
mod hazards;
mod limits;
mod memory_limit;
mod model;
mod panics;
mod random;
mod scaling;
mod specimen;
mod states;
#[path = "../suite/support.rs"]
mod support;
mod views;
