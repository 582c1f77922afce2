//! The engine's types, with our macros on them. The mlua binding uses the same ones.

use std::collections::HashMap;

use tolua_runtime::mlua::{Function, LuaString, Table, Value};
use tolua_runtime::prelude::*;

pub fn bindings() -> Bindings {
    Bindings::new().class::<Store>().class::<Actor>().class::<Crowd>()
}

#[derive(LuaClass)]
#[lua(table, no_mlua_traits)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(LuaClass, Default)]
#[lua(rename_all = "camelCase", no_mlua_traits)]
pub struct Store {
    numbers: Vec<f64>,
    words: Vec<String>,
    scores: HashMap<String, i32>,
}

#[lua_methods]
#[expect(clippy::unused_self, clippy::needless_pass_by_value, reason = "these are the signatures to be timed")]
impl Store {
    #[lua(constructor, name = "new")]
    pub fn empty() -> Self {
        Self::default()
    }

    pub fn area(&self, rect: Rect) -> f64 {
        rect.width * rect.height
    }

    pub fn square(&self, side: f64) -> Rect {
        Rect { x: 0.0, y: 0.0, width: side, height: side }
    }

    pub fn set_numbers(&mut self, numbers: Vec<f64>) -> usize {
        self.numbers = numbers;
        self.numbers.len()
    }

    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    pub fn set_words(&mut self, words: Vec<String>) -> usize {
        self.words = words;
        self.words.len()
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn set_scores(&mut self, scores: HashMap<String, i32>) -> usize {
        self.scores = scores;
        self.scores.len()
    }

    pub fn scores(&self) -> &HashMap<String, i32> {
        &self.scores
    }

    pub fn ones(&self) -> impl Iterator<Item = i32> + use<> {
        std::iter::repeat_n(1, self.numbers.len())
    }

    pub fn each_number(&self) -> impl Iterator<Item = f64> {
        self.numbers.iter().copied()
    }

    pub fn look_up(&self, options: Table, key: LuaString, fallback: Function) -> Result<Value> {
        let value: Value = options.raw_get(&key)?;
        if value.is_nil() { fallback.call(key) } else { Ok(value) }
    }
}

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value, no_mlua_traits)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(LuaClass, Clone, Default)]
pub struct Shape {
    pub size: Point,
}

#[derive(LuaClass, Clone)]
pub struct Body {
    pub shapes: Vec<Shape>,
}

#[derive(LuaClass)]
pub struct Actor {
    pub body: Body,
    position: Point,
    moves: u32,
}

#[lua_methods]
impl Actor {
    #[lua(constructor, name = "new")]
    pub fn with_three_shapes() -> Self {
        Self { body: Body { shapes: vec![Shape::default(); 3] }, position: Point::default(), moves: 0 }
    }

    pub fn width(&self, shape: usize) -> Option<f64> {
        self.body.shapes.get(shape).map(|shape| shape.size.x)
    }

    pub fn moves(&self) -> u32 {
        self.moves
    }

    #[lua(get)]
    pub fn position(&self) -> Point {
        self.position
    }

    #[lua(set)]
    pub fn set_position(&mut self, position: Point) {
        self.position = position;
        self.moves += 1;
    }
}

#[derive(LuaClass, Default)]
#[lua(no_mlua_traits)]
pub struct Crowd {
    pub centre: Point,
    pub members: Vec<Point>,
}

#[lua_methods]
#[expect(clippy::unused_self, reason = "the peer's classes have no static functions")]
impl Crowd {
    #[lua(constructor, name = "new")]
    pub fn empty() -> Self {
        Self::default()
    }

    pub fn point(&self, x: f64) -> Point {
        Point { x, y: 0.0 }
    }

    /// Fills the list in a scrambled order.
    pub fn scatter(&mut self, count: u32) {
        self.members = (0..count).map(|place| self.point((place * 7919 % count).into())).collect();
    }
}
