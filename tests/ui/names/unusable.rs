use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    #[lua(name = "")]
    pub a: i32,
    #[lua(name = ".get")]
    pub b: i32,
    #[lua(name = "2d")]
    pub c: i32,
    #[lua(name = "a\0b")]
    pub d: i32,
}

fn main() {}
