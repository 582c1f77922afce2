use tolua_runtime::prelude::*;

struct Node;

#[lua_methods]
impl Node {
    pub fn new() -> Self { Self }
    pub fn show(&self) {}
    pub fn adopt(&mut self, _child: Obj<Node>, _other: &Self) {}
    pub fn finish(self) {}
}

fn main() {}
