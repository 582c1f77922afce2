use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn rename(&mut self, _name: &'static str) {}
    pub fn keep(&'static self) {}
}

fn main() {}
