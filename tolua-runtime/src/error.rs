//! What the host can learn from an error that has come out of a script.

use std::fmt;
use std::sync::Arc;

use mlua::{Error, Lua, Value};

use crate::Result;
use crate::dispatch::errors::RUNTIME_ERROR;
use crate::raw::{Fault, State, locked, with_stack};

/// A value that a script has thrown, inside the error of a [`Callback`](crate::Callback) or a virtual method.
///
/// An ordinary string comes as an [`Error::RuntimeError`] instead, as it does from mlua.
///
/// ```
/// use tolua_runtime::Thrown;
/// use tolua_runtime::prelude::*;
///
/// let lua = new_lua();
/// let job: Callback = lua.load("function() error({ code = 7 }) end").eval()?;
/// let error = job.call(()).unwrap_err();
/// let value = error.downcast_ref::<Thrown>().unwrap().value(&lua)?;
/// assert_eq!(value.as_table().unwrap().get::<i32>("code")?, 7);
/// # Ok::<(), mlua::Error>(())
/// ```
pub struct Thrown {
    /// With the traceback. Its address tells the state which value this is, and its life how long to keep that.
    pub(crate) text: Arc<str>,
}

impl Thrown {
    /// The value.
    ///
    /// # Errors
    /// If it was thrown in another state.
    pub fn value(&self, lua: &Lua) -> Result<Value> {
        Ok(with_stack(lua, State::get_or_create(lua)?, |stack| {
            if !stack.push_thrown(self) {
                return Err(Fault::failed("the value was thrown in another Lua state"));
            }
            Ok(stack.last().to_mlua()?)
        })?)
    }
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{RUNTIME_ERROR}{}", self.text)
    }
}

impl fmt::Debug for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Thrown").field(&self.text).finish()
    }
}

impl std::error::Error for Thrown {}

/// Gives an error from one of mlua's own calls, such as `exec`, the Rust error that caused it.
///
/// A bound function's error is a string to scripts, and that is all that mlua sees. The result has the original for
/// [`Error::downcast_ref`] and [`source`](std::error::Error::source), and still shows the script's message and
/// traceback. Any other error is returned as it is. A state remembers its last 16 Rust errors.
///
/// ```
/// use std::num::ParseIntError;
/// use tolua_runtime::prelude::*;
/// use tolua_runtime::recover_error;
///
/// #[lua_module]
/// mod text {
///     pub fn parse(digits: &str) -> Result<i32, std::num::ParseIntError> {
///         digits.parse()
///     }
/// }
///
/// let lua = new_lua();
/// Bindings::new().module::<text::LuaModule>().install(&lua)?;
/// let error = lua.load("text.parse('ten')").exec().unwrap_err();
/// assert!(recover_error(&lua, error).downcast_ref::<ParseIntError>().is_some());
/// # Ok::<(), mlua::Error>(())
/// ```
#[must_use]
pub fn recover_error(lua: &Lua, error: Error) -> Error {
    locked(lua, || State::of(lua).and_then(|state| state.errors.recover(&error))).unwrap_or(error)
}
