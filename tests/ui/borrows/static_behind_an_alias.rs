use tolua_runtime::prelude::*;

type Name = &'static str;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn rename(&mut self, _name: Name) {}
}

fn main() {}
