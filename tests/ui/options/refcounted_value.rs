use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy)]
#[lua(value, refcounted)]
struct Point;

fn main() {}
