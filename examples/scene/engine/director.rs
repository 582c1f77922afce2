//! The running scene, and the order of a frame's work.

use tolua_runtime::prelude::*;

use super::geometry::{Size, Vec2};
use super::layers::Scene;
use super::node::{Node, Ref};
use super::scheduler::Scheduler;
use super::touch::EventDispatcher;
use super::{timing, tree};

/// Runs the game. There is one.
#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Director {
    #[lua(base)]
    counted: Ref,
    size: Size,
    running: Option<Obj<Scene>>,
    /// The last one runs from the next frame on.
    stack: Vec<Obj<Scene>>,
    scheduler: Obj<Scheduler>,
    dispatcher: Obj<EventDispatcher>,
    frames: u32,
    ended: bool,
}

#[lua_methods]
impl Director {
    /// The director.
    pub fn get_instance(lua: &Lua) -> Result<Obj<Self>> {
        let director = lua.app_data_ref::<WeakObj<Self>>().and_then(|director| director.upgrade());
        director.ok_or_else(|| mlua::Error::runtime("the engine has stopped"))
    }

    /// Starts with a scene, at the next frame.
    pub fn run_with_scene(&mut self, scene: Obj<Scene>) {
        self.replace_scene(scene);
    }

    /// Changes to another scene, at the next frame.
    pub fn replace_scene(&mut self, scene: Obj<Scene>) {
        self.stack.pop();
        self.stack.push(scene);
    }

    /// Changes to another scene, and keeps this one for `popScene`.
    pub fn push_scene(&mut self, scene: Obj<Scene>) {
        self.stack.push(scene);
    }

    /// Goes back to the scene before, or with none ends the game.
    pub fn pop_scene(&mut self) {
        self.stack.pop();
        self.ended |= self.stack.is_empty();
    }

    /// The scene on the stage; nil before the first frame.
    pub fn get_running_scene(&self) -> Option<Obj<Scene>> {
        self.running.clone()
    }

    /// The size of the screen.
    pub fn get_win_size(&self) -> Size {
        self.size
    }

    /// The size of what can be seen, which is the whole screen.
    pub fn get_visible_size(&self) -> Size {
        self.size
    }

    /// The bottom left corner of what can be seen.
    pub fn get_visible_origin(&self) -> Vec2 {
        Vec2::default()
    }

    /// The seconds that a frame takes.
    pub fn get_delta_time(&self) -> f64 {
        super::FRAME_SECONDS
    }

    /// How many frames have run.
    pub fn get_total_frames(&self) -> u32 {
        self.frames
    }

    /// The scheduler.
    pub fn get_scheduler(&self) -> Obj<Scheduler> {
        self.scheduler.clone()
    }

    /// The event dispatcher.
    pub fn get_event_dispatcher(&self) -> Obj<EventDispatcher> {
        self.dispatcher.clone()
    }

    /// Ends the game after this frame.
    pub fn end_to_lua(&mut self) {
        self.ended = true;
    }
}

impl Director {
    pub fn with_size(size: Size) -> Self {
        Self { size, ..Self::default() }
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn advance(this: &Obj<Self>, finger: Option<Vec2>, dt: f64) -> Result<()> {
        Self::change_scene(this)?;
        let (scheduler, dispatcher) = (this.borrow().get_scheduler(), this.borrow().get_event_dispatcher());
        let nodes = this.borrow().nodes();
        EventDispatcher::follow(&dispatcher, finger, &nodes)?;
        timing::advance(&nodes, dt)?;
        Scheduler::advance(&scheduler, dt)?;
        this.borrow_mut().frames += 1;
        Ok(())
    }

    pub fn clear(this: &Obj<Self>) -> Result<()> {
        this.borrow_mut().stack.clear();
        let outcome = Self::change_scene(this);
        let director = this.borrow();
        director.scheduler.borrow_mut().clear();
        director.dispatcher.borrow_mut().remove_all_event_listeners();
        outcome
    }

    /// Weak, so that a node that a script removes dies at once.
    fn nodes(&self) -> Vec<WeakObj<Node>> {
        self.running.iter().flat_map(|scene| tree::in_draw_order(scene.as_base())).map(|it| it.downgrade()).collect()
    }

    fn change_scene(this: &Obj<Self>) -> Result<()> {
        let (old, new) = (this.borrow().running.clone(), this.borrow().stack.last().cloned());
        if old == new {
            return Ok(());
        }
        if let Some(old) = old {
            let is_kept = this.borrow().stack.contains(&old);
            tree::leave(old.as_base(), !is_kept)?;
        }
        this.borrow_mut().running.clone_from(&new);
        new.map_or(Ok(()), |scene| tree::enter(scene.as_base()))
    }
}
