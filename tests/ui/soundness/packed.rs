use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[repr(C, packed)]
struct Header {
    pub kind: u8,
    pub length: u32,
}

#[derive(LuaClass)]
#[lua(table)]
#[repr(C, packed)]
struct Row {
    length: u32,
}

fn main() {}
