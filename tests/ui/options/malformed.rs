use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(module = cc, sealed = true, ops = "Add", "name")]
struct Node {
    #[lua]
    pub depth: i32,
    #[lua(index_base = 2)]
    pub slots: Vec<i32>,
    #[lua(name = "a", name = "b")]
    pub order: i32,
}

fn main() {}
