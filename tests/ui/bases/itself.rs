use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    #[lua(base)]
    parent: Box<Node>,
}

fn main() {}
