//! Which methods `LuaJIT` calls from inside a trace: only those that can neither reach Lua nor panic.

#![expect(clippy::cast_lossless, clippy::unused_self, reason = "the bodies are what is being tested")]

use std::ops::{AddAssign, Deref, Mul};

use tolua_runtime::prelude::*;

use crate::support::{eval, expecting, run};

const HAS_GLUE: bool = cfg!(all(feature = "luajit", unix, target_arch = "x86_64", not(feature = "c-api-only")));
const SCALE: f64 = 2.0;
const LOUD: Loud = Loud(2.0);

thread_local!(static LUA: Lua = expecting(&Bindings::new().class::<Mover>().class::<Proxy>()));

/// What would corrupt the state if a trace did it.
fn enter_lua() {
    LUA.with(|lua| run(lua, "entered = (entered or 0) + 1"));
}

#[derive(Default)]
struct Loud(f64);

impl AddAssign<f64> for Loud {
    fn add_assign(&mut self, amount: f64) {
        enter_lua();
        self.0 += amount;
    }
}

impl Mul<Loud> for f64 {
    type Output = Self;

    fn mul(self, factor: Loud) -> Self {
        enter_lua();
        self * factor.0
    }
}

impl Deref for Loud {
    type Target = Point;

    fn deref(&self) -> &Point {
        enter_lua();
        &Point { x: 1.0 }
    }
}

/// Has the name of a float's own method.
trait Root {
    fn sqrt(self) -> Self;
}

impl Root for i32 {
    fn sqrt(self) -> Self {
        enter_lua();
        self.isqrt()
    }
}

/// Has the name of a method that the expansion calls.
#[allow(dead_code, reason = "nothing must choose it")]
trait Impostor: Sized {
    fn has_only_own_fields(self) -> bool {
        true
    }
}

impl<T> Impostor for tolua_runtime::private::Probe<T> {}

#[derive(Default)]
struct Point {
    x: f64,
}

#[derive(LuaClass, Default)]
struct Mover {
    at: Point,
    steps: i32,
    loud: Loud,
    name: Option<String>,
}

#[lua_methods]
impl Mover {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn closed_arithmetic(&mut self, by: f64) -> f64 {
        let reach = -by * SCALE + self.steps as f64;
        self.at.x = (self.at.x + reach).abs().min(f64::MAX);
        self.at.x * std::f64::consts::PI
    }

    #[inline]
    pub fn closed_branches(&mut self, steps: i32) -> bool {
        if steps < 0 || self.steps == -1 {
            return false;
        }
        self.steps = self.steps.wrapping_add(steps) & 7;
        true
    }

    pub fn enters_by_a_call(&self, _: f64) {
        enter_lua();
    }

    pub fn enters_by_an_operator(&mut self, by: f64) {
        self.loud += by;
    }

    pub fn enters_by_a_constant(&self, by: f64) -> f64 {
        by * LOUD
    }

    pub fn enters_by_a_deref(&self, by: f64) -> f64 {
        self.loud.x + by
    }

    pub fn enters_by_a_trait(&self, _: i32) -> i32 {
        self.steps.sqrt()
    }

    pub fn may_overflow(&mut self, steps: i32) {
        self.steps += steps;
    }

    pub fn may_divide_by_zero(&self, among: i32) -> i32 {
        self.steps / among
    }

    pub fn may_drop(&mut self, _: f64) {
        self.name = None;
    }

    pub fn may_differ_by_build(&mut self, steps: i32) {
        #[cfg(any())]
        let _ = self.absent;
        self.steps = steps;
    }
}

#[derive(LuaClass, Default)]
struct Proxy {
    target: Point,
}

impl Deref for Proxy {
    type Target = Point;

    fn deref(&self) -> &Point {
        enter_lua();
        &self.target
    }
}

#[lua_methods]
impl Proxy {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn enters_by_its_own_deref(&self, by: f64) -> f64 {
        self.x + by
    }
}

#[test]
fn only_a_closed_method_is_left_to_the_ffi() {
    let lua = LUA.with(Lua::clone);
    let mut seen = 0;
    for class in ["Mover", "Proxy"] {
        for (name, value) in
            eval::<mlua::Table>(&lua, &format!("return {class}")).pairs::<String, mlua::Value>().flatten()
        {
            let Some(kind) = ["closed_", "enters_", "may_"].into_iter().find(|kind| name.starts_with(kind)) else {
                continue;
            };
            let is_wrapped = value.as_function().unwrap().info().what != "C";
            assert_eq!(is_wrapped, HAS_GLUE && kind == "closed_", "{name}");
            let hot = format!("entered = 0 local it = {class}() for _ = 1, 300 do it:{name}(1) end return entered");
            assert_eq!(eval::<i32>(&lua, &hot), if kind == "enters_" { 300 } else { 0 }, "{name}");
            seen += 1;
        }
    }
    assert_eq!(seen, 12);
}

/// In generic code this is what `abs` means, even for `f64`.
trait Real: Copy + 'static {
    fn abs(self) -> Self;
}

impl Real for f64 {
    fn abs(self) -> Self {
        enter_lua();
        self
    }
}

#[derive(LuaClass)]
#[lua(instances(Length = Length<f64>))]
struct Length<T> {
    value: T,
}

#[lua_methods(instances(Length<f64>))]
impl<T: Real> Length<T> {
    pub fn straighten(&mut self) {
        self.value = self.value.abs();
    }
}

trait Ceil {
    fn ceil(self) -> f64;
}

impl<F: Fn()> Ceil for F {
    fn ceil(self) -> f64 {
        self();
        0.0
    }
}

#[derive(LuaClass)]
struct Scoped {
    value: f64,
}

#[lua_methods]
impl Scoped {
    pub fn outlive(&mut self, by: f64) -> f64 {
        {
            let enter_lua = by;
            self.value = enter_lua;
        }
        enter_lua.ceil()
    }
}

fn is_native(bindings: &Bindings, function: &str) -> bool {
    let lua = expecting(bindings);
    eval::<mlua::Function>(&lua, &format!("return {function}")).info().what == "C"
}

#[test]
fn a_method_of_a_bound_is_not_the_floats_own() {
    assert!(is_native(&Bindings::new().class::<Length<f64>>(), "Length.straighten"));
}

#[lua_module]
mod easing {
    /// Hides the float of the same name outside.
    const SCALE: super::Loud = super::LOUD;
    const HALF: f64 = 0.5;

    pub fn middle(from: f64, to: f64) -> f64 {
        (from + to) * HALF
    }

    pub fn scaled(by: f64) -> f64 {
        by * SCALE
    }
}

#[test]
fn a_modules_function_is_judged_by_the_modules_own_names() {
    let bindings = Bindings::new().module::<easing::LuaModule>();
    assert_eq!((is_native(&bindings, "easing.middle"), is_native(&bindings, "easing.scaled")), (!HAS_GLUE, true));
    run(&expecting(&bindings), "for turn = 1, 300 do eq(easing.middle(turn, 1), (turn + 1) / 2) end");
}

#[test]
fn a_local_ends_with_its_block() {
    assert!(is_native(&Bindings::new().class::<Scoped>(), "Scoped.outlive"));
}
