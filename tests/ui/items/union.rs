use tolua_runtime::prelude::*;

#[derive(LuaClass)]
union Bits {
    pub integer: u32,
    pub float: f32,
}

fn main() {}
