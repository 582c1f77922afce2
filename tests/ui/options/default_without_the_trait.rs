use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone)]
struct Style;

#[lua_methods]
impl Style {
    pub fn blend(&self, #[lua(default)] _other: Style) {}
}

fn main() {}
