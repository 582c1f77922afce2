use tolua_runtime::prelude::*;

#[derive(LuaClass)]
#[lua(ops(Neg))]
struct Size;

impl std::ops::Neg for Size {
    type Output = Self;
    fn neg(self) -> Self { self }
}

fn main() {}
