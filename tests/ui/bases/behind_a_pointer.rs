use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Node;

#[derive(LuaClass)]
struct Sprite(#[lua(base)] Box<Node>);

#[derive(LuaClass)]
struct Label(#[lua(base)] Obj<Node>);

fn main() {}
