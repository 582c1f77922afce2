use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy)]
#[lua(value)]
struct Size;

#[derive(LuaClass)]
struct Window(#[lua(base)] Size);

#[derive(LuaClass, Clone, Copy)]
#[lua(value)]
struct Rect(#[lua(base)] Size);

fn main() {}
