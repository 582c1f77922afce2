use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(name = "cc.Node")]
struct Node;

#[derive(LuaClass)]
#[lua(module = "cc::ui")]
struct Label;

#[lua_module(module = "cc..ui")]
mod layout {}

fn main() {}
