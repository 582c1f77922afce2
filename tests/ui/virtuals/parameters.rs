use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(virtual)]
    fn fill(&self, _list: &mut Vec<i32>) {}
    #[lua(virtual)]
    fn run(&self, _lua: &Lua) {}
    #[lua(virtual)]
    fn rename(&self, _name: impl Into<String>) {}
}

fn main() {}
