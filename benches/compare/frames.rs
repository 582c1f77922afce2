//! The class of `frames.lua`, for both bindings.

use tolua_runtime::mlua::{AnyUserData, Function, RegistryKey, UserData, UserDataMethods};
use tolua_runtime::prelude::*;

#[derive(LuaClass, Default)]
pub struct Tree {
    x: f64,
    children: Vec<Obj<Tree>>,
    listener: Option<Callback>,
}

#[lua_methods]
impl Tree {
    pub fn create() -> Self {
        Self::default()
    }

    pub fn add(&mut self, child: Obj<Self>) {
        self.children.push(child);
    }

    pub fn on(&mut self, listener: Callback) {
        self.listener = Some(listener);
    }

    pub fn nudge(&mut self, by: f64) {
        self.x += by;
    }

    pub fn position(&self) -> f64 {
        self.x
    }

    pub fn size(&self) -> usize {
        self.children.len()
    }
}

#[derive(Default)]
struct MluaTree {
    x: f64,
    children: Vec<RegistryKey>,
    listener: Option<RegistryKey>,
}

impl UserData for MluaTree {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |lua, this, child: AnyUserData| {
            lua.create_registry_value(child).map(|key| this.children.push(key))
        });
        methods.add_method_mut("on", |lua, this, listener: Function| {
            lua.create_registry_value(listener).map(|key| this.listener = Some(key))
        });
        methods.add_method_mut("nudge", |_, this, by: f64| {
            this.x += by;
            Ok(())
        });
        methods.add_method("position", |_, this, ()| Ok(this.x));
        methods.add_method("size", |_, this, ()| Ok(this.children.len()));
    }
}

pub fn install_mlua(lua: &Lua) -> Result<()> {
    let create = lua.create_function(|_, ()| Ok(MluaTree::default()))?;
    lua.globals().set("Tree", lua.create_table_from([("create", create)])?)
}
