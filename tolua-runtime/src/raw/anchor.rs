//! Keeps an object's one userdata alive, and within reach, while Rust needs it.
//!
//! An object gets a slot when Rust first takes a handle to it. The weak table of slots always has the userdata under
//! that number. The registry has it there too while the object is anchored, and `false` otherwise, so anchoring never
//! allocates and can be done wherever a handle is cloned or dropped.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, WeakLua};

use super::state::State;
use super::userdata::{self, Head, HeadRef};
use super::{finalizer, peer, vm};
use crate::object::{Change, Header, Link, Mark, Ownership};

/// Where the scratch thread holds the weak table.
const SLOTS: c_int = 1;

/// What objects are linked to. It is in Rust's memory and is freed only once they are all unlinked, because a script
/// can keep Lua from calling the state's finalizer, and Lua frees the state all the same.
#[repr(C)]
pub(super) struct Tether {
    link: Link,
    lua: WeakLua,
    state: NonNull<State>,
}

impl Tether {
    pub(super) fn leak(lua: &Lua, state: &State) -> NonNull<Link> {
        NonNull::from(Box::leak(Box::new(Self { link: Link { notify }, lua: lua.weak(), state: state.into() }))).cast()
    }

    /// # Safety
    /// `leak` made the link, and no object has it.
    pub(super) unsafe fn free(link: NonNull<Link>) {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(link.cast::<Self>().as_ptr()) });
    }

    /// Runs `work` on the state that the object is linked to, unless that has begun to close.
    #[inline]
    pub(super) fn follow<R>(header: &Header, work: impl FnOnce(&Lua, &State) -> R) -> Option<R> {
        // SAFETY: every link is a tether, and the state's memory lasts while its Lua does.
        unsafe {
            let tether = header.link()?.cast::<Self>().as_ref();
            let state = tether.state;
            tether.lua.try_upgrade().map(|lua| work(&lua, state.as_ref()))
        }
    }
}

fn notify(header: &Header, change: Change) -> bool {
    Tether::follow(header, |_, state| react(state, header, change)).unwrap_or(true)
}

#[inline]
fn react(state: &State, header: &Header, change: Change) -> bool {
    if change == Change::Touched {
        state.unpark(header);
    } else if change == Change::Died {
        state.with_userdata(header, |l, index, head| {
            // A condemned one is garbage already, and may still be awaiting its finalizer.
            let drop_peer = if header.is(Mark::Condemned) { peer::disown } else { peer::clear };
            // SAFETY: an object's userdata is not a view, and the scratch thread has room.
            unsafe { drop_peer(l, state, index, &head) };
        });
    }
    state.update_anchor(header)
}

impl State {
    /// Lists the object, and makes its userdata's hold count unless the class is counted.
    ///
    /// # Safety
    /// The cell is allocated and has no link.
    #[inline]
    pub(super) unsafe fn link(&self, cell: NonNull<Header>, traced: bool) {
        let mut objects = self.objects[usize::from(traced)].borrow_mut();
        // SAFETY: the caller's promise; `close` unlinks whatever is still listed.
        unsafe {
            let header = cell.as_ref();
            #[expect(clippy::cast_possible_truncation, reason = "four billion userdata do not fit in memory")]
            header.index.set(objects.len() as u32);
            header.mark(Mark::Traced, traced);
            header.mark(Mark::Unheld, header.info.ownership == Ownership::Counted);
            header.set_link(self.link.get().expect("a state that has classes has a link"));
        }
        objects.push(cell);
    }

    /// Ends the userdata's hold, which may run the object's destructor.
    ///
    /// # Safety
    /// The cell is linked to this state, and its userdata will not lead to it again.
    pub(super) unsafe fn unlink(&self, cell: NonNull<Header>) {
        // SAFETY: linked cells are allocated. No borrow of the list is held when the destructor runs.
        unsafe {
            let header = cell.as_ref();
            if header.is(Mark::Traced) {
                self.forget_edges(header);
            }
            {
                let mut objects = self.objects[usize::from(header.is(Mark::Traced))].borrow_mut();
                objects.swap_remove(header.index.get() as usize);
                if let Some(moved) = objects.get(header.index.get() as usize) {
                    moved.as_ref().index.set(header.index.get());
                }
            }
            if header.slot.get() != 0 {
                self.free_slot(header.slot.get());
            }
            Header::unlink(cell);
        }
    }

