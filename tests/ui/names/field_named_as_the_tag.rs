use tolua_runtime::prelude::*;

#[derive(LuaClass)]
enum Event {
    Key { kind: i32 },
    Quit,
}

fn main() {}
