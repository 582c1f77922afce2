//! Virtual methods, and scripts that re-enter the engine from them.

use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use tolua_runtime::cocos::drain_pool;
use tolua_runtime::mlua::VmState;
use tolua_runtime::prelude::*;

use crate::engine::{Boss, Node, NodeExt, Sprite, alive, engine, logged};
use crate::fixture;
use crate::support::{expecting, run, run_cases, state};

fn node(lua: &Lua, script: &str) -> Obj<Node> {
    lua.load(script).eval().unwrap()
}

#[test]
fn with_no_script_the_most_derived_rust_version_runs() {
    let boss: Obj<Node> = Obj::new(Boss::default()).upcast();
    boss.on_update(2.0).unwrap();
    assert_eq!(boss.describe("a ").unwrap(), "sprite, a node ");
    let mut canvas = Vec::new();
    boss.draw(&mut canvas).unwrap();
    Obj::new(Sprite { node: Node::create("plain".into()) }).draw(&mut canvas).unwrap();
    assert_eq!(canvas, ["boss at 2", "plain"]);
}

#[test]
fn a_lua_subclass_overrides_and_calls_super_through_three_levels() {
    let lua = engine();
    let script = "local A = class('A', cc.Sprite)
        function A:describe(prefix) return 'A, ' .. cc.Sprite.describe(self, prefix) end
        local B = class('B', A)
        local C = class('C', B)
        function C:describe(prefix) return 'C, ' .. C.super.describe(self, prefix) end
        return C.new()";
    assert_eq!(node(&lua, script).describe("x ").unwrap(), "C, A, sprite, x node ");
}

#[test]
fn every_way_of_overriding_is_found() {
    for patch in [
        "object.describe = mine",
        "cc.Sprite.describe = mine",
        "rawset(cc.Boss, 'describe', mine)",
        "tolua.setpeer(object, setmetatable({}, { __index = { describe = mine } }))",
        "tolua.setpeer(object, setmetatable({}, { __index = function(_, key) return key == 'describe' and mine or nil end }))",
        "local t = { describe = mine } for _ = 1, 50 do t = setmetatable({}, { __index = t }) end tolua.setpeer(object, t)",
    ] {
        let lua = engine();
        let object =
            node(&lua, "object = cc.Boss:create() function mine(self) return tolua.type(self) end return object");
        assert_eq!(object.describe("").unwrap(), "sprite, node ");
        lua.load(patch).exec().unwrap();
        assert_eq!(object.describe("").unwrap(), "cc.Boss", "{patch}");
    }
}

#[derive(LuaClass, Default)]
struct Bird;

#[lua_methods]
impl Bird {
    #[lua(virtual)]
    fn song(&self) -> String {
        "bird".into()
    }

    #[lua(virtual)]
    fn alarm(&self) -> String {
        "alarm".into()
    }

    #[lua(virtual, name = "alarm")]
    fn alarm_times(&self, times: usize) -> String {
        "alarm".repeat(times)
    }

    pub fn silence(&self) -> String {
        "silence".into()
    }

    pub fn song_in_rust(this: &Obj<Self>) -> Result<String> {
        this.song()
    }
}

