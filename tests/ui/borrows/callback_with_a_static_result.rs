use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn on_name(&self, _handler: Callback<&'static str, &'static str>) {}
}

fn main() {}
