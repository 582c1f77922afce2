use tolua_runtime::prelude::*;

struct Texture;

#[derive(LuaClass)]
#[lua(table)]
struct Frame {
    texture: Texture,
}

fn main() {}
