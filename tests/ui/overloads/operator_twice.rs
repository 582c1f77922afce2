use tolua_runtime::prelude::*;

#[derive(LuaClass, PartialEq)]
#[lua(ops(Eq, PartialEq))]
struct Size;

fn main() {}
