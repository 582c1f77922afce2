use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn new(#[lua(default)] _depth: f64) -> Self { Self }
    #[lua(constructor)]
    pub fn roughly(_depth: f32) -> Self { Self }
}

fn main() {}
