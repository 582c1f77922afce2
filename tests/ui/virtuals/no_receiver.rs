use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(virtual)]
    fn count() {}
}

fn main() {}
