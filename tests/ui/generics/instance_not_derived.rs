use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(instances(IntPool = Pool<i32>))]
struct Pool<T>(Vec<T>);

#[lua_methods(instances(Pool<u8>))]
impl<T> Pool<T> {
    pub fn clear(&mut self) {}
}

fn main() {}
