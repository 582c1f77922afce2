use tolua_runtime::prelude::*;

#[derive(LuaTrace)]
#[lua(refcounted)]
struct Timer(Callback);

fn main() {}
