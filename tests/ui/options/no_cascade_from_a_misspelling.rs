use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(tabel)]
struct Point {
    #[lua(default = 1.0)]
    pub x: f64,
    #[lua(skp)]
    pub file: Option<std::fs::File>,
}

#[derive(LuaClass)]
#[lua(instance(IntPool = Pool<i32, u8>))]
struct Pool<T, U>(T, U);

fn main() {}
