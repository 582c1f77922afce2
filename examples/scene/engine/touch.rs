//! Touches, and who hears them.

use mlua::Value;
use tolua_runtime::lend;
use tolua_runtime::prelude::*;

use super::geometry::{Vec2, cc};
use super::node::{Node, Ref};

/// The stages of a touch.
#[derive(LuaClass, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[lua(module = "cc", scoped, prefix = "EVENT_TOUCH_", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Handler {
    Began = 40,
    Moved,
    Ended,
    Cancelled,
}

/// A finger on the screen. It is valid only during the handler's call.
#[derive(LuaClass, Clone, Copy)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Touch {
    start: Vec2,
    previous: Vec2,
    location: Vec2,
}

#[lua_methods]
impl Touch {
    /// Where it is, from the bottom left of the screen.
    pub fn get_location(&self) -> Vec2 {
        self.location
    }

    /// Where it was at the last event.
    pub fn get_previous_location(&self) -> Vec2 {
        self.previous
    }

    /// Where it came down.
    pub fn get_start_location(&self) -> Vec2 {
        self.start
    }

    /// How far it has moved since the last event.
    pub fn get_delta(&self) -> Vec2 {
        cc::p_sub(self.location, self.previous)
    }
}

/// What is being dispatched. It is valid only during the handler's call.
#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Event {
    target: WeakObj<Node>,
    stopped: bool,
}

#[lua_methods]
impl Event {
    /// The node that the listener was added with.
    pub fn get_current_target(&self) -> Option<Obj<Node>> {
        self.target.upgrade()
    }

    /// Keeps the event from the listeners that have not had it yet.
    pub fn stop_propagation(&mut self) {
        self.stopped = true;
    }

    /// Whether `stopPropagation` has been called.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }
}

type TouchHandler = Callback<(Lent<Touch>, Lent<Event>), Value>;

/// Hears of touches. It hears the rest of one only if its `EVENT_TOUCH_BEGAN` handler returns true.
#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct EventListenerTouchOneByOne {
    #[lua(base)]
    counted: Ref,
    handlers: std::collections::BTreeMap<Handler, TouchHandler>,
    swallows: bool,
    disabled: bool,
}

#[lua_methods]
impl EventListenerTouchOneByOne {
    /// Makes a listener with no handlers.
    pub fn create() -> Self {
        Self::default()
    }

    /// Sets the function for one stage of a touch.
    pub fn register_script_handler(&mut self, handler: TouchHandler, stage: Handler) {
        self.handlers.insert(stage, handler);
    }

    /// With true, a touch that it claims goes no further.
    pub fn set_swallow_touches(&mut self, swallows: bool) {
        self.swallows = swallows;
    }

    /// Whether it swallows touches.
    pub fn is_swallow_touches(&self) -> bool {
        self.swallows
    }

    /// Turns it on or off.
    pub fn set_enabled(&mut self, enabled: bool) {
        self.disabled = !enabled;
    }

    /// Whether it is on.
    pub fn is_enabled(&self) -> bool {
        !self.disabled
    }
}

#[derive(LuaTrace, Clone)]
struct Subscription {
    listener: Obj<EventListenerTouchOneByOne>,
    node: Option<WeakObj<Node>>,
    /// 0 for one with a node.
    priority: i32,
}

/// Sends touches to listeners.
#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct EventDispatcher {
    #[lua(base)]
    counted: Ref,
    subscriptions: Vec<Subscription>,
    touch: Option<Touch>,
    claimants: Vec<WeakObj<EventListenerTouchOneByOne>>,
}

#[lua_methods]
impl EventDispatcher {
    /// Adds a listener for as long as `node` lives. Nodes in front hear first.
    pub fn add_event_listener_with_scene_graph_priority(
        &mut self,
        listener: Obj<EventListenerTouchOneByOne>,
        node: &Obj<Node>,
    ) {
        self.subscriptions.push(Subscription { listener, node: Some(node.downgrade()), priority: 0 });
    }

    /// Adds a listener until it is removed. Lower priorities hear first, and the nodes' is 0.
    pub fn add_event_listener_with_fixed_priority(&mut self, listener: Obj<EventListenerTouchOneByOne>, priority: i32) {
        self.subscriptions.push(Subscription { listener, node: None, priority });
    }

    /// Removes a listener.
    pub fn remove_event_listener(&mut self, listener: Option<Obj<EventListenerTouchOneByOne>>) {
        self.subscriptions.retain(|it| Some(&it.listener) != listener.as_ref());
    }

    /// Removes the listeners that were added with a node.
    pub fn remove_event_listeners_for_target(&mut self, node: &Obj<Node>) {
        self.subscriptions.retain(|it| it.node.as_ref().is_none_or(|own| own != node));
    }

    /// Removes every listener.
    pub fn remove_all_event_listeners(&mut self) {
        self.subscriptions.clear();
    }
}

impl EventDispatcher {
    /// Turns the finger's state into events. `nodes` runs from back to front.
    pub fn follow(this: &Obj<Self>, finger: Option<Vec2>, nodes: &[WeakObj<Node>]) -> Result<()> {
        this.borrow_mut().subscriptions.retain(|it| it.node.as_ref().is_none_or(WeakObj::is_alive));
        let last = this.borrow().touch;
        let (stage, touch) = match (last, finger) {
            (None, Some(location)) => (Handler::Began, Touch { start: location, previous: location, location }),
            (Some(last), Some(location)) if location != last.location => {
                (Handler::Moved, Touch { previous: last.location, location, ..last })
            }
            (Some(last), None) => (Handler::Ended, Touch { previous: last.location, ..last }),
            _ => return Ok(()),
        };
        this.borrow_mut().touch = finger.and(Some(touch));
        if stage == Handler::Began {
            this.borrow_mut().claimants.clear();
        }
        Self::dispatch(this, stage, touch, nodes)
    }

    fn dispatch(this: &Obj<Self>, stage: Handler, mut touch: Touch, nodes: &[WeakObj<Node>]) -> Result<()> {
        let mut queue = this.borrow().subscriptions.clone();
        queue
            .sort_by_cached_key(|it| (it.priority, nodes.iter().rev().position(|node| Some(node) == it.node.as_ref())));
        for subscription in queue.into_iter().filter(|it| this.borrow().is_listening(it, stage)) {
            let Subscription { listener, node, .. } = subscription;
            let handler = listener.borrow().handlers.get(&stage).cloned();
            let Some(handler) = handler else { continue };
            let mut event = Event { target: node.unwrap_or_default(), stopped: false };
            let answer = lend(&mut touch, |touch| lend(&mut event, |event| handler.call((touch, event))))?;
            let claims = stage == Handler::Began && !matches!(answer, Value::Nil | Value::Boolean(false));
            if claims {
                this.borrow_mut().claimants.push(listener.downgrade());
            }
            if event.stopped || claims && listener.borrow().swallows {
                break;
            }
        }
        Ok(())
    }

    /// Asked just before each call, because an earlier handler may have removed the listener or its node.
    fn is_listening(&self, Subscription { listener, node, .. }: &Subscription, stage: Handler) -> bool {
        listener.borrow().is_enabled()
            && self.subscriptions.iter().any(|it| it.listener == *listener)
            && node.as_ref().is_none_or(|node| node.upgrade().is_some_and(|node| node.borrow().is_active()))
            && (stage == Handler::Began || self.claimants.iter().any(|claimant| claimant == listener))
    }
}
