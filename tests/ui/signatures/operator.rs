use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    #[lua(op = "add")]
    fn plus(&self) -> i32 { 0 }
    #[lua(op = "unm")]
    fn negated(&self, _other: &Self) -> i32 { 0 }
    #[lua(op = "lt")]
    fn less(&self, _other: &Self) -> i32 { 0 }
}

fn main() {}
