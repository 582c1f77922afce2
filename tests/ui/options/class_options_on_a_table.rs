use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(table)]
struct Point {
    #[lua(readonly)]
    x: f64,
}

#[derive(LuaClass)]
#[lua(scoped)]
enum Shape {
    Circle { radius: f64 },
}

fn main() {}
