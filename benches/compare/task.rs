//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::Result;
use crate::contender::Binding;
use crate::suite::{SUITES, Suite};

pub const USAGE: &str = "\
usage: cargo bench --bench compare -- [SUITE] [--rounds N]
       cargo bench --bench compare -- [SUITE] --exec ours|mlua FILE.lua

The first form compares the contenders, on every suite unless one is named.
The second runs one file in this process, for a profiler, on the first suite's classes unless one is named.
The variable ITERATIONS sets the length of each timed loop.";

const DEFAULT_ROUNDS: usize = 5;

pub enum Task {
    Compare { suites: Vec<&'static Suite>, rounds: usize },
    Exec { suite: &'static Suite, binding: Binding, script: PathBuf },
    ShowUsage,
}

impl Task {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let (mut suite, mut exec, mut rounds, mut benching) = (None, None, DEFAULT_ROUNDS, false);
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
                    rounds = value()?.parse::<NonZeroUsize>().map_err(|_| "--rounds takes a number above 0")?.get();
                }
                "--exec" => exec = Some((Binding::named(&value()?)?, PathBuf::from(value()?))),
                name if suite.is_none() && !name.starts_with('-') => suite = Some(Suite::named(name)?),
                _ => return Err(format!("unexpected argument '{argument}'\n{USAGE}").into()),
            }
        }
        Ok(match exec {
            Some((binding, script)) => Self::Exec { suite: suite.unwrap_or(&SUITES[0]), binding, script },
            None if benching => {
                Self::Compare { suites: suite.map_or_else(|| SUITES.iter().collect(), |suite| vec![suite]), rounds }
            }
            // `cargo test --all-targets` runs this too, unoptimised, where timing would be slow and meaningless.
            None => Self::ShowUsage,
        })
    }
}
