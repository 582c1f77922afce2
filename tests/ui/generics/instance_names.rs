use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(instances(Pool<i32>, Bytes = Pool<u8>, Bytes = Pool<i8>))]
struct Pool<T>(Vec<T>);

#[lua_methods(instances(Bytes = Pool<u8>))]
impl<T> Pool<T> {}

fn main() {}
