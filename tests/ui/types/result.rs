use tolua_runtime::prelude::*;

struct Texture;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub const BLANK: Texture = Texture;
    pub fn texture(&self) -> &Texture { &Texture }
    pub fn load(&self) -> Result<i32, Texture> { Ok(0) }
    pub fn frames(&self) -> impl Iterator<Item = Texture> { std::iter::empty() }
}

fn main() {}
