use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(nam = "run")]
    pub unsafe fn go(&self, _name: &'static str, #[lua(defualt)] _by: i32) -> &mut i32 { unreachable!() }
}

fn main() {}
