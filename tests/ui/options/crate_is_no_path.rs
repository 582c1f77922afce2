use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(crate = "tolua_runtime")]
struct Node;

fn main() {}
