use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[derive(LuaClass)]
struct Sprite(#[lua(base)] Node);

#[lua_methods]
impl Sprite {
    #[lua(override)]
    fn update(&self) {}
}

fn main() {}
