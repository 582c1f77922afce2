use tolua_runtime::prelude::*;

struct Clock;

#[lua_methods]
impl Clock {
    pub fn now() -> f64 { 0.0 }
}

fn main() {}
