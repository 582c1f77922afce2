use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Packet {
    pub kind: u8,
    payload: [u8],
}

fn main() {}
