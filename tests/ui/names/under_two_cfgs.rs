use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub const LIMIT: i32 = 1;
    #[cfg(not(any()))]
    #[lua(name = "LIMIT")]
    pub const MAXIMUM: i32 = 2;
    #[cfg(any())]
    #[lua(name = "LIMIT")]
    pub const ABSENT: i32 = 3;
}

fn main() {}
