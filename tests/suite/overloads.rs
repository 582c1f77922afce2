//! Choosing among functions that share a name.

use tolua_runtime::mlua::Value;
use tolua_runtime::prelude::*;

use crate::shapes::{Point, Size};
use crate::support::{run, with};

#[derive(LuaClass, Default)]
struct Picker {
    pub made_from: String,
    pub list: Vec<i32>,
    pub calls: i32,
}

macro_rules! picks {
    ($($function:ident($($ty:ty),*))*) => {
        #[lua_methods]
        impl Picker {$(
            #[lua(name = "pick")]
            fn $function($(_: $ty),*) -> &'static str {
                stringify!($function)
            }
        )*}
    };
}

picks! {
    text(&str) byte(u8) integer(i64) float(f64) boolean(bool) point(Point) size(Size) list(Vec<i32>) nothing()
    number_first(f64, &str) text_first(&str, f64)
}

#[lua_methods]
impl Picker {
    pub fn new() -> Self {
        Self::default()
    }

    #[lua(constructor)]
    pub fn from_text(made_from: String) -> Self {
        Self { made_from, ..Self::default() }
    }

    #[lua(name = "act")]
    fn act_on_number(&mut self, _: i32) -> Result<(), &'static str> {
        self.calls += 1;
        Err("refused")
    }

    #[lua(name = "act")]
    fn act_on_anything(&mut self, _: Value) {
        self.calls += 100;
    }

    pub fn pad(#[lua(default = 1)] first: i32, #[lua(default = true)] second: bool) -> (i32, bool) {
        (first, second)
    }
}

#[test]
fn exact_types_come_before_coercions_and_ties_go_by_order() {
    run(
        &with::<Picker>(),
        r#"
        local pick = Picker.pick
        eq({pick("1"), pick(1), pick(300), pick(1.5), pick(true), pick(nil)},
           {"text", "byte", "integer", "float", "boolean", "boolean"})
        eq({pick(), pick(Point(0, 0)), pick({width = 1, height = 2}), pick({1}), pick(Picker().list)},
           {"nothing", "point", "size", "list", "list"})
        eq({pick(1, "2"), pick("1", 2), pick(1, 2), pick("x", "2")},
           {"number_first", "text_first", "number_first", "text_first"})
        eq({Picker().made_from, Picker("a").made_from, Picker:new_local("b").made_from}, {"", "a", "b"})
        "#,
    );
}

#[test]
fn a_total_failure_lists_the_signatures() {
    run(&with::<Picker>(), "fails(function() Picker.pick(print) end, 'no overload', 'pick()', ': Point)')");
}

#[test]
fn an_overload_that_has_run_is_the_last() {
    run(
        &with::<Picker>(),
        r#"
        local picker = Picker()
        fails(function() picker:act(1) end, "refused")
        picker:act("1")
        eq(picker.calls, 101)
        "#,
    );
}

#[test]
fn nil_gives_the_default_except_for_a_bool() {
    run(
        &with::<Picker>(),
        "eq({{Picker.pad()}, {Picker.pad(nil, nil)}, {Picker:pad(2)}}, {{1, true}, {1, false}, {2, true}})",
    );
}
