use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(virtual)]
    fn update(&self, _dt: f64) {}
}

#[derive(LuaClass)]
struct Sprite(#[lua(base)] Node);

#[lua_methods]
impl Sprite {
    #[lua(override)]
    fn update(&self, _dt: f32) {}
}

fn main() {}
