use tolua_runtime::prelude::*;

struct Inner {
    x: f64,
}

#[derive(LuaClass)]
#[lua(remote = Box<Inner>)]
struct BoxDef {
    pub x: f64,
}

fn main() {}
