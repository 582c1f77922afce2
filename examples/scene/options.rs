//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::engine::{Input, Vec2};

pub const USAGE: &str = "\
Usage: scene [OPTIONS]

  --script FILE      the game to run; by default the bundled one
  --frames N         how many frames to run, at 60 a second; by default 600
  --screenshot FILE  save the last frame as a PNG
  --size WxH         the size of the screen; by default 960x640
  --tap FRAME:X,Y    touch there, from the bottom left, in place of the sweeping finger; may be repeated
  --no-input         do not touch the screen
  --stubs FOLDER     write the engine's types for the Lua language server, and run nothing
  --window           play with the mouse until Escape; needs `--features window`";

pub struct Options {
    pub script: PathBuf,
    pub frames: Option<u32>,
    pub screenshot: Option<PathBuf>,
    pub stubs: Option<PathBuf>,
    pub width: u16,
    pub height: u16,
    pub input: Input,
    pub window: bool,
    pub help: bool,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Result<Self, String> {
        let mut options = Self {
            script: concat!(env!("CARGO_MANIFEST_DIR"), "/examples/scene/game/main.lua").into(),
            frames: None,
            screenshot: None,
            stubs: None,
            width: 960,
            height: 640,
            input: Input::Sweep,
            window: false,
            help: false,
        };
        while let Some(flag) = arguments.next() {
            let flag = flag.to_string_lossy();
            let mut value = || arguments.next().ok_or_else(|| format!("{flag} needs a value"));
            match &*flag {
                "--script" => options.script = value()?.into(),
                "--screenshot" => options.screenshot = Some(value()?.into()),
                "--stubs" => options.stubs = Some(value()?.into()),
                "--frames" => options.frames = Some(parsed(&value()?, "a number of frames", |it| it.parse().ok())?),
                "--size" => (options.width, options.height) = parsed(&value()?, "a size up to 8192x8192", size)?,
                "--tap" => {
                    let tap = parsed(&value()?, "a tap such as 30:480,320", tap)?;
                    match &mut options.input {
                        Input::Taps(taps) => taps.push(tap),
                        Input::Sweep => options.input = Input::Taps(vec![tap]),
                    }
                }
                "--no-input" => options.input = Input::Taps(Vec::new()),
                "--window" => options.window = true,
                "--help" | "-h" => options.help = true,
                _ => return Err(format!("unknown option {flag}")),
            }
        }
        Ok(options)
    }
}

fn parsed<T>(text: &OsString, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, String> {
    text.to_str().and_then(parse).ok_or_else(|| format!("'{}' is not {wanted}", text.display()))
}

fn size(text: &str) -> Option<(u16, u16)> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=8192).contains(side));
    let (width, height) = text.split_once('x')?;
    side(width).zip(side(height))
}

fn tap(text: &str) -> Option<(u32, Vec2)> {
    let (frame, place) = text.split_once(':')?;
    let (x, y) = place.split_once(',')?;
    Some((frame.parse().ok()?, Vec2 { x: x.parse().ok()?, y: y.parse().ok()? }))
}
