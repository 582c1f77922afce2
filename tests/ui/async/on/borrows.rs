use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub async fn read(&self) {}
    pub async fn write(&mut self) {}
    pub async fn load(_this: Obj<Self>, _path: &str, _parent: Option<&Node>) {}
}

fn main() {}
