//! The contract's cases, against the fixture. `.ci/run` runs the same files on the real tolua++.

use crate::fixture;
use crate::support::{case_files, run_cases, state};

/// The fixture's module variables belong to the process, so the files take turns.
#[test]
fn every_case_file_passes() {
    for file in &case_files() {
        std::thread::scope(|scope| scope.spawn(|| run_cases(&state(&fixture::bindings()), file)).join().unwrap());
    }
}
