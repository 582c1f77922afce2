use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub async fn new() -> Self { Self }
    #[lua(get)]
    async fn size(_this: Obj<Self>) -> i32 { 0 }
    #[lua(virtual)]
    async fn update(_this: &Obj<Self>) {}
    pub async fn load() {}
    #[lua(name = "load")]
    fn load_now(_count: i32) {}
}

fn main() {}
