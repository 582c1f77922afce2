use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn emit<T>(&self, _event: T) {}
    pub fn pad<const N: usize>(&self) {}
}

fn main() {}
