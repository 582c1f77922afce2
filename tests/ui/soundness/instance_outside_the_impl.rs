use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(instances(Bytes = Pair<u8, u8>))]
struct Pair<A, B>(A, B);

#[lua_methods(instances(Pair<u8, u8>))]
impl<A> Pair<A, String> {
    pub fn clear(&mut self) {}
}

fn main() {}
