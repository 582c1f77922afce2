use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Counter { total: std::cell::RefCell<i32> }

#[lua_methods]
impl Counter {
    pub fn new() -> Self { Self { total: 0.into() } }
    pub fn total(&self) -> i32 { *self.total.borrow() }
}

fn main() {}
