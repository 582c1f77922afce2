use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy)]
#[lua(value, refcounted)]
struct Size;

#[derive(LuaClass)]
#[lua(table, sealed)]
struct Point {
    x: f64,
}

fn main() {}
