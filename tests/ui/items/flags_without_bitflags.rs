use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(flags)]
struct Mask(u32);

fn main() {}
