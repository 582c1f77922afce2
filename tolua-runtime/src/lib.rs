//! Script a Rust engine in Lua, with the object model of tolua++ and cocos2d-x.
//!
//! ```
//! use tolua_runtime::prelude::*;
//!
//! #[derive(LuaClass, Default)]
//! pub struct Counter {
//!     pub total: i32,
//! }
//!
//! #[lua_methods]
//! impl Counter {
//!     #[lua(constructor)]
//!     pub fn new() -> Self {
//!         Self::default()
//!     }
//!
//!     pub fn add(&mut self, #[lua(default = 1)] amount: i32) {
//!         self.total += amount;
//!     }
//! }
//!
//! let lua = Lua::new();
//! Bindings::new().class::<Counter>().install(&lua)?;
//! let total: i32 = lua.load("local c = Counter() c:add() c:add(4) return c.total").eval()?;
//! assert_eq!(total, 5);
//! # Ok::<(), mlua::Error>(())
//! ```

#![expect(clippy::inline_always, reason = "each use is on every call's path, and the benchmark shows its gain")]

#[doc = include_str!("attributes.md")]
pub mod attributes {}
mod bindings;
mod borrowed;
mod callback;
mod class;
pub mod cocos;
mod convert;
mod descriptor;
mod dispatch;
#[cfg(feature = "module")]
mod entry_point;
mod error;
mod gc;
mod handle;
mod install;
mod lend;
mod measured;
pub mod memory;
mod new_lua;
mod object;
#[doc(hidden)]
pub mod private;
mod raw;
mod stubs;
mod traced;
mod unsupported;
mod variable;
mod view;
mod virtual_method;

pub use bindings::Bindings;
pub use borrowed::{BorrowError, ObjRef, ObjRefMut};
pub use callback::Callback;
pub use class::{Is, LuaClass, LuaType, ObjectClass};
pub use error::{Thrown, recover_error};
pub use handle::{ConstObj, Obj, WeakObj};
pub use lend::{Lent, lend};
pub use mlua;
pub use new_lua::{new_lua, new_lua_with};
pub use tolua_derive::{LuaClass, LuaTrace, lua_methods, lua_module};
pub use variable::Variable;

/// [`std::result::Result`], with mlua's error unless another is named.
pub type Result<T, E = mlua::Error> = std::result::Result<T, E>;

/// Everything that binding a type needs.
pub mod prelude {
    pub use mlua::{self, Lua, Variadic};

    pub use crate::{
        Bindings, Callback, ConstObj, Lent, LuaClass, LuaTrace, Obj, Result, WeakObj, lua_methods, lua_module, new_lua,
    };
}
