use tolua_runtime::prelude::*;

#[lua_methods]
fn free() {}

#[lua_module]
struct World;

fn main() {}
