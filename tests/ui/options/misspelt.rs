use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(modul = "cc", rename_all = "camelcase")]
struct Node {
    #[lua(read_only)]
    pub depth: i32,
    #[lua(rename = "z")]
    pub order: i32,
}

fn main() {}
