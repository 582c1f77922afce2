use tolua_runtime::prelude::*;

#[lua_module]
mod world {
    pub static GRAVITY: std::sync::Mutex<f64> = std::sync::Mutex::new(9.8);
    pub fn gravity() {}

    pub fn physics() {}
    pub mod physics {}
}

fn main() {}
