use tolua_runtime::prelude::*;

#[derive(LuaClass)]
enum Never {}

fn main() {}
