//! The contract's cases, against the fixture. `.ci/run` runs the same files on the real tolua++.

use crate::fixture;
use crate::support::{run_cases, state, test_file};

/// The fixture's module variables belong to the process, so the files take turns.
#[test]
fn every_case_file_passes() {
    let contract = std::fs::read_dir(test_file("fixture/contract")).unwrap();
    let mut files: Vec<_> =
        contract.map(|file| format!("fixture/contract/{}", file.unwrap().file_name().display())).collect();
    files.sort();
    assert!(files.len() >= 12, "the contract's case files are missing");
    for file in files.iter().map(String::as_str).chain(["fixture/cases.lua"]) {
        std::thread::scope(|scope| scope.spawn(|| run_cases(&state(&fixture::bindings()), file)).join().unwrap());
    }
}
