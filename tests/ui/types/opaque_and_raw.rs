use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn each(&self, _visit: impl Fn(i32)) {}
    pub fn attach(&self, _data: *mut u8) {}
    pub fn label(&self) -> impl std::fmt::Display { 0 }
}

fn main() {}
