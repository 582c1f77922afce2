use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Body;

#[derive(LuaClass)]
struct Node(Body);

#[lua_methods]
impl Node {
    pub fn body(&self) -> &Body { &self.0 }
}

fn main() {}
