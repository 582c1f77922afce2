use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[derive(LuaClass)]
struct Factory;

#[lua_methods]
impl Factory {
    pub fn new() -> Node { Node }
    #[lua(constructor, name = "shared")]
    fn shared() -> Result<Obj<Node>> { Ok(Obj::new(Node)) }
}

fn main() {}
