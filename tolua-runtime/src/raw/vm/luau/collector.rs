//! Finalizers and user values for Luau, which has neither. `../collector.rs` documents the interface.
//!
//! Luau tells its embedder which userdata it has marked, and lets it mark more before anything is freed. So a user
//! value is a weak reference that is marked whenever its userdata is, and leaks no cycle. An unmarked userdata that
//! expects a finalizer is marked after all and queued; no script can run inside the collector, so its `__gc` is called
//! at the runtime's next safe point.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::sync::Once;

use mlua::Lua;
use mlua::ffi::{self, lua_State};
use rustc_hash::FxHashMap;

pub(crate) const CLOSES_ABRUPTLY: bool = true;

/// The tag of our userdata: the last, since hosts count theirs from the first.
pub(super) const TAG: c_int = ffi::LUA_UTAG_LIMIT - 1;

/// A state's proof that it was made with the embedder's hooks on. Luau cannot be asked, and crashes without them.
struct HasHooks;

pub(crate) fn new_lua(create: impl FnOnce() -> mlua::Result<Lua>) -> mlua::Result<Lua> {
    static SET_FLAG: Once = Once::new();
    SET_FLAG.call_once(|| Lua::set_fflag("LuauGcTraceUdata", true).expect("this Luau has no collector hooks"));
    let lua = create()?;
    lua.set_app_data(HasHooks);
    Ok(lua)
}

pub(crate) fn accept(lua: &Lua) -> mlua::Result<()> {
    lua.app_data_ref::<HasHooks>().map(drop).ok_or_else(|| {
        mlua::Error::runtime("on Luau, bindings need a state that `tolua_runtime::new_lua` or `new_lua_with` has made")
    })
}

/// A number from `lua_weakref`.
type WeakRef = c_int;

/// A userdata that has a user value or expects a finalizer.
#[derive(Default)]
struct Tracked {
    user_value: Option<WeakRef>,
    is_marked: bool,
}

/// How far the end of a cycle has come.
#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Begun,
    Marking,
    Resurrecting,
}

/// No borrow of a field is held across a call that can raise or run the collector.
#[derive(Default)]
struct Collector {
    /// By the address of the userdata's memory. An entry goes before that is freed.
    tracked: RefCell<FxHashMap<usize, Tracked>>,
    /// Marked in this cycle, and not yet looked at.
    reached: RefCell<Vec<usize>>,
    stage: Cell<Stage>,
    /// Oldest first.
    finalizable: RefCell<Vec<(usize, WeakRef)>>,
    /// Unreachable, and kept for their finalizers. As in Lua, a cycle's newest comes first.
    due: RefCell<VecDeque<WeakRef>>,
    /// How many of those `push_next_given_up` has given.
    announced: Cell<usize>,
    /// Those of dead userdata. Releasing one may allocate, which the collector must not.
    spent: RefCell<Vec<WeakRef>>,
    is_finalizing: Cell<bool>,
    /// The registry slot of [`finalize_next`].
    finalize_next: Cell<c_int>,
}

impl Collector {
    /// # Safety
    /// `new_state_userdata` has run, and the state has not begun to close.
    unsafe fn of<'a>(l: *mut lua_State) -> &'a Self {
        // SAFETY: the caller's promise. The registry keeps the collector, and mlua has no use for thread data.
        unsafe { &*ffi::lua_getthreaddata(ffi::lua_mainthread(l)).cast() }
    }

    /// Marks some more, and says whether to come again once Luau has followed that up.
    fn advance(&self, mark: impl Fn(WeakRef)) -> bool {
        let (reached, mut tracked) = (self.reached.take(), self.tracked.borrow_mut());
        for address in &reached {
            if let Some(userdata) = tracked.get_mut(address) {
                userdata.is_marked = true;
                userdata.user_value.into_iter().for_each(&mark);
            }
        }
        let mut due = self.due.borrow_mut();
        match self.stage.get() {
            _ if !reached.is_empty() => {}
            Stage::Begun => {
                due.iter().copied().for_each(mark);
                self.stage.set(Stage::Marking);
            }
            Stage::Marking => {
                let is_garbage = |(address, _): &mut (usize, WeakRef)| !tracked[address].is_marked;
                let garbage: Vec<_> = self.finalizable.borrow_mut().extract_if(.., is_garbage).collect();
                due.extend(garbage.into_iter().rev().map(|(_, own)| own).inspect(|&own| mark(own)));
                self.stage.set(Stage::Resurrecting);
            }
            Stage::Resurrecting => {
                let dead = tracked.extract_if(|_, userdata| !std::mem::take(&mut userdata.is_marked));
                self.spent.borrow_mut().extend(dead.filter_map(|(_, userdata)| userdata.user_value));
                // A burst of objects leaves no room behind, which each later cycle would have to scan.
                let room = 4 * (tracked.len() + 256);
                tracked.shrink_to(room);
                due.shrink_to(room);
                self.finalizable.borrow_mut().shrink_to(room);
                self.spent.borrow_mut().shrink_to(room);
                return false;
            }
        }
        true
    }

    fn has_work(&self) -> bool {
        self.announced.get() > 0 || !self.spent.borrow().is_empty()
    }
}

unsafe extern "C-unwind" fn on_marked(l: *mut lua_State, memory: *mut c_void) {
    // SAFETY: the hook is set after the collector, and a closing state marks nothing.
    unsafe { Collector::of(l) }.reached.borrow_mut().push(memory.addr());
}

