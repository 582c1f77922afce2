use tolua_runtime::prelude::*;

union Bits {
    flag: bool,
    byte: u8,
}

#[derive(LuaClass)]
#[lua(remote = Bits)]
struct BitsDef {
    pub flag: bool,
}

fn main() {}
