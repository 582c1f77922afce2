//! Loaded beside the example. `require "second.NAME"` reaches the other entry points.

use std::cell::RefCell;

use tolua_runtime::entry_point;
use tolua_runtime::prelude::*;

#[derive(LuaClass, Default)]
#[lua(module = "cc")]
struct Sound {
    pub pitch: i32,
    pub done: Option<Callback>,
}

#[lua_methods]
impl Sound {
    #[lua(constructor)]
    fn new() -> Self {
        Self::default()
    }

    pub fn apply(lua: &Lua, function: &mlua::Function) -> Result<mlua::Value> {
        function.call(lua.current_thread())
    }

    pub fn crash() {
        panic!("out of tune");
    }

    /// Keeps both until the thread ends, which is after the state has closed.
    pub fn keep(this: &Obj<Self>, callback: Callback) {
        thread_local!(static KEPT: RefCell<Option<(Obj<Sound>, Callback)>> = const { RefCell::new(None) });
        KEPT.set(Some((this.clone(), callback)));
    }
}

/// Shows when it is dropped.
#[derive(LuaClass)]
struct Witness(String);

#[lua_methods]
impl Witness {
    #[lua(constructor)]
    fn new(name: String) -> Self {
        Self(name)
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

#[lua_module]
mod cc {
    pub static VOLUME: std::sync::atomic::AtomicI32 = std::sync::atomic::AtomicI32::new(5);
}

/// Adds to a class of the C++ host.
#[lua_module(module = "cc", name = "Sprite")]
mod sprite_statics {
    pub static BATCH: std::sync::atomic::AtomicI32 = std::sync::atomic::AtomicI32::new(8);
}

#[derive(LuaClass)]
#[lua(module = "rival", type_name = "cc.Timer")]
struct Timer;

#[derive(LuaClass)]
#[lua(module = "rival", type_name = "cc::Node")]
struct Node;

#[derive(LuaClass)]
#[lua(module = "cc", name = "Node")]
struct Usurper;

fn sound() -> Bindings {
    Bindings::new().class::<Sound>().class::<Witness>().module::<cc::LuaModule>().class_helpers()
}

fn install(lua: &Lua, bindings: &Bindings) -> Result<bool> {
    bindings.install(lua).map(|()| true)
}

entry_point!(second, |lua| install(lua, &sound()));
entry_point!(second_statics, |lua| install(lua, &Bindings::new().module::<sprite_statics::LuaModule>()));
entry_point!(second_timer, |lua| install(lua, &sound().class::<Timer>()));
entry_point!(second_node, |lua| install(lua, &sound().class::<Node>()));
entry_point!(second_usurper, |lua| install(lua, &sound().class::<Usurper>()));
entry_point!(second_panic, |_| -> Result<bool> { panic!("no device") });
