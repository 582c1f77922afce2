//! Times the same Lua workloads on our bindings, on mlua's `UserData` and on the real tolua++.

#[path = "../../examples/fixture/api.rs"]
mod api;
mod contender;
mod mlua_peer;
mod report;
mod suite;
mod task;
mod timings;

use std::process::ExitCode;

use contender::Contender;
use report::Report;
use suite::Suite;
use task::Task;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const VM: &str = if cfg!(feature = "luajit") {
    "LuaJIT"
} else if cfg!(feature = "lua51") {
    "Lua 5.1"
} else {
    "Lua 5.4"
};

fn main() -> ExitCode {
    match Task::parse(std::env::args().skip(1)).and_then(perform) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn perform(task: Task) -> Result<()> {
    match task {
        Task::Compare { suites, rounds } => suites.into_iter().try_for_each(|suite| compare(suite, rounds)),
        Task::Exec { suite, binding, script } => binding.exec(suite, &script),
        Task::ShowUsage => {
            println!("{}", task::USAGE);
            Ok(())
        }
    }
}

fn compare(suite: &Suite, rounds: usize) -> Result<()> {
    let contenders = Contender::all_for(suite)?;
    // Taking turns spreads the machine's noisy spells over all the contenders.
    let measure_each = || contenders.iter().map(|contender| contender.measure(suite)).collect::<Result<Vec<_>>>();
    let mut best = measure_each()?;
    for _ in 1..rounds {
        for (best, latest) in best.iter_mut().zip(measure_each()?) {
            best.keep_best(&latest)?;
        }
    }
    let report = Report::new(contenders.iter().map(Contender::name).zip(best))?;
    println!("## {} on {VM}\n\nNanoseconds an iteration; rounds: {rounds}, best kept.\n\n{report}", suite.name);
    Ok(())
}
