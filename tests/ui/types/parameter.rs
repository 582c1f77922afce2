use tolua_runtime::prelude::*;

struct Texture;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn take(&self, _texture: Texture) {}
    pub fn borrow(&self, _texture: &Texture) {}
    pub fn change(&self, _texture: &mut Texture) {}
}

fn main() {}
