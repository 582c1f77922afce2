use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node(Vec<f64>);

#[lua_methods]
impl Node {
    pub fn first(&mut self) -> &mut f64 { &mut self.0[0] }
    pub fn all(&mut self) -> impl Iterator<Item = &mut f64> { self.0.iter_mut() }
}

fn main() {}
