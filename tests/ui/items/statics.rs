use tolua_runtime::prelude::*;

#[lua_module]
mod world {
    pub static mut FRAME: i32 = 0;
    pub static GRAVITY: f64 = 9.8;
}

fn main() {}
