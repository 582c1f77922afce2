use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    pub tolua_ubox: i32,
}

#[lua_methods]
impl Node {
    pub fn new(&self) {}
    pub fn delete(&mut self) {}
    pub fn __index(&self) {}
    pub fn __add(&self, _other: &Self) {}
}

fn main() {}
