use tolua_runtime::prelude::*;

struct Body {
    mass: &'static f64,
}

#[derive(LuaClass)]
#[lua(table, remote = Body)]
struct BodyDef {
    mass: f64,
}

fn main() {}
