use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Cursor<'a> {
    pub text: &'a str,
}

#[lua_methods]
impl Cursor<'_> {
    pub fn advance(&mut self) {}
}

fn main() {}
