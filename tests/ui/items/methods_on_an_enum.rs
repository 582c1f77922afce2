use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy)]
enum Blend {
    Alpha,
}

#[lua_methods]
impl Blend {
    pub fn is_alpha(&self) -> bool { true }
}

fn main() {}
