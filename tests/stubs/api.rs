//! A small API that uses everything the stubs can describe.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg};

use tolua_runtime::prelude::*;

pub fn bindings() -> Bindings {
    Bindings::new()
        .class::<Sprite>()
        .class::<Label>()
        .class::<Awkward>()
        .module::<globals::LuaModule>()
        .module::<audio::LuaModule>()
        .module::<more_math::LuaModule>()
        .class_helpers()
}

/// A point.
#[derive(LuaClass, Clone, Copy, Default, PartialEq)]
#[lua(module = "cc", value, from_table, ops(Add, f64: Mul, Neg, Eq))]
pub struct Vec2 {
    pub x: f64,
    #[lua(default = 0.0)]
    pub y: f64,
}

#[lua_methods]
impl Vec2 {
    pub const ZERO: Self = Self { x: 0.0, y: 0.0 };

    /// From its coordinates.
    pub fn new(x: f64, #[lua(default = 0.0)] y: f64) -> Self {
        Self { x, y }
    }

    /// A copy.
    #[lua(constructor)]
    fn copy_of(other: &Self) -> Self {
        *other
    }

    #[lua(geti)]
    fn coordinate(&self, axis: u8) -> f64 {
        if axis == 0 { self.x } else { self.y }
    }

    /// The number of coordinates.
    #[lua(op = "len")]
    fn dimensions(&self) -> u8 {
        2
    }
}

impl Add for Vec2 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Mul<Vec2> for f64 {
    type Output = Vec2;

    fn mul(self, point: Vec2) -> Vec2 {
        Vec2::new(self * point.x, self * point.y)
    }
}

impl Neg for Vec2 {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

/// An extent.
#[derive(LuaClass, Clone, Default)]
#[lua(module = "cc", table)]
pub struct Size {
    /// In points.
    width: f64,
    #[lua(default = 1.0)]
    height: f64,
    unit: Option<String>,
}

/// What a node does next.
#[derive(LuaClass, Clone, Default)]
#[lua(module = "cc", rename_all = "snake_case")]
pub enum Action {
    /// Nothing.
    #[default]
    Idle,
    Say(String),
    Wait {
        /// How long.
        seconds: f64,
        #[lua(default)]
        repeat: bool,
    },
}

/// How colours mix.
#[derive(LuaClass, Clone, Copy, Default)]
#[lua(module = "cc", scoped)]
pub enum Blend {
    /// The usual way.
    #[default]
    Alpha,
    Subtract = -1,
}

bitflags::bitflags! {
    #[derive(LuaClass, Clone, Copy, Default)]
    #[lua(module = "cc", flags, prefix = "FLIP_")]
    pub struct Flip: u8 {
        const X = 1;
        const Y = 2;
    }
}

/// Something in the scene.
///
/// ```lua
/// local node = cc.Node:create()
/// ```
#[derive(LuaClass, Default)]
#[lua(module = "cc", refcounted, rename_all = "camelCase")]
pub struct Node {
    /// Relative to the parent.
    pub position: Vec2,
    #[lua(readonly)]
    pub depth: i32,
    pub corners: [f32; 4],
    pub tags: BTreeMap<String, i32>,
    pub action: Action,
    pub on_touch: Option<Callback<(Vec2, i32), bool>>,
    size: Size,
    children: Vec<Obj<Node>>,
}

#[lua_methods]
impl Node {
    pub fn create() -> Self {
        Self::default()
    }

    /// Makes a parent for the nodes.
    pub fn group(children: Variadic<Obj<Self>>) -> Self {
        Self { children: children.to_vec(), ..Self::default() }
    }

    /// Moves it by an offset.
    #[lua(chain)]
    pub fn move_by(&mut self, offset: Vec2) {
        self.position = self.position + offset;
    }

    /// Moves it by two distances.
    #[lua(chain, name = "moveBy")]
    fn move_by_distances(&mut self, dx: f64, #[lua(default = 0.0)] dy: f64) {
        self.move_by(Vec2::new(dx, dy));
    }

