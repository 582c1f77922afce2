//! The identity maps that scripts know as `tolua_ubox`: for each hierarchy, its userdata by the address of their cells.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};
use rustc_hash::FxHashMap;

use super::{Collector, finalizer};
use crate::object::{AnyWeak, Header};
use crate::raw::vm::{self, Kept};
use crate::raw::{Instance, Outcome, Slot, Stack, State, userdata};

/// The registry key of a map. The table under it is replaced when it has grown too large.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct IdentityMap(c_int);

impl IdentityMap {
    /// Keeps the table at `index`.
    ///
    /// # Safety
    /// May raise. Needs room for two values.
    pub(crate) unsafe fn keep(l: *mut lua_State, index: c_int) -> Self {
        // SAFETY: the caller has room and may raise.
        unsafe {
            vm::push_copy(l, index);
            Self(ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX))
        }
    }

    /// # Safety
    /// Needs room for two values.
    #[inline(always)]
    pub(crate) unsafe fn push(self, l: *mut lua_State, state: &State) {
        // SAFETY: the caller has room.
        unsafe { vm::push_item(l, state.fixtures.registry, self.0) };
    }

    /// Enters the new object on top, and lets the collector work.
    ///
    /// # Safety
    /// May raise, and may run finalizers. Needs room for three values.
    #[inline(never)]
    pub(crate) unsafe fn announce(self, l: *mut lua_State, state: &State, cell: NonNull<Header>) {
        // SAFETY: the caller has room and may raise. The cell is only used as a key.
        unsafe {
            let object = vm::top(l);
            self.push(l, state);
            ffi::lua_pushlightuserdata(l, cell.as_ptr().cast());
            vm::push_copy(l, object);
            ffi::lua_rawset(l, -3);
            vm::truncate(l, object);
            state.gc.step_if_due(l);
            finalizer::catch_up(l, state);
        }
    }

    /// Pushes what the map has under an address, and gives it if it really is the object there.
    pub(crate) fn find<'s>(self, stack: &'s Stack<'s>, address: *mut c_void) -> Option<(Instance<'s>, Slot<'s>)> {
        // SAFETY: the closure owns nothing. It is protected because `LuaJIT` may allocate for a light userdata.
        let found = unsafe {
            stack.protect(0, 2, || {
                self.push(stack.l, stack.state);
                ffi::lua_rawgetp(stack.l, -1, address);
            })
        };
        found.ok()?;
        let is_there =
            |instance: &Instance<'_>| instance.head.cell().is_some_and(|cell| cell.as_ptr().cast() == address);
        stack.last().instance().filter(is_there).map(|instance| (instance, stack.last()))
    }

    /// Puts a copy in the map's place, in the registry and in each of the `links` that has it.
    ///
    /// # Safety
    /// May raise, and may run finalizers. Needs room for six values, which it leaves.
    unsafe fn replace(self, l: *mut lua_State, state: &State, links: &[Kept]) {
        // SAFETY: the caller has room and may raise. Raw accesses run no finalizer, so the map is copied as it is.
        unsafe {
            vm::push_bytes(l, b"tolua_ubox");
            ffi::lua_newtable(l);
            self.push(l, state);
            let old = vm::top(l);
            let (name, new) = (old - 2, old - 1);
            if ffi::lua_getmetatable(l, old) != 0 {
                ffi::lua_setmetatable(l, new);
            }
            vm::push_nil(l);
            while ffi::lua_next(l, old) != 0 {
                // Luau's weak tables keep a dead object for one more cycle.
                if userdata::identify(l, state, old + 2).is_none_or(|instance| instance.head.cell().is_some()) {
                    vm::push_copy(l, old + 1);
                    ffi::lua_insert(l, -2);
                    ffi::lua_rawset(l, new);
                }
                vm::truncate(l, old + 1);
            }
            for &link in links {
                vm::push_kept(l, link);
                vm::push_copy(l, name);
                ffi::lua_rawget(l, -2);
                if ffi::lua_rawequal(l, -1, old) != 0 {
                    vm::push_copy(l, name);
                    vm::push_copy(l, new);
                    ffi::lua_rawset(l, old + 1);
                }
                vm::truncate(l, old);
            }
            vm::push_copy(l, new);
            ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, self.0.into());
        }
    }
}

impl Collector {
    /// Pushes the userdata of a linked object that has no reference.
    pub(super) fn push_by_identity<'s>(
        &self,
        stack: &'s Stack<'s>,
        object: &AnyWeak,
    ) -> Outcome<Option<(Instance<'s>, Slot<'s>)>> {
        Ok(self.state().installed(object.header().info)?.ubox.find(stack, object.cell().as_ptr().cast()))
    }

    /// Lua shrinks a table only when it is full, so each map is replaced by a copy.
    pub(super) fn shrink_identity_maps(&self, stack: &Stack<'_>) -> Outcome<()> {
        let mut maps = FxHashMap::<_, Vec<_>>::default();
        for class in self.state().classes.values() {
            maps.entry(class.ubox).or_default().extend([class.table, class.const_table]);
        }
        // SAFETY: the closure owns nothing, and a stack has room.
        maps.iter()
            .try_for_each(|(map, links)| unsafe { stack.protect(0, 0, || map.replace(stack.l, self.state(), links)) })
    }
}
