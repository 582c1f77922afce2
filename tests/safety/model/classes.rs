//! The classes under test, and the ledger of their drops.

use std::cell::RefCell;

use tolua_runtime::mlua::{FromLua, Function, IntoLua, Value};
use tolua_runtime::prelude::*;

pub type Id = usize;

/// Returns its serial number, and puts what it has captured in the register that it is given.
pub type Click = Callback<Option<usize>, i64>;

/// The text of a destructor's deliberate panic.
pub const BOMB: &str = "a destructor's panic";

thread_local! {
    /// How often each object has been dropped.
    pub static DROPS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    /// What destructors were told when their callbacks failed.
    pub static LOST_CALLBACKS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    /// An object that a finalizer has handed to Rust.
    pub static SHELTERED: RefCell<Option<Handle>> = const { RefCell::new(None) };
    /// A weak handle that is to be upgraded once, after this many more chances.
    pub static WATCHED: RefCell<Option<(usize, WeakHandle)>> = const { RefCell::new(None) };
}

/// A chance to upgrade the watched handle, whose object then goes to the shelter.
pub fn watch() {
    match WATCHED.take() {
        Some((0, weak)) => SHELTERED.set(weak.upgrade()),
        later => WATCHED.set(later.map(|(chances, weak)| (chances - 1, weak))),
    }
}

pub fn next_id() -> Id {
    DROPS.with_borrow(Vec::len)
}

pub fn is_dropped(id: Id) -> bool {
    DROPS.with_borrow(|drops| drops[id] > 0)
}

/// Skips the panic hook, which in the fuzzer aborts.
fn panic_quietly(text: &'static str) {
    std::panic::resume_unwind(Box::new(text));
}

#[derive(LuaTrace)]
pub struct Body {
    pub id: Id,
    pub children: Vec<Handle>,
    pub on_click: Option<Click>,
    is_bomb: bool,
}

impl Default for Body {
    fn default() -> Self {
        let id = next_id();
        DROPS.with_borrow_mut(|drops| drops.push(0));
        Self { id, children: Vec::new(), on_click: None, is_bomb: false }
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        DROPS.with_borrow_mut(|drops| drops[self.id] += 1);
        watch();
        if let Some(Err(error)) = self.on_click.as_ref().map(|click| click.call(None)) {
            LOST_CALLBACKS.with_borrow_mut(|lost| lost.push(format!("object {}: {error}", self.id)));
        }
        if self.is_bomb {
            panic_quietly(BOMB);
        }
    }
}

#[derive(LuaTrace, Clone)]
pub enum Handle {
    Node(Obj<Node>),
    Actor(Obj<Actor>),
}

pub enum WeakHandle {
    Node(WeakObj<Node>),
    Actor(WeakObj<Actor>),
}

impl Handle {
    fn either(node: Option<Obj<Node>>, actor: Option<Obj<Actor>>) -> Option<Self> {
        node.map(Self::Node).or(actor.map(Self::Actor))
    }

    pub fn read<R>(&self, read: impl FnOnce(&Body) -> R) -> Result<R> {
        Ok(match self {
            Self::Node(node) => read(&node.try_borrow()?.body),
            Self::Actor(actor) => read(&actor.try_borrow()?.body),
        })
    }

    pub fn write<R>(&self, write: impl FnOnce(&mut Body) -> R) -> Result<R> {
        Ok(match self {
            Self::Node(node) => write(&mut node.try_borrow_mut()?.body),
            Self::Actor(actor) => write(&mut actor.try_borrow_mut()?.body),
        })
    }

    pub fn destroy(&self) {
        match self {
            Self::Node(node) => node.destroy(),
            Self::Actor(actor) => actor.destroy(),
        }
    }

    pub fn downgrade(&self) -> WeakHandle {
        match self {
            Self::Node(node) => WeakHandle::Node(node.downgrade()),
            Self::Actor(actor) => WeakHandle::Actor(actor.downgrade()),
        }
    }
}

impl WeakHandle {
    pub fn upgrade(&self) -> Option<Handle> {
        match self {
            Self::Node(node) => node.upgrade().map(Handle::Node),
            Self::Actor(actor) => actor.upgrade().map(Handle::Actor),
        }
    }
}

impl IntoLua for Handle {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        match self {
            Self::Node(node) => node.into_lua(lua),
            Self::Actor(actor) => actor.into_lua(lua),
        }
    }
}

impl FromLua for Handle {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Obj::from_lua(value.clone(), lua).map(Self::Node).or_else(|_| Obj::from_lua(value, lua).map(Self::Actor))
    }
}

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value)]
pub struct Point {
    pub x: i64,
}

/// The two kinds of ownership cannot share a base, so they share this.
macro_rules! class {
    ($(#[$options:meta])* $name:ident, $constructor:ident) => {
        #[derive(LuaClass, Default)]
        $(#[$options])*
        pub struct $name {
            pub position: Point,
            pub path: [Point; 2],
            body: Body,
        }

        #[lua_methods]
        impl $name {
            pub fn $constructor() -> Self {
                Self::default()
            }

            pub fn id(&self) -> Id {
                self.body.id
            }

            pub fn adopt(&mut self, node: Option<Obj<Node>>, actor: Option<Obj<Actor>>) {
                self.body.children.extend(Handle::either(node, actor));
            }

            /// Adds a child that no script has seen.
            pub fn spawn(&mut self, is_actor: bool, on_click: Click) {
                let child = if is_actor { Handle::Actor(Obj::default()) } else { Handle::Node(Obj::default()) };
                child.write(|body| body.on_click = Some(on_click)).unwrap();
                self.body.children.push(child);
            }

            pub fn disown(&mut self, place: usize) {
                self.body.children.remove(place);
            }

            pub fn child(&self, place: usize) -> (Option<Obj<Node>>, Option<Obj<Actor>>) {
                match self.body.children[place].clone() {
                    Handle::Node(node) => (Some(node), None),
                    Handle::Actor(actor) => (None, Some(actor)),
                }
            }

            pub fn listen(&mut self, on_click: Option<Click>) {
                self.body.on_click = on_click;
            }

            pub fn click(&self, register: Option<usize>) -> Result<Option<i64>> {
                self.body.on_click.as_ref().map(|click| click.call(register)).transpose()
            }

            pub fn arm(&mut self) {
                self.body.is_bomb = true;
            }

            pub fn reading(&self, script: Callback, panics: bool) -> Result<()> {
                script.call(()).map(|()| finish(panics))
            }

            pub fn writing(&mut self, script: Function, panics: bool) -> Result<()> {
                script.call(()).map(|()| finish(panics))
            }

            pub fn holding(_this: &Obj<Self>, script: Callback, panics: bool) -> Result<()> {
                script.call(()).map(|()| finish(panics))
            }

            pub fn shelter(node: Option<Obj<Node>>, actor: Option<Obj<Actor>>) {
                SHELTERED.set(Handle::either(node, actor));
            }
        }
    };
}

fn finish(panics: bool) {
    if panics {
        panic_quietly("on purpose");
    }
}

class!(Node, new);
class!(
    #[lua(refcounted)]
    Actor,
    create
);

/// Its base does not lie at its start.
#[derive(LuaClass, Default)]
#[repr(C)]
pub struct Sprite {
    pub alpha: f64,
    #[lua(base)]
    node: Node,
}

#[lua_methods]
impl Sprite {
    pub fn new() -> Self {
        Self::default()
    }
}
