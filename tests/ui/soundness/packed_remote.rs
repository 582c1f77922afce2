use tolua_runtime::prelude::*;

#[repr(C, packed)]
struct Header {
    length: u32,
}

#[derive(LuaClass)]
#[lua(remote = Header)]
struct HeaderDef {
    pub length: u32,
}

fn main() {}
