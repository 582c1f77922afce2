use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(geti)]
    fn cell(&self, _key: &str) -> i32 { 0 }
    #[lua(seti)]
    fn set_cell(&mut self, _index: usize) {}
}

fn main() {}
