use tolua_runtime::prelude::*;

unsafe fn poke() -> i32 { 0 }

#[derive(LuaClass)]
struct Node {
    #[lua(on_change = |_| { poke(); })]
    pub x: i32,
}

#[lua_methods]
impl Node {
    pub fn step(&self, #[lua(default = poke())] _by: i32) {}
}

#[derive(LuaClass)]
#[lua(table)]
struct Point {
    #[lua(default = poke())]
    x: i32,
}

fn main() {}
