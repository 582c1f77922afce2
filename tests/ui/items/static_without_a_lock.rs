use tolua_runtime::prelude::*;

#[lua_module]
mod world {
    pub static WIND: [f64; 2] = [0.0; 2];
}

fn main() {}
