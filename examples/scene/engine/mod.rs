//! The engine: its bindings and its frame loop.
//!
//! One rule runs through it. A method that may run a script takes `this: &Obj<Self>`, copies out what it needs, and
//! holds no borrow during the call.

// Lua's API decides the signatures, and scripts' numbers are narrowed for drawing.
#![allow(clippy::needless_pass_by_value, clippy::unused_self, clippy::cast_possible_truncation, clippy::cast_sign_loss)]

mod actions;
mod animation;
mod canvas;
mod director;
mod draw_node;
mod geometry;
mod input;
mod label;
mod layers;
mod node;
mod scheduler;
mod scripts;
mod sprite;
mod timing;
mod touch;
mod tree;

use std::path::Path;

use tiny_skia::Pixmap;
use tolua_runtime::cocos::drain_pool;
use tolua_runtime::prelude::*;

use director::Director;
use geometry::Size;
pub use geometry::Vec2;
pub use input::Input;

/// The step is fixed, so that a run can be repeated exactly.
const FRAME_SECONDS: f64 = 1.0 / 60.0;

/// Everything that scripts see.
pub fn bindings() -> Bindings {
    let bindings = Bindings::new()
        .class_helpers()
        .module::<geometry::cc::LuaModule>()
        .class::<Director>()
        .class::<layers::LayerColor>()
        .class::<layers::LayerGradient>()
        .class::<sprite::Sprite>()
        .class::<label::Label>()
        .class::<draw_node::DrawNode>()
        .class::<touch::EventListenerTouchOneByOne>();
    actions::add_to(bindings)
}

pub struct Engine {
    director: Obj<Director>,
    lua: Lua,
}

impl Engine {
    pub fn new(width: u16, height: u16) -> Result<Self> {
        let lua = Lua::new();
        bindings().install(&lua)?;
        let director = Obj::new(Director::with_size(Size { width: width.into(), height: height.into() }));
        lua.set_app_data(director.downgrade());
        Ok(Self { director, lua })
    }

    /// Runs a game's first file. Its modules and images are looked for beside it.
    pub fn run_script(&self, path: &Path) -> Result<()> {
        scripts::run(&self.lua, path)
    }

    /// Advances one frame. `finger` is where the screen is being touched, if it is.
    pub fn frame(&mut self, finger: Option<Vec2>) -> Result<()> {
        let outcome = Director::advance(&self.director, finger, FRAME_SECONDS);
        drain_pool(&self.lua);
        outcome
    }

    /// Advances that many frames, or until the game ends itself.
    pub fn play(&mut self, frames: u32, input: &Input) -> Result<()> {
        let screen = self.director.borrow().get_win_size();
        for frame in 0..frames {
            if self.has_ended() {
                break;
            }
            self.frame(input.finger(frame, screen))?;
        }
        Ok(())
    }

    pub fn has_ended(&self) -> bool {
        self.director.borrow().has_ended()
    }

    pub fn render(&self) -> Result<Pixmap> {
        let director = self.director.borrow();
        canvas::render(director.get_running_scene().as_ref().map(Obj::as_base), director.get_win_size())
    }

    /// Takes the scene off the stage, so that its handlers hear of it, and frees all that the engine holds.
    pub fn shut_down(&mut self) -> Result<()> {
        let outcome = Director::clear(&self.director);
        drain_pool(&self.lua);
        outcome
    }
}
