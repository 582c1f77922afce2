use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(instances(Ints = Vec<i32>))]
struct Pool<T>(pub T);

fn main() {}
