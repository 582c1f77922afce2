use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(frobnicate)]
    pub fn show(&self) {}
    pub fn step(&self, #[lua(optional)] _by: i32) {}
}

fn main() {}
