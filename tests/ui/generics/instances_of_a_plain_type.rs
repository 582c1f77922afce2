use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(instances(IntPool = Pool<i32>))]
struct Pool;

fn main() {}
