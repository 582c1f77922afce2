use tolua_runtime::prelude::*;

struct Cache;

#[derive(LuaClass)]
#[lua(table)]
struct Point {
    x: f64,
    #[lua(skip)]
    cache: Cache,
}

fn main() {}
