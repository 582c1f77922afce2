use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    #[lua(base)]
    parent: Node,
    pub depth: i32,
}

fn main() {}
