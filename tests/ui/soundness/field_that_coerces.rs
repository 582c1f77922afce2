use tolua_runtime::prelude::*;

struct Body {
    mass: Box<f64>,
}

#[derive(LuaClass)]
#[lua(remote = Body)]
struct BodyDef {
    pub mass: f64,
}

fn main() {}
