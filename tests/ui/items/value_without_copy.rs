use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone)]
#[lua(value)]
struct Size {
    pub width: f64,
}

fn main() {}
