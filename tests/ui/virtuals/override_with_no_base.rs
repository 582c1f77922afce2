use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(override)]
    fn update(&self) {}
}

fn main() {}
