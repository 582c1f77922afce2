use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone)]
struct Texture;

#[derive(LuaClass)]
struct Sprite {
    pub texture: Textrue,
}

#[lua_methods]
impl Sprite {
    pub fn paint(&mut self, _texture: &Textrue) {}
}

fn main() {}