    /// Puts the value on top of the stack in the weak table, under `slot` or else a new one, which it returns.
    ///
    /// # Safety
    /// May raise; runs no finalizer. Needs room for two values.
    pub(super) unsafe fn fill_slot(&self, l: *mut lua_State, slot: Option<c_int>) -> c_int {
        // SAFETY: the caller's promise.
        if let Some(reused) = slot.is_none().then(|| unsafe { self.reuse_slot(l, vm::top(l)) }).flatten() {
            return reused;
        }
        // SAFETY: the caller's promise. A new slot stays on the free list until nothing more can fail.
        self.without_memory_limit(|| unsafe {
            let known = slot.or_else(|| self.free_slots.borrow().last().copied());
            let chosen = known.unwrap_or_else(|| {
                ffi::lua_pushboolean(l, 0);
                let fresh = ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX);
                self.free_slots.borrow_mut().push(fresh);
                fresh
            });
            vm::push_kept(l, self.fixtures.slots);
            // With the registry's other numbers filled in, Lua keeps the table as an array.
            for other in self.highest_slot.replace(chosen.max(self.highest_slot.get())) + 1..chosen {
                ffi::lua_pushboolean(l, 0);
                ffi::lua_rawseti(l, -2, other.into());
            }
            ffi::lua_pushvalue(l, -2);
            ffi::lua_rawseti(l, -2, chosen.into());
            ffi::lua_pop(l, 1);
            if slot.is_none() {
                self.free_slots.borrow_mut().pop();
            }
            chosen
        })
    }

    /// Puts the value at `index` in a free slot, if that is sure to take no memory. Never raises.
    ///
    /// # Safety
    /// The index is valid.
    #[inline]
    pub(super) unsafe fn reuse_slot(&self, l: *mut lua_State, index: c_int) -> Option<c_int> {
        // SAFETY: the caller's promise.
        self.free_slots.borrow_mut().pop_if(|slot| unsafe { vm::overwrite_item(l, self.fixtures.slots, *slot, index) })
    }

    pub(crate) fn free_slot(&self, slot: c_int) {
        if !self.is_closed() {
            self.set_anchor(slot, false);
            self.free_slots.borrow_mut().push(slot);
        }
    }

    /// Anchors or lets go of what a slot holds. False if the collector has already condemned it.
    pub(super) fn set_anchor(&self, slot: c_int, anchored: bool) -> bool {
        if self.has_lost_its_values() {
            return true;
        }
        self.clear_given_up_slots();
        let l = self.scratch;
        // SAFETY: the scratch thread has room, and overwriting a key that is present does not allocate.
        unsafe {
            if anchored {
                vm::fetch(l, SLOTS, slot)
            } else {
                vm::push_bool(l, false)
            }
            let top = vm::top(l);
            let is_there = vm::kind(l, top) != ffi::LUA_TNIL;
            if is_there && !vm::overwrite_item(l, self.fixtures.registry, slot, top) {
                ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, slot.into());
            } else {
                vm::truncate(l, top - 1);
            }
            is_there
        }
    }

    /// Empties the slots of objects that await their finalizers, on a VM whose collector does not. Never raises.
    #[inline(always)]
    pub(super) fn clear_given_up_slots(&self) {
        let l = self.scratch;
        // SAFETY: the scratch thread has room and is left as it was found, and a userdata's link keeps its cell.
        // Clearing a key that is present does not allocate.
        unsafe {
            while vm::push_next_given_up(l) {
                let cell = userdata::identify(l, self, vm::top(l)).and_then(|instance| instance.head.cell());
                if let Some(slot) =
                    cell.map(|cell| cell.as_ref().slot.get()).filter(|&slot| !self.slot_is_cleared(slot))
                {
                    ffi::lua_pushnil(l);
                    ffi::lua_rawseti(l, SLOTS, slot.into());
                }
                ffi::lua_pop(l, 1);
            }
        }
    }

    /// Whether the collector has found what a slot holds to be unreachable.
    pub(super) fn slot_is_cleared(&self, slot: c_int) -> bool {
        // SAFETY: the scratch thread has room, and is left as it was found.
        unsafe {
            let cleared = ffi::lua_rawgeti(self.scratch, SLOTS, slot.into()) == ffi::LUA_TNIL;
            ffi::lua_pop(self.scratch, 1);
            cleared
        }
    }

    /// Pushes what a slot holds, which is nil if the collector has cleared it. Never raises.
    ///
    /// # Safety
    /// Needs room for two values.
    #[inline]
    pub(crate) unsafe fn push_slot(&self, l: *mut lua_State, slot: c_int, anchored: bool) {
        // SAFETY: the caller's promise.
        unsafe { vm::push_item(l, if anchored { self.fixtures.registry } else { self.fixtures.slots }, slot) };
    }

    /// Gives the object a slot for its userdata, which is on top of the stack.
    ///
    /// # Safety
    /// As for [`State::fill_slot`].
    pub(super) unsafe fn register(&self, l: *mut lua_State, header: &Header) {
        let slot = Some(header.slot.get()).filter(|&slot| slot != 0);
        // SAFETY: the caller's promise.
        header.slot.set(unsafe { self.fill_slot(l, slot) });
        self.update_anchor(header);
    }

    /// Anchors the userdata exactly if the object is alive and held, or is condemned. False if that cannot be done.
    pub(super) fn update_anchor(&self, header: &Header) -> bool {
        let wanted = (!header.flag.is_dead() && header.is_held()) || header.is(Mark::Condemned);
        if wanted != header.is(Mark::Anchored)
            && header.slot.get() != 0
            && (self.set_anchor(header.slot.get(), wanted) || self.anchor_reprieved(header))
        {
            header.mark(Mark::Anchored, wanted);
        }
        wanted == header.is(Mark::Anchored)
    }

    /// Lua 5.1 and `LuaJIT` take a userdata that has once been finalized out of weak tables, even while scripts use it.
    /// It is then found by way of its [companion](finalizer::reprieve).
    #[cold]
    fn anchor_reprieved(&self, header: &Header) -> bool {
        let (l, slot) = (self.scratch, header.slot.get());
        // SAFETY: the scratch thread has room and is left as it was found. The registry has the key already.
        unsafe {
            let top = vm::top(l);
            let is_found = ffi::lua_rawgeti(l, SLOTS, (-slot).into()) == ffi::LUA_TFUNCTION
                && !ffi::lua_getupvalue(l, -1, finalizer::REPRIEVED).is_null()
                && userdata::identify(l, self, top + 2).and_then(|it| it.head.cell()) == Some(header.into());
            if is_found {
                ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, slot.into());
            }
            vm::truncate(l, top);
            is_found
        }
    }

    /// Pushes the object's userdata, if it can be found. Never raises.
    ///
    /// # Safety
    /// The object is linked to this state. Needs room for two values.
    #[inline]
    pub(super) unsafe fn push_userdata<'a>(&self, l: *mut lua_State, header: &Header) -> Option<HeadRef<'a>> {
        // SAFETY: scripts can reach neither table, so a slot holds this object's userdata or nothing.
        unsafe {
            self.push_slot(l, header.slot.get(), header.is(Mark::Anchored));
            let head = vm::memory(l, vm::top(l)).map(NonNull::cast::<Head>);
            if head.is_none() {
                ffi::lua_pop(l, 1);
            }
            head.map(|head| HeadRef::new(head))
        }
    }

    /// Runs `work`, which must not raise, with the object's userdata on the scratch thread.
    pub(super) fn with_userdata(&self, header: &Header, work: impl FnOnce(*mut lua_State, c_int, HeadRef<'_>)) {
        if self.has_lost_its_values() {
            return;
        }
        let l = self.scratch;
        // SAFETY: the scratch thread has room, and is left as it was found.
        unsafe {
            if let Some(head) = self.push_userdata(l, header) {
                let index = ffi::lua_gettop(l);
                work(l, index, head);
                ffi::lua_settop(l, index - 1);
            }
        }
    }
}
