//! Timers that belong to no node.

use std::collections::BTreeMap;

use tolua_runtime::prelude::*;

use super::animation::ROUNDING;
use super::node::Ref;

/// Calls functions at intervals.
#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Scheduler {
    #[lua(base)]
    counted: Ref,
    timers: BTreeMap<u32, Timer>,
    last_id: u32,
}

#[derive(LuaTrace)]
struct Timer {
    handler: Callback<f64>,
    interval: f64,
    waited: f64,
    paused: bool,
}

#[lua_methods]
impl Scheduler {
    /// Calls `handler` every `interval` seconds, or for 0 each frame, with the time since its last call. Returns an id.
    pub fn schedule_script_func(&mut self, handler: Callback<f64>, interval: f64, #[lua(default)] paused: bool) -> u32 {
        self.last_id += 1;
        self.timers.insert(self.last_id, Timer { handler, interval, waited: 0.0, paused });
        self.last_id
    }

    /// Ends the calls with that id, if there are any.
    pub fn unschedule_script_entry(&mut self, id: u32) {
        self.timers.remove(&id);
    }
}

impl Scheduler {
    pub fn advance(this: &Obj<Self>, dt: f64) -> Result<()> {
        let ids: Vec<_> = this.borrow().timers.keys().copied().collect();
        for id in ids {
            let due = this.borrow_mut().timers.get_mut(&id).and_then(|timer| timer.wait(dt));
            if let Some((handler, waited)) = due {
                handler.call(waited)?;
            }
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        self.timers.clear();
    }
}

impl Timer {
    fn wait(&mut self, dt: f64) -> Option<(Callback<f64>, f64)> {
        self.waited += dt;
        let is_due = !self.paused && self.waited + ROUNDING >= self.interval;
        is_due.then(|| (self.handler.clone(), std::mem::take(&mut self.waited)))
    }
}
