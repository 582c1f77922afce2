use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone)]
#[lua(ops(Add, Mul<f64>, Eq, Display, Index<usize>))]
struct Size;

fn main() {}
