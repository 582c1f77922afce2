use tolua_runtime::prelude::*;

struct Socket;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn on_open(&self, handler: Callback<Socket>) -> Result<()> { handler.call(Socket) }
}

fn main() {}
