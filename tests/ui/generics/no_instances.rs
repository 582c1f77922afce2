use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Pool<T>(Vec<T>);

#[lua_methods]
impl<T> Pool<T> {
    pub fn clear(&mut self) {}
}

fn main() {}
