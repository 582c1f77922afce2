use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node(f64);

#[derive(LuaClass)]
#[repr(C, packed)]
struct Sprite(u8, #[lua(base)] Node);

fn main() {}
