use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    #[lua(shadowable)]
    pub depth: i32,
}

#[lua_methods]
impl Node {
    #[lua(shadowable)]
    fn width(&self) -> i32 { 0 }
}

fn main() {}
