use tolua_runtime::prelude::*;

struct Texture;

#[derive(LuaClass)]
struct Sprite {
    pub texture: Texture,
    pub frames: Vec<Texture>,
}

fn main() {}
