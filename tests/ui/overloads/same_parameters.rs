use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn show(&self, _text: &str) {}
    #[lua(name = "show")]
    pub fn show_owned(&self, _text: String) {}
}

fn main() {}
