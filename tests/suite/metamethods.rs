//! Metamethods of Lua classes, those that only some VMs have, and a dumper. The contract's cases have the rest.

use tolua_runtime::prelude::*;

use crate::fixture;
use crate::support::{expecting, run};

#[derive(LuaClass, Default)]
struct Animal;

#[lua_methods]
impl Animal {
    pub fn new() -> Self {
        Self
    }
}

#[derive(LuaClass, Default)]
struct Dog(#[lua(base)] Animal);

#[lua_methods]
impl Dog {
    pub fn new() -> Self {
        Self::default()
    }

    #[lua(op = "len")]
    fn legs(&self) -> usize {
        4
    }

    #[lua(op = "concat")]
    fn before(&self, text: &str) -> String {
        format!("dog{text}")
    }
}

#[derive(LuaClass, Default)]
struct Poodle(#[lua(base)] Dog);

#[lua_methods]
impl Poodle {
    pub fn new() -> Self {
        Self::default()
    }
}

fn kennel() -> Lua {
    expecting(&Bindings::new().class::<Poodle>().class_helpers())
}

#[test]
fn a_lua_class_inherits_whatever_its_bases_have_now() {
    run(
        &kennel(),
        r#"
        for _, root in ipairs({false, Animal, Poodle, function() return Dog() end}) do
          local Base = class("Base", root)
          local Middle = class("Middle", Base)
          local leaf = class("Leaf", {}, Middle).new()
          local function hot(want)
            for _ = 1, 200 do eq({tostring(leaf), leaf + 1, 1 + leaf, leaf()}, {want, want, want, want}) end
          end
          local function define(class, text)
            local method = text and function() return text end
            class.__tostring, class.__add, class.__call = method, method, method
          end
          define(Base, "added") hot("added")
          define(Base, "replaced") hot("replaced")
          define(Middle, "nearer") hot("nearer")
          define(Middle, nil) hot("replaced")
          define(Base, nil)
          assert(tostring(leaf):find(type(leaf) .. ": ", 1, true))
          fails(function() return leaf + 1 end, "ttempt to perform")
          fails(function() return leaf() end, "ttempt to call")
          define(Base, "again") hot("again")
          define(leaf.class, "own") hot("own")
          define(leaf.class, nil)
          leaf.class.new() hot("again")
        end
        "#,
    );
}

#[test]
fn instances_of_a_base_and_of_its_subclasses_compare() {
    run(
        &kennel(),
        r#"
        for _, root in ipairs({false, Dog}) do
          local Base = class("Base", root)
          function Base:ctor(size) self.size = size end
          function Base:__eq(other) return self.size == other.size end
          local Left, Right = class("Left", Base), class("Right", Base)
          function Base:__lt(other) return self.size < other.size end
          eq({Left.new(1) == Right.new(1), Base.new(1) == Left.new(1), Left.new(1) == Base.new(2)}, {true, true, false})
          eq({Left.new(1) < Right.new(2), Base.new(2) < Left.new(1)}, {true, false})
          local old = Base.__eq
          function Base:__eq(other) return not old(self, other) end
          eq({Left.new(1) == Right.new(2), Base.new(1) == Left.new(2), Left.new(1) == Base.new(1)}, {true, true, false})
        end
        "#,
    );
}

#[test]
fn a_lua_class_comes_before_its_native_base_and_can_call_it() {
    run(
        &kennel(),
        r#"
        function Dog:__tostring() return "dog" end
        function Dog:__len() return 5 end
        local Puppy = class("Puppy", Dog)
        local puppy = Puppy.new()
        function Puppy:__tostring() return "young " .. Puppy.super.__tostring(self) end
        function Puppy:__len() return Dog.__len(self) - 2 end
        local Runt = class("Runt", Puppy)
        function Runt:__tostring() return "small " .. Runt.super.__tostring(self) end
        eq({tostring(puppy), tostring(Runt.new()), tostring(Dog()), tostring(Poodle())},
           {"young dog", "small young dog", "dog", "dog"})
        eq({#puppy, #Dog(), #Poodle()}, {3, 5, 5})
        "#,
    );
}

#[test]
fn a_class_that_wraps_an_instance_has_both_classes_metamethods() {
    run(
        &kennel(),
        r#"
        for _, root in ipairs({false, Animal}) do
          local Inner = class("Inner", root)
          local Outer = class("Outer", function() return Inner.new() end)
          local object = Outer.new()
          function Inner:__unm() return "inner" end
          function Inner:__mod() return "inner" end
          function Outer:__mod() return "outer" end
          eq({-object, object % 1}, {"inner", "outer"})
        end
        "#,
    );
}

#[test]
fn a_games_own_class_helper_gives_objects_its_metamethods() {
    run(
        &kennel(),
        r#"
        local Base = {__tostring = function() return "scripted" end}
        local dog = Dog()
        tolua.setpeer(dog, setmetatable({}, {__index = setmetatable({}, {__index = Base})}))
        eq(tostring(dog), "scripted")
        "#,
    );
}

#[test]
fn a_subclass_that_is_dropped_is_collected() {
    run(
        &kennel(),
        r#"
        local Base, seen = class("Base", Dog), setmetatable({}, {__mode = "k"})
        coroutine.wrap(function()
          local Middle = class("Middle", Base)
          function Middle:__eq() return Middle end
          local Leaf = class("Leaf", Middle)
          seen[Middle], seen[Leaf] = true, Leaf.new() == Leaf.new()
        end)()
        -- On Luau, finalizers wait for the next native call.
        gc() Dog() gc()
        assert(next(seen) == nil)
        "#,
    );
}

#[test]
fn rarer_metamethods_are_inherited_also_by_a_class_that_is_installed_later() {
    let lua = expecting(&Bindings::new().class::<Dog>());
    run(
        &lua,
        r#"
        function Animal:__pairs() return next, {"paw"} end
        function Animal:__iter() return next, {"paw"} end
        function Animal:__band() return "and" end
        function Animal:__close() closed = tolua.type(self) end
        "#,
    );
    Bindings::new().class::<Poodle>().install(&lua).unwrap();
    for class in ["Dog", "Poodle"] {
        run(&lua, &format!("class, object = '{class}', {class}()"));
        run(&lua, "eq(steps(getmetatable(object).__pairs(object)), {{1, 'paw'}})");
        #[cfg(feature = "luau")]
        run(&lua, "local last for _, paw in object do last = paw end eq(last, 'paw')");
        #[cfg(any(feature = "lua53", feature = "lua54", feature = "lua55"))]
        run(&lua, "eq({1 & object, steps(pairs(object))}, {'and', {{1, 'paw'}}})");
        #[cfg(any(feature = "lua54", feature = "lua55"))]
        run(&lua, "do local _ <close> = object end eq(closed, class)");
    }
}

#[test]
fn every_table_that_scripts_reach_survives_a_dumper() {
    let lua = expecting(&fixture::bindings().class::<Poodle>().class_helpers());
    lua.globals().set("const_poodle", ConstObj::from(Obj::new(Poodle::default()))).unwrap();
    let entries = if cfg!(feature = "luau") { "t" } else { "pairs(t)" };
    run(&lua, &format!("function count_entries(t) local n = 0 for _ in {entries} do n = n + 1 end return n end"));
    run(
        &lua,
        r#"
        local Puppy = class("Puppy", Poodle)
        local Runt = class("Runt", Puppy)
        local seen, ordered = {}, {}
        local function visit(t)
          if type(t) == "userdata" then return visit(getmetatable(t)) end
          if type(t) ~= "table" or seen[t] then return end
          seen[t] = true
          local meta, entries = getmetatable(t) or {}, 0
          assert(tostring(t):find("^table: ") and #t >= 0 and t ~= {} and t ~= Node ~= rawequal(t, Node))
          if rawget(meta, "__concat") then eq({t .. "", "" .. t}, {tostring(t), tostring(t)}) end
          if rawget(meta, "__lt") then ordered[#ordered + 1] = t end
          for _, item in ipairs(t) do visit(item) end
          for key, value in pairs(t) do
            entries = entries + 1
            visit(key)
            visit(value)
          end
          eq(count_entries(t), entries)
          visit(getmetatable(t))
        end
        visit({Button, SubGrid, Vec2, Counter, ui, world, tolua, const_poodle, lockedNode(), Node().slots, Runt})
        assert(seen[Animal] and seen[getmetatable(Animal)] and seen[getmetatable(const_poodle)] and #ordered > 10)
        table.sort(ordered)
        "#,
    );
}
