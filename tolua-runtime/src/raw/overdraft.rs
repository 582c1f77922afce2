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

impl Drop for Overdraft {
    #[inline]
    fn drop(&mut self) {
        if let Some((lua, limit)) = &self.0 {
            drop(lua.set_memory_limit(*limit));
        }
    }
}

impl State {
    /// Lifts the limit for `work`, which runs no script but may raise inside `Stack::protect`. No frame holds the limit
    /// meanwhile, so after an error that call can put it back. While the state closes, its limit is out of reach.
    #[inline]
    pub(crate) fn without_memory_limit<R>(&self, work: impl FnOnce() -> R) -> R {
        if IS_NEEDED && let Some(Ok(limit @ 1..)) = self.try_lua().map(|lua| lua.set_memory_limit(0)) {
            self.suspended_limit.set(limit);
        }
        let result = work();
        self.restore_memory_limit();
        result
    }

    #[inline]
    pub(crate) fn restore_memory_limit(&self) {
        if IS_NEEDED
            && let limit @ 1.. = self.suspended_limit.take()
            && let Some(lua) = self.try_lua()
        {
            drop(lua.set_memory_limit(limit));
        }
    }
}

#[cfg(test)]
mod tests {
    use mlua::ffi;

    use crate::raw::{State, with_stack};

    /// A registry that overflows takes gigabytes, so the error is raised by hand.
    #[test]
    fn an_error_under_a_lifted_limit_restores_it_and_leaks_no_state() {
        const LIMIT: usize = 1 << 24;
        let lua = crate::new_lua();
        let state = State::get_or_create(&lua).unwrap();
        lua.set_memory_limit(LIMIT).unwrap();
        // SAFETY: the closure owns nothing, and there is room for the error value.
        let outcome = with_stack(&lua, state, |stack| unsafe {
            stack.protect(0, 0, || {
                state.without_memory_limit(|| {
                    ffi::lua_pushinteger(stack.l, 1);
                    ffi::lua_error(stack.l)
                })
            })
        });
        assert!(outcome.is_err());
        drop(outcome);
        assert_eq!(lua.set_memory_limit(0).unwrap(), LIMIT);
        let weak = lua.weak();
        drop(lua);
        assert!(weak.try_upgrade().is_none());
    }
}
