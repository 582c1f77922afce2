use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub async fn load(&self, _rows: &mut [i32], _parent: Option<&Node>) {}
}

fn main() {}
