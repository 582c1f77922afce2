use tolua_runtime::prelude::*;

mod other {
    pub struct Pool<T>(pub Box<T>);
}

#[derive(LuaClass)]
#[lua(instances(Ints = other::Pool<i32>))]
struct Pool<T>(pub T);

fn main() {}
