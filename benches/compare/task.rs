//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::Result;
use crate::contender::Binding;
use crate::suite::{SUITES, Suite};

pub const USAGE: &str = "\
usage: cargo bench --bench compare -- [SUITE] [--rounds N] [--jit on|off] [--instructions] [--chart FILE.svg]
       cargo bench --bench compare -- [SUITE] [--jit on|off] --exec ours|mlua FILE.lua

The first form compares the contenders, on every suite unless one is named: core, types, scripted, breadth, wide,
compiled, frames or memory. With --instructions it counts them under callgrind, which a busy machine does not disturb.
The second runs one file in this process, for a profiler, on the first suite's classes unless one is named.
The variable ITERATIONS sets the length of each timed loop, and ONLY names the one workload to run.";

const DEFAULT_ROUNDS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Jit {
    On,
    Off,
}

impl Jit {
    pub fn name(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Off => "off",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub rounds: usize,
    pub jit: Jit,
    pub counts_instructions: bool,
}

pub enum Task {
    Compare { suites: Vec<&'static Suite>, settings: Settings, chart: Option<PathBuf> },
    Exec { suite: &'static Suite, binding: Binding, script: PathBuf, jit: Jit },
    ShowUsage,
}

impl Task {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let (mut suite, mut exec, mut chart, mut benching) = (None, None, None, false);
        let mut settings = Settings { rounds: DEFAULT_ROUNDS, jit: Jit::On, counts_instructions: false };
        while let Some(argument) = arguments.next() {
            // Cargo appends `--bench`, which must not pass for a forgotten value.
            let mut value = || {
                let value = arguments.next().filter(|value| value != "--bench");
                value.ok_or_else(|| format!("{argument} lacks a value\n{USAGE}"))
            };
            match argument.as_str() {
                "--bench" => benching = true,
                "--help" | "-h" => return Ok(Self::ShowUsage),
                "--rounds" => {
                    settings.rounds =
                        value()?.parse::<NonZeroUsize>().map_err(|_| "--rounds takes a number above 0")?.get();
                }
                "--jit" => {
                    let name = value()?;
                    settings.jit = [Jit::On, Jit::Off]
                        .into_iter()
                        .find(|jit| jit.name() == name)
                        .ok_or("--jit takes on or off")?;
                }
                "--instructions" => settings.counts_instructions = true,
                "--chart" => chart = Some(PathBuf::from(value()?)),
                "--exec" => exec = Some((Binding::named(&value()?)?, PathBuf::from(value()?))),
                name if suite.is_none() && !name.starts_with('-') => suite = Some(Suite::named(name)?),
                _ => return Err(format!("unexpected argument '{argument}'\n{USAGE}").into()),
            }
        }
        Ok(match exec {
            Some((binding, script)) => {
                Self::Exec { suite: suite.unwrap_or(&SUITES[0]), binding, script, jit: settings.jit }
            }
            None if benching => Self::Compare {
                suites: suite.map_or_else(|| SUITES.iter().collect(), |suite| vec![suite]),
                settings,
                chart,
            },
            // `cargo test --all-targets` runs this too, unoptimised, where timing would be slow and meaningless.
            None => Self::ShowUsage,
        })
    }
}
