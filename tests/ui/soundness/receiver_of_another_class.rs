use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Sound(String);

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn play(this: &Sound) { let _ = this; }
    pub fn hold(this: Obj<Sound>) { let _ = this; }
}

fn main() {}