    pub fn add_child(&mut self, child: Obj<Self>, place: Option<usize>) {
        self.children.insert(place.unwrap_or(self.children.len()), child);
    }

    pub fn first_child(&self, _lua: &Lua) -> Option<Obj<Self>> {
        self.children.first().cloned()
    }

    pub fn coordinates(&self) -> (f64, f64) {
        (self.position.x, self.position.y)
    }

    pub fn each_child(&self) -> impl Iterator<Item = (usize, Obj<Self>)> {
        (1..).zip(self.children.iter().cloned())
    }

    /// Runs each frame.
    #[lua(virtual)]
    pub fn update(&mut self, seconds: f64) {
        self.position.y -= seconds;
    }

    /// Its extent.
    #[lua(get)]
    fn size(&self) -> Size {
        self.size.clone()
    }

    #[lua(set)]
    fn set_size(&mut self, size: Size) {
        self.size = size;
    }

    #[lua(get)]
    fn limits() -> (i32, i32) {
        (0, 99)
    }

    #[lua(set)]
    fn set_layer(&mut self, layer: i32) {
        self.depth = layer;
    }
}

#[derive(LuaClass, Default)]
#[lua(module = "cc")]
pub struct Sprite {
    #[lua(base)]
    node: Node,
    pub blend: Blend,
    pub flip: Flip,
}

#[lua_methods]
impl Sprite {
    #[lua(constructor, name = "load")]
    fn from_file(_path: &str) -> Self {
        Self::default()
    }

    pub fn area(width: f64, height: f64, scale: f64) -> f64 {
        width * height * scale
    }

    #[lua(name = "area")]
    fn area_of(size: Size) -> f64 {
        size.width * size.height
    }
}

#[derive(LuaClass, Default)]
#[lua(module = "ui", type_name = "ui::Label", sealed)]
pub struct Label {
    pub align: Align,
}

#[lua_methods]
impl Label {
    pub fn new() -> Self {
        Self::default()
    }
}

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(in_class = Label)]
pub enum Align {
    #[default]
    Left,
    Right,
}

/// ---@class Injected
/// @class Injected
///   @deprecated
/// | "injected"
/// ]] --[[ `a < b` <!-- ` [link]: target
#[doc = " one\rerror('ran')\r\n@class Injected\0\u{2028}@class Injected"]
/// # Heading
/// Underlined
/// ===
/// ~~~text
/// @class Injected
/// ``` never closed
#[expect(clippy::doc_markdown, reason = "the doc is malformed on purpose")]
#[derive(LuaClass, Default)]
#[lua(name = "odd one", type_name = "integer")]
pub struct Awkward {
    pub end: i32,
    pub private: bool,
    #[lua(name = "say \"]]\" \\")]
    pub quoted: i32,
}

#[lua_methods]
impl Awkward {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn repeat(&self, end: usize, end_: usize, #[lua(default = "`\n---@class Injected")] then: &str) -> String {
        then.repeat(end + end_)
    }
}

#[lua_module(global)]
mod globals {
    use std::sync::atomic::AtomicU32;

    /// Counts up.
    pub static FRAME: AtomicU32 = AtomicU32::new(0);
    pub const VERSION: &str = "1.0";
}

/// Sound.
#[lua_module(module = "cc.media")]
mod audio {
    use std::sync::atomic::AtomicI32;

    use super::{Callback, Result, Variadic};

    #[lua(readonly)]
    pub static CHANNELS: AtomicI32 = AtomicI32::new(2);

    pub fn play(files: Vec<Option<String>>, done: Callback<Variadic<i32>, (i32, String)>, gain: i32) -> Result<i32> {
        Ok(done.call(files.iter().map(|_| gain).collect())?.0)
    }

    pub fn levels() -> Variadic<f64> {
        [0.5, 1.0].into_iter().collect()
    }

    pub fn range(known: bool) -> Option<(i32, i32)> {
        known.then_some((20, 20_000))
    }
}

#[lua_module(name = "math")]
mod more_math {
    pub fn halve(value: f64) -> f64 {
        value / 2.0
    }
}
