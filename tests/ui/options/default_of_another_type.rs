use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn step(&self, #[lua(default = "one")] _by: i32) {}
}

#[derive(LuaClass)]
#[lua(table)]
struct Point {
    #[lua(default = true)]
    x: f64,
}

fn main() {}
