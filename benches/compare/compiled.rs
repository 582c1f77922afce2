//! The class of `compiled.lua`, whose methods are `const fn`.

use tolua_runtime::mlua::{UserData, UserDataMethods, UserDataRegistry};
use tolua_runtime::prelude::*;

use crate::mlua_peer::{add_property, define_class};

#[derive(LuaClass, Default)]
#[lua(no_mlua_traits)]
pub struct Body {
    pub x: f64,
    y: f64,
}

#[lua_methods]
impl Body {
    pub fn new() -> Self {
        Self::default()
    }

    pub const fn height(&self) -> f64 {
        self.y
    }

    pub const fn shift(&mut self, dx: f64, dy: f64) {
        self.x += dx;
        self.y += dy;
    }
}

impl UserData for Body {
    fn register(class: &mut UserDataRegistry<Self>) {
        add_property(class, "x", |this| this.x, |this, x| this.x = x);
        class.add_method("height", |_, this, ()| Ok(this.height()));
        class.add_method_mut("shift", |_, this, (dx, dy)| {
            this.shift(dx, dy);
            Ok(())
        });
    }
}

pub fn install_mlua(lua: &Lua) -> Result<()> {
    define_class::<Body>(lua, "Body").map(drop)
}
