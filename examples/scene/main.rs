//! A small 2D engine with cocos2d-x's Lua API, and a game that runs on it.
//!
//! `cargo run --release --example scene -- --frames 600 --screenshot out.png`

#![forbid(unsafe_code)]

mod engine;
mod options;
#[cfg(feature = "window")]
mod window;

use std::error::Error;
use std::process::ExitCode;

use engine::Engine;
use options::{Options, USAGE};
#[cfg(feature = "window")]
use window::play_in_window;

fn main() -> ExitCode {
    let options = match Options::parse(std::env::args_os().skip(1)) {
        Ok(options) => options,
        Err(problem) => {
            eprintln!("{problem}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    if options.help {
        println!("{USAGE}");
    } else if let Err(error) = run(&options) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    if let Some(folder) = &options.stubs {
        return Ok(engine::bindings().write_stubs(folder)?);
    }
    let mut engine = Engine::new(options.width, options.height)?;
    engine.run_script(&options.script)?;
    if options.window {
        play_in_window(&mut engine, options.frames)?;
    } else {
        engine.play(options.frames.unwrap_or(600), &options.input)?;
    }
    if let Some(path) = &options.screenshot {
        engine.render()?.save_png(path).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(engine.shut_down()?)
}

#[cfg(not(feature = "window"))]
fn play_in_window(_: &mut Engine, _: Option<u32>) -> Result<(), &'static str> {
    Err("--window needs a build with `--features window`")
}
