use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(name = "table")]
struct Furniture;

#[derive(LuaClass)]
#[lua(type_name = "const Node")]
struct Frozen;

fn main() {}
