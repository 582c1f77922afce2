use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn new(#[lua(default)] _depth: i32) -> Self { Self }
    #[lua(constructor)]
    pub fn empty() -> Self { Self }
}

fn main() {}
