use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    #[lua(skip, name = "z")]
    pub order: i32,
}

#[lua_methods]
impl Node {
    #[lua(get, set)]
    fn set_depth(&mut self, _depth: i32) {}
}

fn main() {}
