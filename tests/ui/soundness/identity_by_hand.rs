use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy)]
#[lua(value)]
struct Size;

impl tolua_runtime::ObjectClass for Size {}

fn main() {}
