use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy)]
#[lua(value)]
struct Size;

#[lua_methods]
impl Size {
    pub fn share(this: &Obj<Self>) -> Obj<Self> { this.clone() }
}

fn main() {}
