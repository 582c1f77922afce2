use tolua_runtime::prelude::*;

struct Node;

#[derive(LuaClass)]
#[lua(in_class = Node)]
enum Align {
    Left,
}

fn main() {}
