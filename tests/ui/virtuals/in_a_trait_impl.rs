use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

trait Update {
    fn update(&self, dt: f64);
}

#[lua_methods]
impl Update for Node {
    #[lua(virtual)]
    fn update(&self, _dt: f64) {}
}

fn main() {}
