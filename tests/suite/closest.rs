//! The closest overload wins, wherever it is declared.

use std::collections::{HashMap, HashSet};

use tolua_runtime::mlua::{Table, Value};
use tolua_runtime::prelude::*;

use crate::support::{expecting, run};

#[derive(LuaClass, Clone, Default)]
struct Shape {
    pub whole: Vec<i32>,
    pub fractions: Vec<f64>,
}

#[derive(LuaClass, Clone, Default)]
struct Oval(#[lua(base)] Shape);

#[derive(LuaClass, Clone, Default)]
struct Circle(#[lua(base)] Oval);

#[derive(LuaClass, Clone, Default)]
struct Dot(#[lua(base)] Circle);

#[derive(LuaClass, Clone)]
#[lua(table)]
struct Flat {
    x: f64,
    y: f64,
}

#[derive(LuaClass, Clone)]
#[lua(table)]
struct Solid {
    x: f64,
    y: f64,
    z: f64,
}

#[derive(LuaClass, Clone)]
#[lua(table)]
struct Tree {
    branches: Vec<Tree>,
}

/// Binds the overloads twice: in `Forward` as they are written, and in `Backward` in reverse.
macro_rules! both_ways {
    ($({$($item:tt)*})*) => {
        both_ways!(@class Forward $($($item)*)*);
        both_ways!(@reverse [] $({$($item)*})*);
    };
    (@reverse [$($done:tt)*] {$($first:tt)*} $($rest:tt)*) => { both_ways!(@reverse [$($first)* $($done)*] $($rest)*); };
    (@reverse [$($done:tt)*]) => { both_ways!(@class Backward $($done)*); };
    (@class $class:ident $($item:tt)*) => {
        #[derive(LuaClass)]
        struct $class {
            pub chosen: String,
        }

        #[lua_methods]
        impl $class { $($item)* }
    };
}

both_ways! {
    { #[lua(name = "object")] fn shape(_: &Shape) -> &'static str { "Shape" } }
    { #[lua(name = "object")] fn oval(_: &mut Oval) -> &'static str { "Oval" } }
    { #[lua(name = "object")] fn circle(_: Option<Obj<Circle>>) -> &'static str { "Circle" } }
    { #[lua(name = "object")] fn any_object(_: Value) -> &'static str { "any" } }

    { #[lua(name = "scalar")] fn float(_: f64) -> &'static str { "float" } }
    { #[lua(name = "scalar")] fn integer(_: i32) -> &'static str { "integer" } }
    { #[lua(name = "scalar")] fn text(_: &str) -> &'static str { "text" } }
    { #[lua(name = "scalar")] fn optional(_: Option<i32>) -> &'static str { "optional" } }
    { #[lua(name = "scalar")] fn boolean(_: bool) -> &'static str { "boolean" } }

    { #[lua(name = "coerce")] fn to_integer(_: i32) -> &'static str { "integer" } }
    { #[lua(name = "coerce")] fn to_float(_: f64) -> &'static str { "float" } }

    { #[lua(name = "list")] fn floats(_: Vec<f64>) -> &'static str { "floats" } }
    { #[lua(name = "list")] fn integers(_: Vec<i32>) -> &'static str { "integers" } }
    { #[lua(name = "list")] fn texts(_: Vec<String>) -> &'static str { "texts" } }
    { #[lua(name = "list")] fn shapes(_: Vec<Obj<Shape>>) -> &'static str { "shapes" } }
    { #[lua(name = "list")] fn ovals(_: Vec<Obj<Oval>>) -> &'static str { "ovals" } }
    { #[lua(name = "list")] fn rows(_: Vec<Vec<i32>>) -> &'static str { "rows" } }
    { #[lua(name = "list")] fn text_rows(_: Vec<Vec<String>>) -> &'static str { "text rows" } }

    { #[lua(name = "keyed")] fn flat(_: Flat) -> &'static str { "Flat" } }
    { #[lua(name = "keyed")] fn solid(_: Solid) -> &'static str { "Solid" } }
    { #[lua(name = "keyed")] fn map(_: HashMap<String, f64>) -> &'static str { "map" } }
    { #[lua(name = "keyed")] fn set(_: HashSet<String>) -> &'static str { "set" } }
    { #[lua(name = "keyed")] fn pair(_: (i32, String)) -> &'static str { "pair" } }
    { #[lua(name = "keyed")] fn tree(_: Tree) -> &'static str { "Tree" } }
    { #[lua(name = "keyed")] fn table(_: Table) -> &'static str { "table" } }

    { #[lua(name = "count")] fn one(_: i32) -> &'static str { "one" } }
    { #[lua(name = "count")] fn two(_: i32, #[lua(default)] _second: i32) -> &'static str { "two" } }
    { #[lua(name = "count")] fn many(_: Variadic<i32>) -> &'static str { "many" } }

    { #[lua(constructor)] fn of_shape(_: &Shape) -> Self { Self { chosen: "Shape".into() } } }
    { #[lua(constructor)] fn of_oval(_: &Oval) -> Self { Self { chosen: "Oval".into() } } }
    { #[lua(op = "add")] fn add_shape(&self, _: &Shape) -> &'static str { "Shape" } }
    { #[lua(op = "add")] fn add_oval(&self, _: &Oval) -> &'static str { "Oval" } }
    { #[lua(op = "rmul")] fn times_float(&self, _: f64) -> &'static str { "float" } }
    { #[lua(op = "rmul")] fn times_integer(&self, _: i64) -> &'static str { "integer" } }
    { #[lua(set, name = "target")] fn aim_at_shape(&mut self, _: &Shape) { self.chosen = "Shape".into() } }
    { #[lua(set, name = "target")] fn aim_at_oval(&mut self, _: &Oval) { self.chosen = "Oval".into() } }

    { #[lua(name = "touch")] fn change(&mut self, _: i32) -> &'static str { "change" } }
    { #[lua(name = "touch")] fn look(&self, _: f64) -> &'static str { "look" } }
}

/// Runs the script with `T` as each of the two classes.
#[track_caller]
fn run_both_ways(script: &str) {
    let lua = expecting(&Bindings::new().class::<Forward>().class::<Backward>().class::<Dot>());
    let globals = lua.globals();
    globals.set("shape", Shape { whole: vec![1], fractions: vec![1.0, 2.5] }).unwrap();
    globals.set("oval", Oval::default()).unwrap();
    globals.set("dot", Dot::default()).unwrap();
    globals.set("const_oval", ConstObj::from(Obj::new(Oval::default()))).unwrap();
    globals.set("const_Forward", ConstObj::from(Obj::new(Forward { chosen: String::new() }))).unwrap();
    globals.set("const_Backward", ConstObj::from(Obj::new(Backward { chosen: String::new() }))).unwrap();
    for class in ["Forward", "Backward"] {
        run(&lua, &format!("T, const_T = {class}, const_{class}"));
        run(&lua, script);
    }
}

#[test]
fn the_nearest_class_wins() {
    run_both_ways(
        r#"
        local stand_in = {}
        tolua.inherit(stand_in, oval)
        eq({T.object(shape), T.object(oval), T.object(dot), T.object(stand_in)}, {"Shape", "Oval", "Circle", "Oval"})
        eq({T.object(const_oval), T.object(nil), T.object(1), T.object({})}, {"Shape", "Circle", "any", "any"})
        "#,
    );
}

#[test]
fn a_number_keeps_its_subtype_also_in_a_hot_loop() {
    run_both_ways(
        r#"
        local whole_float = SINCE_LUA_53 and "float" or "integer"
        for _ = 1, 200 do
          eq({T.scalar(1), T.scalar(1.5), T.scalar(1.0), T.scalar(2^40)}, {"integer", "float", whole_float, "float"})
        end
        eq({T.scalar("1"), T.scalar(true), T.scalar(nil), T.scalar()}, {"text", "boolean", "optional", "optional"})
        eq(T.coerce("1.5"), "float")
        "#,
    );
}

#[test]
fn a_list_goes_by_its_furthest_element() {
    run_both_ways(
        r#"
        eq({T.list({1, 2}), T.list({1, 2, 2.5}), T.list({"1", "2"})}, {"integers", "floats", "texts"})
        eq({T.list({dot, oval}), T.list({dot, shape})}, {"ovals", "shapes"})
        eq({T.list({{1}, {2}}), T.list({{"1"}})}, {"rows", "text rows"})
        local function proxy(list) return setmetatable({}, {__index = list, __len = function() return #list end}) end
        eq({T.list(proxy({1, 2})), T.list(proxy({1, 2.5}))}, {"integers", "floats"})
        eq({T.list(shape.whole), T.list(shape.fractions)}, {"integers", "floats"})
        "#,
    );
}

#[test]
fn a_table_goes_to_the_type_that_drops_none_of_it() {
    run_both_ways(
        r#"
        eq({T.keyed({x = 1, y = 2}), T.keyed({x = 1, y = 2, z = 3})}, {"Flat", "Solid"})
        eq({T.keyed({x = 1, y = 2, w = 3}), T.keyed({x = 1, y = 2, name = "a"})}, {"map", "Flat"})
        eq({T.keyed({a = true}), T.keyed({"a", "b"}), T.keyed({1, "b"}), T.keyed({print})}, {"set", "set", "pair", "table"})
        eq(T.keyed({branches = {{branches = {}}}}), "Tree")
        "#,
    );
}

#[test]
fn a_cyclic_table_is_measured_quickly() {
    run_both_ways(
        r#"
        local tree = {}
        tree.branches = {tree, tree, tree}
        eq(T.keyed(tree), "table")
        "#,
    );
}

#[test]
fn the_overload_that_leaves_nothing_out_wins() {
    run_both_ways(r#"eq({T.count(1), T.count(1, 2), T.count(1, 2, 3), T.count()}, {"one", "two", "many", "many"})"#);
}

#[test]
fn constructors_operators_and_setters_choose_the_same_way() {
    run_both_ways(
        r#"
        local t = T(shape)
        eq({t.chosen, T(dot).chosen, T:new_local(oval).chosen}, {"Shape", "Oval", "Oval"})
        eq({t + shape, t + dot, 2 * t, 2.5 * t}, {"Shape", "Oval", "integer", "float"})
        t.target = dot
        eq(t.chosen, "Oval")
        "#,
    );
}

#[test]
fn a_const_object_gets_an_overload_that_only_reads_it() {
    run_both_ways(r#"eq({T(shape):touch(1), const_T:touch(1)}, {"change", "look"})"#);
}
