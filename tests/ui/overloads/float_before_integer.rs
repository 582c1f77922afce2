use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn scale(&self, _by: f64) {}
    #[lua(name = "scale")]
    pub fn scale_whole(&self, _by: i32) {}
}

fn main() {}
