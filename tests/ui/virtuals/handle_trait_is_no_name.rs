use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods(handle_trait = "Node Tree")]
impl Node {
    #[lua(virtual)]
    fn update(&self, _dt: f64) {}
}

fn main() {}
