//! Puts a function that can yield in place of each `async fn`'s native.

use mlua::{Error, Function, Result, Table, Value};

use super::{Installer, entries};
use crate::descriptor::{Definition, Entry};
use crate::dispatch::call_async;
use crate::raw;

/// The registry key of what `await.lua` returns.
const WRAP: &str = "tolua_runtime.await";

impl Installer<'_> {
    /// Loads the wrapper before any member is stored, and only for bindings that need it.
    pub(super) fn prepare_async(&self, definitions: &[&'static Definition]) -> Result<()> {
        let mut members = definitions.iter().flat_map(|definition| entries(definition).unwrap_or_default());
        if !members.any(Entry::is_async) || !self.lua.named_registry_value::<Value>(WRAP)?.is_nil() {
            return Ok(());
        }
        // On Lua 5.4 this opens `coroutine`, if the state was made without it.
        let wait = raw::waiter(self.lua);
        if self.lua.globals().get::<Value>("coroutine")?.is_nil() {
            return Err(Error::runtime(
                "async functions need the global 'coroutine'; remove it only after installing them",
            ));
        }
        call_async::catcher(self.lua)?;
        let source = self.lua.load(include_str!("await.lua")).set_name("=tolua");
        let wrap: Function = source.call((wait?, self.state.native(self.lua, &raw::FINISH)?))?;
        self.lua.set_named_registry_value(WRAP, wrap)
    }

    pub(super) fn wrap_async(&self, table: &Table, entries: &'static [Entry]) -> Result<()> {
        entries.iter().filter(|entry| entry.is_async()).try_for_each(|entry| {
            let wrap: Function = self.lua.named_registry_value(WRAP)?;
            table.raw_set(entry.key, wrap.call::<Function>(table.raw_get::<Function>(entry.key)?)?)
        })
    }
}
