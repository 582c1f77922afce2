use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node {
    #[lua(on_change = { return Ok(()) })]
    pub x: i32,
}

#[lua_methods]
impl Node {
    pub fn returns(&self, #[lua(default = return Ok(1000))] _by: i32) {}

    pub fn tries(&self, #[lua(default = mlua::Result::Ok(1)?)] _by: i32) {}

    pub fn breaks(&self, #[lua(default = break)] _by: i32) {}

    pub fn reaches_in(&self, #[lua(default = __call.chain(1000) as i32)] _by: i32) {}
}

#[derive(LuaClass)]
#[lua(table)]
struct Point {
    #[lua(default = return Ok(Self { x: 1 }))]
    x: i32,
}

fn main() {}
