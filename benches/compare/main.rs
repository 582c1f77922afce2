//! Times the same Lua workloads on our bindings, on mlua's `UserData` and on the real tolua++.

#![deny(unsafe_code)]

#[path = "../../examples/fixture/api.rs"]
mod api;
mod callgrind;
mod chart;
mod compiled;
mod contender;
mod frames;
mod measurements;
mod mlua_peer;
mod report;
mod scripted;
mod suite;
mod task;
mod types;
mod wide;

use std::process::ExitCode;

use chart::Chart;
use contender::{Binding, Contender};
use measurements::Measurements;
use report::Report;
use suite::{Method, Suite};
use task::{Jit, Settings, Task};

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
        Task::Compare { suites, settings, chart } => {
            let show = |suite| compare(suite, settings).inspect(|report| println!("{report}"));
            let reports = suites.into_iter().map(show).collect::<Result<Vec<_>>>()?;
            let Some(path) = chart else { return Ok(()) };
            std::fs::write(&path, Chart(&reports).to_string())
                .map_err(|error| format!("cannot write {}: {error}", path.display()).into())
        }
        Task::Exec { suite, binding, script, jit } => binding.exec(suite, &script, jit),
        Task::ShowUsage => {
            println!("{}", task::USAGE);
            Ok(())
        }
    }
}

fn compare(suite: &Suite, settings: Settings) -> Result<Report> {
    let (unit, rounds) = match suite.method {
        Method::Weighed { .. } => ("Bytes an object, as the growth of the resident set", 1),
        Method::Framed { .. } => ("Microseconds a frame, the best of all rounds", settings.rounds),
        Method::Timed { .. } if settings.counts_instructions => ("Instructions an iteration", 1),
        Method::Timed { .. } => ("Nanoseconds an iteration, the best of all rounds", settings.rounds),
    };
    let contenders = Contender::all_for(suite)?;
    // Taking turns spreads the machine's noisy spells over all the contenders.
    let best = best_of(rounds, || contenders.iter().map(|contender| contender.measure(suite, settings)).collect())?;
    let jit = if cfg!(feature = "luajit") && settings.jit == Jit::Off { " with the JIT off" } else { "" };
    let title = format!("{} on {VM}{jit}", suite.name);
    let mut report = Report::new(title, unit, contenders.iter().map(Contender::name).zip(best))?;
    // With `ONLY` set, the floor's script would run nothing.
    if let (Method::Timed { floor: Some(script) }, None) = (&suite.method, std::env::var_os("ONLY")) {
        let script = suite::workloads_folder().join(script);
        let floor = best_of(rounds, || Ok(vec![Contender::Linked(Binding::Mlua).time(suite, &script, settings)?]))?;
        report.floor = Some(floor[0].rows[0].cost);
    }
    Ok(report)
}

fn best_of(rounds: usize, measure_each: impl Fn() -> Result<Vec<Measurements>>) -> Result<Vec<Measurements>> {
    let mut best = measure_each()?;
    for _ in 1..rounds {
        for (best, latest) in best.iter_mut().zip(measure_each()?) {
            best.keep_best(&latest)?;
        }
    }
    Ok(best)
}
