use tolua_runtime::prelude::*;

struct Node;

#[derive(LuaClass)]
struct Sprite {
    #[lua(base)]
    node: Node,
}

fn main() {}
