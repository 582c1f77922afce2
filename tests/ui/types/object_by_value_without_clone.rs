use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn finish(self) {}
    pub fn absorb(&mut self, _other: Node) {}
}

fn main() {}
