use tolua_runtime::prelude::*;

#[lua_module(skip)]
mod world {
    #[lua(constructor)]
    pub fn create() {}

    #[lua(global)]
    pub mod physics {}
}

fn main() {}
