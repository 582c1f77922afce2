use tolua_runtime::prelude::*;

#[lua_module]
mod textures {
    pub struct Texture;

    pub fn load(_like: Texture) -> Texture { Texture }
}

fn main() {}
