use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn fail(&self) -> ! { panic!() }
}

fn main() {}
