//! Lifts mlua's memory limit for the allocations whose failure Lua 5.1 and `LuaJIT` do not survive.
//!
//! When a table's array part has grown and its hash part then cannot, the integer keys between the two are lost, and
//! come back with stale values at the next rehash. The registry and the table of slots must never be left so. Unless it
//! is vendored, Lua 5.1's `lua_checkstack` also raises where later versions return false.

use mlua::Lua;

use super::state::State;

const IS_NEEDED: bool = cfg!(any(feature = "lua51", feature = "lua52", feature = "luajit"));

/// The limit is back when this is dropped, so nothing may raise meanwhile.
pub(crate) struct Overdraft(Option<(Lua, usize)>);

impl Overdraft {
    pub(crate) fn on(lua: &Lua) -> Self {
        let limit = IS_NEEDED.then(|| lua.set_memory_limit(0).ok()).flatten();
        Self(limit.filter(|&limit| limit > 0).map(|limit| (lua.clone(), limit)))
    }
}

impl State {
    /// None while the state closes, when its limit is out of reach.
    #[inline]
    pub(super) fn overdraft(&self) -> Option<Overdraft> {
        IS_NEEDED.then(|| self.try_lua()).flatten().map(|lua| Overdraft::on(&lua))
    }
}

impl Drop for Overdraft {
    #[inline]
    fn drop(&mut self) {
        if let Some((lua, limit)) = &self.0 {
            drop(lua.set_memory_limit(*limit));
        }
    }
}
