use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(from_table, prefix = "P_")]
struct Point {
    #[lua(default = 1.0)]
    pub x: f64,
}

#[derive(LuaClass)]
struct Size {
    #[lua(default = 1.0)]
    pub width: f64,
}

fn main() {}
