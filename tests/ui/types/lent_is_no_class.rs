use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn on_text(&self, _text: Lent<String>) {}
}

fn main() {}
