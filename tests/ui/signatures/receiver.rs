use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[lua_methods]
impl Node {
    pub fn boxed(self: Box<Self>) {}
    pub fn shared(self: std::rc::Rc<Self>) {}
    pub fn swap(this: &mut Obj<Self>) { let _ = this; }
}

fn main() {}
