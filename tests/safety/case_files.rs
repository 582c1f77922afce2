//! The contract's cases again, with the collector running at every chance.

use crate::fixture;
use crate::specimen::collect_at_every_chance;
use crate::support::{case_files, run_cases, state};

/// The fixture's module variables belong to the process, so the files take turns.
#[test]
fn pass_with_the_collector_running_at_every_chance() {
    for file in &case_files() {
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
