use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(iter)]
    fn depth(&self) -> i32 { 0 }
}

fn main() {}