/// Luau calls this with no `mark` as a cycle begins, and with one, again and again, as its marking ends.
unsafe extern "C-unwind" fn on_cycle(l: *mut lua_State, mark: Option<ffi::lua_EmbedderMark>) -> c_int {
    // SAFETY: as in `on_marked`.
    let collector = unsafe { Collector::of(l) };
    let Some(mark) = mark else {
        collector.reached.borrow_mut().clear();
        collector.stage.set(Stage::Begun);
        return 0;
    };
    // SAFETY: these are our weak references. Marking calls back only `on_marked`, whose list is not borrowed.
    collector.advance(|reference| unsafe { mark(l, reference) }).into()
}

pub(crate) unsafe fn new_state_userdata(l: *mut lua_State, size: usize, close: ffi::lua_Destructor) -> *mut c_void {
    // SAFETY: the caller has room and may raise; an empty collector owns no memory. The state is accepted, so the
    // hooks exist, and they are set only once the collector is anchored.
    unsafe {
        let collector = ffi::lua_newuserdata_t(l, Collector::default());
        ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX);
        ffi::lua_pushcfunction(l, finalize_next);
        (*collector).finalize_next.set(ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX));
        ffi::lua_setthreaddata(ffi::lua_mainthread(l), collector.cast());
        ffi::lua_setuserdatamark(l, TAG, Some(on_marked));
        ffi::lua_setembeddergc(l, Some(on_cycle));
        ffi::lua_newuserdatadtor(l, size, close)
    }
}

pub(crate) unsafe fn expect_finalizer(l: *mut lua_State) {
    // SAFETY: our userdata is on top, and the caller may raise.
    let (collector, address, own) =
        unsafe { (Collector::of(l), ffi::lua_touserdata(l, -1).addr(), ffi::lua_weakref(l, -1)) };
    collector.tracked.borrow_mut().entry(address).or_default();
    collector.finalizable.borrow_mut().push((address, own));
}

unsafe fn user_value(l: *mut lua_State, index: c_int) -> Option<WeakRef> {
    // SAFETY: the caller has our userdata there.
    unsafe { Collector::of(l).tracked.borrow().get(&ffi::lua_touserdata(l, index).addr())?.user_value }
}

pub(crate) unsafe fn has_room_for_user_value(l: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe { user_value(l, index) }.is_some()
}

pub(crate) unsafe fn push_user_value(l: *mut lua_State, index: c_int) {
    // SAFETY: the caller's promise. The value has been marked in every cycle that its userdata has.
    unsafe { ffi::lua_getweakref(l, user_value(l, index).unwrap_or(ffi::LUA_REFNIL)) };
}

/// Pops a table into the user value. May raise if there was none.
pub(crate) unsafe fn set_user_value(l: *mut lua_State, index: c_int) {
    // SAFETY: the caller's promise. The old reference's entry is live, so releasing and reusing it allocates nothing.
    // No barrier is needed, since user values are read only as marking ends.
    unsafe {
        if let Some(old) = user_value(l, index) {
            ffi::lua_weakunref(l, old);
        }
        let (address, new) = (ffi::lua_touserdata(l, index).addr(), ffi::lua_weakref(l, -1));
        Collector::of(l).tracked.borrow_mut().entry(address).or_default().user_value = Some(new);
        ffi::lua_pop(l, 1);
    }
}

#[inline]
pub(crate) unsafe fn finalizers_are_due(l: *mut lua_State) -> bool {
    // SAFETY: the caller's promise.
    let collector = unsafe { Collector::of(l) };
    !collector.due.borrow().is_empty() || collector.has_work()
}

pub(crate) unsafe fn push_next_given_up(l: *mut lua_State) -> bool {
    // SAFETY: the caller's promise.
    let collector = unsafe { Collector::of(l) };
    let Some(own) = collector.due.borrow().get(collector.announced.get()).copied() else { return false };
    collector.announced.set(collector.announced.get() + 1);
    // SAFETY: the caller has room, and what is due is marked in every cycle.
    unsafe { ffi::lua_getweakref(l, own) };
    true
}

pub(crate) unsafe fn run_finalizers(l: *mut lua_State) {
    // SAFETY: room is made, the call is protected, and the stack is left as it was.
    unsafe {
        let (collector, top) = (Collector::of(l), ffi::lua_gettop(l));
        if ffi::lua_checkstack(l, 2) == 0 || collector.is_finalizing.replace(true) {
            return;
        }
        while collector.has_work() {
            let mut began = false;
            super::fetch(l, ffi::LUA_REGISTRYINDEX, collector.finalize_next.get());
            ffi::lua_pushlightuserdata(l, (&raw mut began).cast());
            ffi::lua_pcall(l, 1, 0, 0);
            ffi::lua_settop(l, top);
            // There is no memory or no C stack just now, and the rest can wait.
            if !began {
                break;
            }
        }
        collector.is_finalizing.set(false);
    }
}

/// Takes one userdata off the queue, sets the flag that its argument points to, and calls the `__gc`.
unsafe extern "C-unwind" fn finalize_next(l: *mut lua_State) -> c_int {
    // SAFETY: only `run_finalizers` can reach this function. The frame owns nothing, and holds no borrow in a call.
    unsafe {
        let collector = Collector::of(l);
        while let Some(reference) = { collector.spent.borrow_mut().pop() } {
            ffi::lua_weakunref(l, reference);
        }
        let Some(left) = collector.announced.get().checked_sub(1) else { return 0 };
        let Some(own) = collector.due.borrow().front().copied() else { return 0 };
        ffi::lua_getweakref(l, own);
        let has_finalizer = ffi::luaL_getmetafield(l, 2, c"__gc".as_ptr()) != ffi::LUA_TNIL;
        collector.due.borrow_mut().pop_front();
        collector.announced.set(left);
        ffi::lua_weakunref(l, own);
        ffi::lua_touserdata(l, 1).cast::<bool>().write(true);
        if has_finalizer {
            ffi::lua_insert(l, 2);
            ffi::lua_call(l, 1, 0);
        }
    }
    0
}
