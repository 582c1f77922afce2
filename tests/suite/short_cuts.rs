//! A call gives the same result by its short cut as by the trampoline, which a table that stands in for `self` forces.

use tolua_runtime::prelude::*;

use crate::support::{run, with};

#[derive(LuaClass, Clone, Copy, Debug)]
enum Side {
    Left = 1,
    Right = 300,
}

#[derive(LuaClass, Clone, Copy, Default, Debug)]
#[lua(value)]
struct Point {
    pub x: f64,
}

#[lua_methods]
impl Point {
    pub fn new(x: f64) -> Self {
        Self { x }
    }
}

#[derive(LuaClass, Default, Debug)]
struct Tank {
    pub level: i32,
    pub corner: Point,
    name: String,
    #[lua(skip)]
    calls: u32,
}

#[lua_methods]
impl Tank {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn show_numbers(&self, small: u8, wide: i64, float: f32) -> String {
        format!("{small} {wide} {float}")
    }

    pub fn show_flags(&self, flag: bool, maybe: Option<bool>) -> String {
        format!("{flag} {maybe:?}")
    }

    pub fn show_texts(&self, borrowed: &str, owned: String) -> String {
        format!("{borrowed:?} {owned:?}")
    }

    pub fn show_values(&self, side: Side, point: &Point) -> String {
        format!("{side:?} {point:?}")
    }

    pub fn show_objects(&self, tank: &Self, maybe: Option<&Self>) -> (i32, bool) {
        (tank.level, maybe.is_some())
    }

    pub fn show_changes(&mut self, tank: &mut Self, point: &mut Point) -> Point {
        (tank.level, point.x) = (7, 8.0);
        *point
    }

    pub fn show_results(&self, wide: u64, fails: bool) -> Result<u64> {
        if fails { Err(mlua::Error::runtime("it failed")) } else { Ok(wide.wrapping_mul(3)) }
    }

    pub fn rename(&mut self, name: &str) -> &str {
        self.calls += 1;
        name.clone_into(&mut self.name);
        &self.name
    }

    pub fn burst(&mut self, other: &Self) -> i32 {
        self.calls += 1;
        panic!("it burst at {}", other.level)
    }

    pub fn calls(&self) -> u32 {
        self.calls
    }
}

#[test]
fn every_pair_of_arguments_fares_the_same_both_ways() {
    run(
        &with::<Tank>(),
        r#"
        local tank, stand_in, dead = Tank(), {}, Tank:new()
        tolua.inherit(stand_in, tank)
        dead:delete()
        local values = { n = 25, 0, 1, -1, 1.5, -0.5, 255, 256, 300, 2 ^ 53, 1 / 0, 0 / 0, "1", "9007199254740993.0",
            "x", "\255", ("y"):rep(300), true, false, {}, tank, Tank(), dead, Point(2), Tank().corner, nil }
        local function outcome(succeeded, first, ...)
            return { succeeded, tolua.type(first) == "Point" and first.x or first, select('#', ...), ... }
        end
        local succeeded = {}
        for name, method in pairs(Tank) do
            for i = 1, name:find("^show") and values.n or 0 do
                for j = 1, values.n do
                    local function call(this)
                        if name == "show_numbers" then return method(this, values[i], values[j], values[j]) end
                        return method(this, values[i], values[j])
                    end
                    local direct = outcome(pcall(call, tank))
                    eq(direct, outcome(pcall(call, stand_in)))
                    succeeded[name] = succeeded[name] or direct[1]
                end
            end
        end
        eq(succeeded, { show_numbers = true, show_flags = true, show_texts = true, show_values = true,
            show_objects = true, show_changes = true, show_results = true })
        "#,
    );
}

#[test]
fn a_function_runs_once_whatever_becomes_of_its_result() {
    run(
        &with::<Tank>(),
        r#"
        local tank, other, long = Tank(), Tank(), ("x"):rep(1000)
        eq({ tank:rename("short"), tank:rename(long), tank:rename(5) }, { "short", long, "5" })
        fails(function() tank:burst(other) end, "error in function 'burst'", "Rust panicked: it burst at 0")
        eq(tank:calls(), 4)
        tank.level, other.level = 1, 2
        eq({ other:show_objects(tank, other) }, { 1, true })
        "#,
    );
}
