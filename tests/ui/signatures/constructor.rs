use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(constructor)]
    fn again(&self) -> Self { Self }
    pub fn new() -> i32 { 0 }
}

fn main() {}
