use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(remote = std::time::Duration)]
struct DurationDef;

#[lua_methods]
impl DurationDef {
    pub fn seconds(&self) -> u64 { 0 }
}

fn main() {}
