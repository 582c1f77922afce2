use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(virtual)]
    fn draw(&self) {}
}

#[derive(LuaClass)]
struct Sprite(#[lua(base)] Node);

#[lua_methods]
impl Sprite {
    #[lua(override, skip)]
    fn draw(&self) {}
}

fn main() {}
