use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(get)]
    fn depth(&self, _of: i32) -> i32 { 0 }
    #[lua(get)]
    fn order(&self) {}
    #[lua(set)]
    fn set_size(&mut self, _width: f64, _height: f64) {}
}

fn main() {}
