use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn log(&self, _parts: Variadic<String>, _level: i32) {}
    pub fn step(&self, #[cfg(test)] _by: i32) {}
}

fn main() {}
