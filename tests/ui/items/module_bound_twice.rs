use tolua_runtime::prelude::*;

#[lua_module]
mod world {
    #[lua_module]
    pub mod physics {}
}

fn main() {}
