use tolua_runtime::prelude::*;

#[derive(LuaClass)]
enum Blend {
    Alpha,
    #[lua(name = "Alpha")]
    Opacity,
}

fn main() {}
