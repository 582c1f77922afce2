use tolua_runtime::prelude::*;

#[derive(LuaClass)]
struct Hen(#[lua(base)] Egg);

#[derive(LuaClass)]
struct Egg(#[lua(base)] Box<Hen>);

fn main() {}
