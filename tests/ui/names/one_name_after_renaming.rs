use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(rename_all = "camelCase")]
struct Node;

#[lua_methods]
impl Node {
    #[lua(get)]
    fn z_order(&self) -> i32 { 0 }
    #[lua(name = "zOrder")]
    fn order(&self) -> i32 { 0 }
}

fn main() {}
