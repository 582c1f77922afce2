use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(instances(Ints = Pool<i32>, Integers = Pool<i32>, Any = Pool<T>))]
struct Pool<T>(Vec<T>);

fn main() {}
