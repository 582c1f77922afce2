use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[derive(LuaClass)]
#[lua(refcounted)]
struct Sprite(#[lua(base)] Node);

fn main() {}
