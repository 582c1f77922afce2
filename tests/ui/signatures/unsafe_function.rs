use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub unsafe fn poke(&self) {}
}

fn main() {}
