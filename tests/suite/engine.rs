//! A small cocos-like engine that the tests of lifetimes, callbacks and overrides share.

use std::cell::RefCell;
use std::collections::HashMap;

use tolua_runtime::prelude::*;

use crate::support::state;

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn log(line: impl Into<String>) {
    LOG.with_borrow_mut(|log| log.push(line.into()));
}

/// What has been logged since the last call.
pub fn logged() -> String {
    LOG.take().join(", ")
}

pub fn engine() -> Lua {
    state(&Bindings::new().class::<Boss>().class::<Widget>().class::<Event>().class_helpers())
}

pub fn alive(class: &str) -> usize {
    tolua_runtime::memory::live_objects().get(class).copied().unwrap_or(0)
}

/// Ordinary collections, as a script's `collectgarbage()` would run them.
pub fn collect(lua: &Lua) {
    for _ in 0..3 {
        lua.gc_collect().unwrap();
        tolua_runtime::memory::run_finalizers(lua).unwrap();
    }
}

#[derive(LuaClass, Default)]
#[lua(module = "cc", refcounted)]
pub struct Ref;

#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Node {
    #[lua(base)]
    counted: Ref,
    pub name: String,
    pub x: f64,
    pub on_touch: Option<Callback<Lent<Event>, bool>>,
    parent: WeakObj<Node>,
    children: Vec<Obj<Node>>,
}

impl Drop for Node {
    fn drop(&mut self) {
        if !self.name.is_empty() {
            log(format!("drop {}", self.name));
        }
    }
}

#[lua_methods]
impl Node {
    pub fn create(#[lua(default)] name: String) -> Self {
        let mut node = Self::default();
        node.name = name;
        node
    }

    pub fn add_child(this: &Obj<Self>, child: Obj<Self>) -> Result<()> {
        child.try_borrow_mut()?.parent = this.downgrade();
        this.try_borrow_mut()?.children.push(child);
        Ok(())
    }

    pub fn remove_from_parent(this: &Obj<Self>) -> Result<()> {
        let parent = std::mem::take(&mut this.try_borrow_mut()?.parent);
        if let Some(parent) = parent.upgrade() {
            parent.try_borrow_mut()?.children.retain(|child| child != this);
        }
        Ok(())
    }

    pub fn get_parent(&self) -> Option<Obj<Self>> {
        self.parent.upgrade()
    }

    pub fn get_children(&self) -> &[Obj<Self>] {
        &self.children
    }

    pub fn take_children(&mut self) -> Vec<Obj<Self>> {
        std::mem::take(&mut self.children)
    }

    #[lua(virtual)]
    pub fn on_update(this: &Obj<Self>, dt: f64) -> Result<()> {
        let children = this.try_borrow()?.children.clone();
        children.iter().try_for_each(|child| child.on_update(dt))
    }

    #[lua(virtual)]
    pub fn describe(&self, prefix: &str) -> String {
        format!("{prefix}node {}", self.name)
    }

    #[lua(virtual, skip)]
    pub fn draw(&self, canvas: &mut Vec<String>) {
        canvas.push(self.name.clone());
    }
}

#[derive(LuaClass, Default)]
#[lua(module = "cc")]
pub struct Sprite {
    #[lua(base)]
    pub node: Node,
}

#[lua_methods]
impl Sprite {
    pub fn create() -> Obj<Self> {
        Obj::default()
    }

    #[lua(override)]
    pub fn on_update(this: &Obj<Self>, dt: f64) -> Result<()> {
        this.try_borrow_mut()?.node.x += dt;
        Node::on_update(this.as_base(), dt)
    }

    #[lua(override)]
    pub fn describe(&self, prefix: &str) -> String {
        format!("sprite, {}", self.node.describe(prefix))
    }
}

/// Overrides only what its base does not.
#[derive(LuaClass, Default)]
#[lua(module = "cc")]
pub struct Boss(#[lua(base)] Sprite);

#[lua_methods]
impl Boss {
    pub fn create() -> Self {
        Self::default()
    }

    #[lua(override, skip)]
    pub fn draw(&self, canvas: &mut Vec<String>) {
        canvas.push(format!("boss at {}", self.0.node.x));
    }
}

#[derive(LuaClass, Default)]
pub struct Event {
    pub x: f64,
    pub notes: Vec<String>,
}

#[derive(LuaTrace)]
enum Behaviour {
    Script { handlers: Vec<(String, Callback)> },
}

/// An object that Lua owns, with a handle or a callback in each sort of place.
#[derive(LuaClass, Default)]
#[lua(rename_all = "camelCase")]
pub struct Widget {
    pub name: String,
    pub on_click: Option<Callback<(), i32>>,
    pub on_drop: Option<Callback>,
    pub children: Vec<Obj<Widget>>,
    pub named: HashMap<String, Obj<Widget>>,
    behaviour: Option<Box<Behaviour>>,
    hidden: std::sync::Mutex<Option<Callback<(), i32>>>,
}

#[lua_methods]
impl Widget {
    pub fn new(#[lua(default)] name: String) -> Self {
        let mut widget = Self::default();
        widget.name = name;
        widget
    }

    pub fn add_child(&mut self, child: Obj<Self>) {
        self.children.push(child);
    }

    /// Adds a child that no script has seen.
    pub fn add_helper(&mut self, on_click: Callback<(), i32>) {
        let mut helper = Self::default();
        helper.on_click = Some(on_click);
        self.children.push(Obj::new(helper));
    }

    pub fn behave(&mut self, handler: Callback) {
        self.behaviour = Some(Box::new(Behaviour::Script { handlers: vec![("any".to_owned(), handler)] }));
    }

    pub fn hide(&self, callback: Option<Callback<(), i32>>) {
        *self.hidden.lock().unwrap() = callback;
    }

    pub fn click(this: &Obj<Self>) -> Result<Option<i32>> {
        let callback = this.try_borrow()?.on_click.clone().or_else(|| this.borrow().hidden.lock().unwrap().clone());
        callback.map(|callback| callback.call(())).transpose()
    }
}

impl Drop for Widget {
    fn drop(&mut self) {
        if !self.name.is_empty() {
            let children = self.children.iter().filter(|child| child.is_alive()).count();
            log(format!("drop {} with {children}", self.name));
        }
        if let Some(Err(error)) = self.on_drop.as_ref().map(|callback| callback.call(())) {
            log(error.to_string());
        }
    }
}