#[derive(LuaClass, Default)]
struct Crow(#[lua(base)] Bird);

#[lua_methods]
impl Crow {
    #[lua(override)]
    fn song(&self) -> String {
        "crow".into()
    }

    #[lua(override)]
    fn alarm_times(&self, times: usize) -> String {
        "caw".repeat(times)
    }
}

#[derive(LuaClass, Default)]
struct Raven(#[lua(base)] Crow);

#[lua_methods]
impl Raven {
    pub fn new() -> Self {
        Self::default()
    }
}

#[test]
fn rust_calls_the_function_that_lua_would_even_if_it_is_native() {
    for (patch, expected) in [
        ("", "crow"),
        ("raven.song = Crow.song", "crow"),
        ("Bird.song = Bird.alarm", "crow"),
        ("raven.song = Bird.alarm", "alarm"),
        ("raven.song = Bird.song", "bird"),
        ("raven.song = Bird.silence", "silence"),
        ("Raven.song = Bird.song", "bird"),
        ("Crow.song = Bird.alarm", "alarm"),
        ("Crow.song = nil", "bird"),
        ("setmetatable(Raven, Bird)", "bird"),
        ("tolua.setpeer(raven, setmetatable({}, { __index = Bird }))", "bird"),
        ("tolua.setpeer(raven, setmetatable({}, { __index = function(_, key) return Bird[key] end }))", "bird"),
        ("local Mute = class('Mute', Raven) raven = Mute.new() Mute.song = Bird.alarm", "alarm"),
    ] {
        let lua = expecting(&Bindings::new().class::<Raven>().class_helpers());
        let script = format!("local raven = Raven() {patch} return raven:song(), Bird.song_in_rust(raven)");
        let (in_lua, in_rust): (String, String) = lua.load(script).eval().unwrap();
        assert_eq!((&*in_lua, &*in_rust), (expected, expected), "{patch}");
    }
}

#[test]
fn overriding_one_overload_leaves_rust_the_others() {
    let lua = expecting(&Bindings::new().class::<Raven>());
    let raven: Obj<Bird> = lua.load("Raven()").eval().unwrap();
    assert_eq!((raven.alarm().unwrap(), raven.alarm_times(2).unwrap()), ("alarm".into(), "cawcaw".into()));
}

#[test]
fn a_class_that_is_patched_takes_effect_at_once() {
    let lua = engine();
    let object = node(&lua, "A = class('A', cc.Node) return A.new()");
    for (patch, expected) in
        [("function() return 'one' end", "one"), ("function() return 'two' end", "two"), ("nil", "node ")]
    {
        lua.load(format!("A.describe = {patch}")).exec().unwrap();
        assert_eq!(object.describe("").unwrap(), expected);
    }
}

#[test]
fn an_object_with_no_override_costs_no_lua_call() {
    let lua = engine();
    let object = node(&lua, "local B = class('B', class('A', cc.Sprite)) function B:other() end return B.new()");
    object.on_update(1.0).unwrap();
    let calls = Arc::new(AtomicI32::new(0));
    let counter = Arc::clone(&calls);
    let count = move || {
        counter.fetch_add(1, Relaxed);
        Ok(VmState::Continue)
    };
    #[cfg(not(feature = "luau"))]
    lua.set_hook(mlua::HookTriggers::ON_CALLS, move |_, _| count()).unwrap();
    #[cfg(feature = "luau")]
    lua.set_interrupt(move |_| count());
    object.on_update(1.0).unwrap();
    assert_eq!(calls.load(Relaxed), 0);
    lua.load("").exec().unwrap();
    assert!(calls.load(Relaxed) > 0, "the hook must be able to see a call");
}

#[test]
fn failures_reach_the_engine() {
    let lua = engine();
    let object = node(&lua, "object = cc.Node:create() return object");
    for (patch, expected) in [
        ("function() error('boom') end", "boom\nstack traceback:"),
        ("function() return {} end", "value is 'table'; 'string' expected"),
        ("5", "the method 'describe' has been replaced by a number"),
    ] {
        lua.load(format!("object.describe = {patch}")).exec().unwrap();
        let error = object.describe("").unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    object.destroy();
    assert!(object.describe("").unwrap_err().to_string().contains("has been destroyed"));
}

#[test]
fn a_child_may_edit_its_parent_add_a_sibling_and_remove_itself() {
    let lua = engine();
    let script = "local Bomb = class('Bomb', cc.Sprite)
        function Bomb:onUpdate(dt)
          local parent = self:getParent()
          parent.x = parent.x + 10
          parent:addChild(cc.Node:create('debris'))
          self:removeFromParent()
          cc.Sprite.onUpdate(self, dt)
        end
        local root, bomb = cc.Node:create('root'), Bomb.new()
        bomb.name = 'bomb'
        root:addChild(bomb)
        return root";
    let root = node(&lua, script);
    drain_pool(&lua);
    root.on_update(1.0).unwrap();
    drain_pool(&lua);
    assert_eq!((root.borrow().x, logged().as_str()), (10.0, "drop bomb"));
    drop(root);
    assert_eq!(logged(), "drop root, drop debris");
    assert_eq!(alive("cc.Node") + alive("cc.Sprite"), 0);
}

#[test]
fn a_method_that_hides_a_virtual_one_is_refused() {
    #[derive(LuaClass)]
    struct Careless(#[lua(base)] Node);

    #[lua_methods]
    impl Careless {
        pub fn describe(&self) -> String {
            self.0.describe("")
        }
    }

    let error = Bindings::new().class::<Careless>().install(&new_lua()).unwrap_err().to_string();
    assert!(error.contains("hides the virtual method 'describe'") && error.contains("#[lua(override)]"), "{error}");
}

#[test]
fn our_class_helper_and_each_generation_of_games_own_work() {
    run_cases(&state(&fixture::bindings().class_helpers()), "cocos/class_helper.lua");
    run_cases(&state(&fixture::bindings()), "cocos/generations.lua");
}

#[test]
fn a_games_own_class_function_is_left_alone() {
    let lua = new_lua();
    lua.load("function class() return 'mine' end").exec().unwrap();
    Bindings::new().class_helpers().install(&lua).unwrap();
    assert_eq!(lua.load("return class() .. type(handler)").eval::<String>().unwrap(), "minefunction");
}

#[derive(LuaClass)]
struct Hen {
    pub eggs: u8,
}

#[lua_methods]
impl Hen {
    pub fn new(eggs: u8) -> Self {
        Self { eggs }
    }
}

#[derive(LuaClass)]
struct Coop;

#[lua_methods]
impl Coop {
    pub fn create() -> Result<Self, &'static str> {
        Err("no timber")
    }
}

#[test]
fn a_native_base_that_needs_arguments_asks_for_a_factory() {
    run(
        &expecting(&Bindings::new().class::<Hen>().class::<Coop>().class_helpers()),
        r#"
        local Rooster = class("Rooster", Hen)
        for _ = 1, 2 do
          fails(function() Rooster.new(3) end, "overrides.rs:", "its native base 'Hen' needs arguments",
            'class("Rooster", function(...) return Hen(...) end)', "the parameter is 'eggs'")
        end
        eq(class("Rooster", function(...) return Hen(...) end).new(3).eggs, 3)

        Hen.create = Hen.new_local
        fails(Rooster.new, "return Hen:create(...) end")
        function Hen.create() return Hen(coroutine.yield()) end
        local hatch = coroutine.wrap(Rooster.new)
        hatch()
        eq(hatch(4).eggs, 4)

        local _, message = pcall(class("Shed", Coop).new)
        assert(message:find("no timber") and not message:find("factory"), message)
        "#,
    );
}
