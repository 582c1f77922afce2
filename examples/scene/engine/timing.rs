//! What a node does each frame: its actions and its update.

use tolua_runtime::prelude::*;

use super::actions::Action;
use super::animation::Animation;
use super::director::Director;
use super::node::Node;
use super::scheduler::Scheduler;
use super::touch::EventDispatcher;

#[derive(LuaTrace, Default)]
pub struct Timing {
    runs: Vec<Run>,
    runs_started: u64,
    update: Option<Update>,
    paused: bool,
}

/// One action on one node.
#[derive(LuaTrace)]
struct Run {
    id: u64,
    action: Obj<Action>,
    /// Taken out while it advances, since it may call a script.
    progress: Option<Animation>,
}

#[derive(LuaTrace, Clone)]
struct Update {
    priority: i32,
    /// With none, the virtual `update` is called.
    handler: Option<Callback<f64>>,
}

#[lua_methods(handle_trait = "NodeTiming")]
impl Node {
    /// Starts an action, which advances while the node is in the running scene, and returns it.
    pub fn run_action(&mut self, action: Obj<Action>) -> Obj<Action> {
        self.timing.runs_started += 1;
        let progress = Some(action.borrow().animation());
        self.timing.runs.push(Run { id: self.timing.runs_started, action: action.clone(), progress });
        action
    }

    /// Stops an action where it is.
    pub fn stop_action(&mut self, action: Option<Obj<Action>>) {
        self.timing.runs.retain(|run| Some(&run.action) != action.as_ref());
    }

    /// Stops the first action with that tag.
    pub fn stop_action_by_tag(&mut self, tag: i32) {
        self.stop_action(self.get_action_by_tag(tag));
    }

    /// Stops every action where it is.
    pub fn stop_all_actions(&mut self) {
        self.timing.runs.clear();
    }

    /// The first running action with that tag.
    pub fn get_action_by_tag(&self, tag: i32) -> Option<Obj<Action>> {
        self.timing.runs.iter().map(|run| &run.action).find(|action| action.borrow().get_tag() == tag).cloned()
    }

    /// How many actions are running.
    pub fn get_number_of_running_actions(&self) -> usize {
        self.timing.runs.len()
    }

    /// Calls `handler` each frame with the seconds that have passed. Lower priorities go first.
    pub fn schedule_update_with_priority_lua(&mut self, handler: Callback<f64>, #[lua(default)] priority: i32) {
        self.timing.update = Some(Update { priority, handler: Some(handler) });
    }

    /// Calls `handler` each frame, or with none the node's own `update`.
    pub fn schedule_update(&mut self, handler: Option<Callback<f64>>) {
        self.timing.update = Some(Update { priority: 0, handler });
    }

    /// Ends those calls.
    pub fn unschedule_update(&mut self) {
        self.timing.update = None;
    }

    /// For a subclass to override. After `scheduleUpdate()` it runs each frame, with the seconds that have passed.
    #[lua(virtual)]
    pub fn update(_this: &Obj<Self>, _dt: f64) {}

    /// Suspends its own actions, update and touches.
    pub fn pause(&mut self) {
        self.timing.paused = true;
    }

    /// Undoes `pause`.
    pub fn resume(&mut self) {
        self.timing.paused = false;
    }

    /// The director's scheduler.
    pub fn get_scheduler(&self, lua: &Lua) -> Result<Obj<Scheduler>> {
        Ok(Director::get_instance(lua)?.borrow().get_scheduler())
    }

    /// The director's event dispatcher.
    pub fn get_event_dispatcher(&self, lua: &Lua) -> Result<Obj<EventDispatcher>> {
        Ok(Director::get_instance(lua)?.borrow().get_event_dispatcher())
    }
}

impl Node {
    pub fn is_active(&self) -> bool {
        self.is_running() && !self.timing.paused
    }

    pub fn has_run(&self, id: u64) -> bool {
        self.timing.runs.iter().any(|run| run.id == id)
    }
}

/// Advances the actions of all the nodes, then runs their updates. One that a script has removed is passed over.
pub fn advance(nodes: &[WeakObj<Node>], dt: f64) -> Result<()> {
    let active = |node: &WeakObj<Node>| node.upgrade().filter(|node| node.borrow().is_active());
    nodes.iter().filter_map(active).try_for_each(|node| advance_actions(&node, dt))?;

    let mut by_priority: Vec<_> =
        nodes.iter().filter_map(|node| Some((active(node)?.borrow().timing.update.as_ref()?.priority, node))).collect();
    by_priority.sort_by_key(|(priority, _)| *priority);
    for node in by_priority.into_iter().filter_map(|(_, node)| active(node)) {
        let update = node.borrow().timing.update.clone();
        match update.map(|update| update.handler) {
            Some(Some(handler)) => handler.call(dt)?,
            Some(None) => node.update(dt)?,
            None => {}
        }
    }
    Ok(())
}

fn advance_actions(node: &Obj<Node>, dt: f64) -> Result<()> {
    let ids: Vec<_> = node.borrow().timing.runs.iter().map(|run| run.id).collect();
    for id in ids {
        let swap = |progress| {
            let mut node = node.borrow_mut();
            std::mem::replace(&mut node.timing.runs.iter_mut().find(|run| run.id == id)?.progress, progress)
        };
        let Some(mut progress) = swap(None) else { continue };
        if progress.advance(node, id, dt)?.is_some() {
            node.borrow_mut().timing.runs.retain(|run| run.id != id);
        } else {
            swap(Some(progress));
        }
    }
    Ok(())
}
