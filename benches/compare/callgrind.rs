//! Instruction counts. Callgrind writes a profile at each reading of the clock, so one run covers every workload.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::contender::output_of;
use crate::measurements::Measurements;

/// `timing.lua` reads the clock before and after a warm-up, and again around the round that counts.
const PROFILES_PER_WORKLOAD: usize = 4;
const DEFAULT_ITERATIONS: &str = "20000";

/// Runs `command`, and leaves a profile for each workload in `target/tmp/callgrind/NAME`, for `callgrind_annotate`.
pub fn count(command: &Command, name: &str) -> Result<Measurements> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("callgrind").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let parts = folder.join("parts");
    fs::create_dir_all(&parts)?;
    let output = output_of(
        Command::new("valgrind")
            .args(["--quiet", "--tool=callgrind", "--dump-before=clock", "--smc-check=all-non-file"])
            .arg(format!("--callgrind-out-file={}", parts.join("part").display()))
            .arg(command.get_program())
            .args(command.get_args())
            .envs(command.get_envs().filter_map(|(key, value)| Some((key, value?))))
            .env("COUNTING", "1")
            .env("ITERATIONS", env::var_os("ITERATIONS").unwrap_or_else(|| DEFAULT_ITERATIONS.into())),
    )?;
    let mut measurements = Measurements::parse(&output)?;
    for (place, row) in (1..).zip(&mut measurements.rows) {
        let (profile, iterations) = (folder.join(&row.workload), row.cost);
        fs::rename(parts.join(format!("part.{}", place * PROFILES_PER_WORKLOAD)), &profile)?;
        row.cost = total_of(&profile)? / iterations;
    }
    fs::remove_dir_all(parts)?;
    Ok(measurements)
}

fn total_of(profile: &Path) -> Result<f64> {
    let text = fs::read_to_string(profile)?;
    let total = text.lines().find_map(|line| line.strip_prefix("totals: "));
    Ok(total.ok_or("callgrind's profile has no total")?.parse()?)
}
