use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(remote = "std::time::Duration")]
struct DurationDef;

#[lua_methods]
impl DurationDef {
    pub fn seconds(this: &std::time::Duration) -> u64 { this.as_secs() }
}

fn main() {}
