use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[derive(LuaClass)]
#[lua(remote = String)]
struct StringDef(#[lua(base)] Node);

fn main() {}
