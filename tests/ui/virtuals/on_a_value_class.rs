use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy)]
#[lua(value)]
struct Point;

#[lua_methods]
impl Point {
    #[lua(virtual)]
    fn update(&self, _dt: f64) {}
}

fn main() {}
