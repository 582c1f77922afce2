use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    pub x: f64,
    pub y: f64,
}

#[lua_methods]
impl Node {
    pub fn x(&self) -> f64 { self.x }
    pub fn y(&self) -> f64 { self.y }
}

fn main() {}
