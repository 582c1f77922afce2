//! The contract's cases again, with the collector running at every chance.

use crate::fixture;
use crate::specimen::collect_at_every_chance;
use crate::support::{run_cases, state, test_file};

/// The fixture's module variables belong to the process, so the files take turns.
#[test]
fn pass_with_the_collector_running_at_every_chance() {
    let contract = std::fs::read_dir(test_file("fixture/contract")).unwrap();
    let mut files: Vec<_> =
        contract.map(|file| format!("fixture/contract/{}", file.unwrap().file_name().display())).collect();
    files.sort();
    for file in files.iter().map(String::as_str).chain(["fixture/cases.lua"]) {
        let run = || {
            let lua = state(&fixture::bindings());
            // It makes too many calls for a whole collection in each, so there the collector only never pauses.
            if file.ends_with("misuse.lua") {
                lua.load("collectgarbage('setpause', 100)").exec().unwrap();
            } else {
                collect_at_every_chance(&lua);
            }
            run_cases(&lua, file);
        };
        std::thread::scope(|scope| scope.spawn(run).join().unwrap());
    }
}
