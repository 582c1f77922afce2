use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(rename_all = "camelCase")]
struct Node {
    pub z_order: i32,
    #[lua(name = "zOrder")]
    pub depth: i32,
}

fn main() {}
