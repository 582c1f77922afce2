use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn count(&self) -> i32 { 0 }
    #[lua(name = "count")]
    pub fn count_all() -> i32 { 0 }
}

fn main() {}
