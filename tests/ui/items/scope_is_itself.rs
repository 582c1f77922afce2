use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(in_class = Node)]
struct Node;

fn main() {}
