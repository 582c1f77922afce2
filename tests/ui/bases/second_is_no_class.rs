use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Sprite {
    #[lua(second_base)]
    tag: i32,
}

fn main() {}
