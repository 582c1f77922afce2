use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(get)]
    fn get_depth(&self) -> i32 { 0 }
    pub fn depth(&self) -> i32 { 0 }
}

fn main() {}
