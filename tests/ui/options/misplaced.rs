use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(readonly)]
struct Node {
    #[lua(constructor)]
    pub depth: i32,
}

#[lua_methods(rename_all = "camelCase")]
impl Node {
    pub fn show(#[lua(default)] &self) {}
}

fn main() {}
