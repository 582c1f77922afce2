use tolua_runtime::prelude::*;

#[derive(LuaClass, Default)]
struct Node;

#[derive(LuaClass)]
struct Sound;

fn main() {
    let _ = Obj::<Node>::default().upcast::<Sound>();
}
