//! Small types that several test modules bind.

use tolua_runtime::prelude::*;

/// A value class.
#[derive(LuaClass, Clone, Copy, Default, PartialEq, Debug)]
#[lua(value)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[lua_methods]
impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn scale(&mut self, factor: f64) {
        *self = Self::new(self.x * factor, self.y * factor);
    }
}

/// A table struct.
#[derive(LuaClass, Clone, Copy, Default, PartialEq, Debug)]
#[lua(table)]
pub struct Size {
    pub width: i32,
    pub height: i32,
}

/// A class with identity that cannot be copied.
#[derive(LuaClass, Default)]
pub struct Token {
    pub id: i32,
}

#[lua_methods]
impl Token {
    pub fn new(id: i32) -> Self {
        Self { id }
    }
}
