use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[derive(LuaClass)]
struct Sprite {
    #[lua(base)]
    node: Node,
    #[lua(base)]
    other: Node,
}

fn main() {}
