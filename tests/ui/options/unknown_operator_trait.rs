use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone)]
#[lua(ops(Ad, BitAnd, Index, f64: Neg, [u8]))]
struct Size;

fn main() {}
