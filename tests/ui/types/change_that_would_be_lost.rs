use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn measure(&self, _width: &mut f64, _label: &mut String) {}
}

fn main() {}
