use tolua_runtime::prelude::*;

#[lua_module]
#[path = "module_in_a_file.in"]
mod world;

fn main() {}
