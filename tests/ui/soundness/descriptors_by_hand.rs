use tolua_runtime::LuaType;
use tolua_runtime::prelude::*;
use tolua_runtime::private::{Declared, Definition, Member, Methods};

#[derive(LuaClass)]
struct Node;

fn block(members: &'static [Member]) -> Methods {
    Methods::new(Node::definition, ("", 0), members)
}

fn definition(declared: Declared) -> Definition {
    Definition::of::<Node>(declared)
}

fn main() {}
