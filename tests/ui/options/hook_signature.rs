use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    #[lua(on_change = Self::count)]
    pub x: f64,
    #[lua(on_change = Self::moved)]
    pub y: f64,
}

impl Node {
    fn count(&mut self) -> i32 { 0 }
    fn moved(&mut self, _to: f64) {}
}

fn main() {}
