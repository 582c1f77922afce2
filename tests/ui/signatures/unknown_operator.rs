use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(op = "__add")]
    fn plus(&self, _other: &Self) -> i32 { 0 }
    #[lua(op = "+")]
    fn sum(&self, _other: &Self) -> i32 { 0 }
    #[lua(op = "band")]
    fn and(&self, _other: &Self) -> i32 { 0 }
}

fn main() {}
