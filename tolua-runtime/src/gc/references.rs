//! Numbered references to Lua values, each of which is weak or anchored.
//!
//! They are kept in pages of a fixed size, each a weak array and a strong one, between which a value moves. So only
//! adding a page allocates, and a reference can be anchored wherever a handle is cloned. Lua traverses the pages one at
//! a time, never rehashes them, and frees those that are empty.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{CStr, c_int};
use std::num::NonZeroU32;

use mlua::ffi::{self, lua_State};

use crate::raw::State;
use crate::raw::vm::{self, Kept};

pub(crate) type Reference = NonZeroU32;

/// A page has a place for each `u8`.
const PAGE: c_int = 256;
/// Where the strong array has the page's [holders](References::add_holder).
const HOLDERS: c_int = PAGE + 1;

#[derive(Clone, Copy)]
struct Arrays {
    /// Has the value while it is not anchored, until the collector finds it unreachable. Lua checks every value in here
    /// in one go, so an anchored one is left out.
    weak: Kept,
    /// Has the value while it is anchored.
    strong: Kept,
}

impl Arrays {
    #[inline(always)]
    fn of(self, is_anchored: bool) -> Kept {
        if is_anchored { self.strong } else { self.weak }
    }
}

struct Page {
    /// None while the page is vacant.
    arrays: Option<Arrays>,
    /// The registry's keys for the two arrays. A vacant page keeps them, since giving one back may allocate.
    keys: [c_int; 2],
    free: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct Roots {
    /// A thread that never runs, whose stack can be used at any moment.
    thread: *mut lua_State,
    /// Registry keys of metatables.
    weak_values: c_int,
    all_weak: c_int,
    /// The registry key of a weak table of [companions](super::finalizer::rearm).
    companions: c_int,
}

impl Roots {
    /// # Safety
    /// May raise. Needs room for three values.
    pub(super) unsafe fn new(l: *mut lua_State) -> Self {
        // SAFETY: the caller has room and may raise. The registry keeps each value.
        unsafe {
            let keep = || ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX);
            let metatable = |mode: &CStr| {
                ffi::lua_newtable(l);
                vm::push_bytes(l, mode.to_bytes());
                ffi::lua_setfield(l, -2, c"__mode".as_ptr());
                keep()
            };
            let (weak_values, all_weak, thread) = (metatable(c"v"), metatable(c"kv"), ffi::lua_newthread(l));
            keep();
            push_table(l, 0, weak_values);
            Self { thread, weak_values, all_weak, companions: keep() }
        }
    }
}

/// # Safety
/// May raise, and may run finalizers. The registry has the metatable.
unsafe fn push_table(l: *mut lua_State, size: c_int, metatable: c_int) {
    // SAFETY: the caller has room and may raise.
    unsafe {
        ffi::lua_createtable(l, size, 0);
        vm::fetch(l, ffi::LUA_REGISTRYINDEX, metatable);
        ffi::lua_setmetatable(l, -2);
    }
}

/// Copies the value at `index` into an array. Never raises.
///
/// # Safety
/// The array is a page's, and the index is positive. Needs room for two values.
#[inline]
unsafe fn store(l: *mut lua_State, array: Kept, key: c_int, index: c_int) {
    // SAFETY: the array was made with room for every key, and is never given another that would make Lua resize it.
    unsafe {
        if !vm::overwrite_item(l, array, key, index) {
            vm::push_kept(l, array);
            vm::push_copy(l, index);
            ffi::lua_rawseti(l, -2, key.into());
            vm::truncate(l, vm::top(l) - 1);
        }
    }
}

/// Moves a value from one of a page's arrays to the other. False if there is none. Never raises.
///
/// # Safety
/// Needs room for four values.
#[inline(always)]
unsafe fn transfer(l: *mut lua_State, from: Kept, to: Kept, key: c_int) -> bool {
    #[inline(never)]
    unsafe fn by_the_stack(l: *mut lua_State, from: Kept, to: Kept, key: c_int) -> bool {
        // SAFETY: the caller has room, and the stack is left as it was found.
        unsafe {
            vm::push_item(l, from, key);
            let value = vm::top(l);
            let is_there = vm::kind(l, value) != ffi::LUA_TNIL;
            if is_there {
                store(l, to, key, value);
                vm::push_nil(l);
                store(l, from, key, value + 1);
            }
            vm::truncate(l, value - 1);
            is_there
        }
    }
    // SAFETY: the registry keeps both arrays, which have room for the key.
    unsafe { vm::move_item(from, to, key) || by_the_stack(l, from, to, key) }
}

/// Once it has closed, every reference reads as cleared, and Lua is not touched.
pub(super) struct References {
    roots: Roots,
    pages: RefCell<Vec<Page>>,
    /// The pages that have a free place. The first is filled first, so that the last ones empty.
    open: RefCell<BTreeSet<usize>>,
    vacant: RefCell<Vec<usize>>,
    /// The page that was last left empty. One is kept, or a count that hovers at a page's end would keep making it.
    spare: Cell<Option<usize>>,
}

/// The number of a reference's page, and its place there.
#[inline(always)]
fn split(reference: Reference) -> (usize, u8) {
    let position = reference.get() - 1;
    ((position >> u8::BITS) as usize, position.to_le_bytes()[0])
}

impl References {
    pub(super) fn new(roots: Roots) -> Self {
        Self {
            roots,
            pages: RefCell::default(),
            open: RefCell::default(),
            vacant: RefCell::default(),
            spare: Cell::new(None),
        }
    }

    /// A thread with room for a few values, which its user leaves as it was found. Nothing may raise on it.
    #[inline(always)]
    pub(super) fn thread(&self) -> *mut lua_State {
        self.roots.thread
    }

    /// Pushes the weak table that has each [companion](super::finalizer::rearm) under its object's reference, negated.
    ///
    /// # Safety
    /// Needs room for one value.
    pub(super) unsafe fn push_companions(&self, l: *mut lua_State) {
        // SAFETY: the caller has room.
        unsafe { vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.roots.companions) };
    }

    #[inline(always)]
    fn find(&self, reference: Reference) -> Option<(Arrays, c_int)> {
        let (page, place) = split(reference);
        Some((self.pages.borrow().get(page)?.arrays?, c_int::from(place) + 1))
    }

    /// Sees to it that the next [`References::insert`] succeeds, if no script runs first.
    ///
    /// # Safety
    /// May raise, and may run finalizers. Needs room for four values.
    #[inline]
    pub(super) unsafe fn reserve(&self, l: *mut lua_State, state: &State) {
        if self.open.borrow().is_empty() {
            // SAFETY: the contracts are the same.
            unsafe { self.add_page(l, state) };
        }
    }

    #[cold]
    unsafe fn add_page(&self, l: *mut lua_State, state: &State) {
        // SAFETY: the caller has room and may raise. The frame owns nothing and holds no borrow while Lua allocates.
        unsafe {
            ffi::lua_createtable(l, HOLDERS, 0);
            push_table(l, 0, self.roots.all_weak);
            ffi::lua_rawseti(l, -2, HOLDERS.into());
            push_table(l, PAGE, self.roots.weak_values);
            if state.is_closed() {
                return ffi::lua_pop(l, 2);
            }
            // No finalizer runs from here on.
            let reused = self.vacant.borrow_mut().pop();
            let number = reused.unwrap_or_else(|| {
                let keys = [(); 2].map(|()| {
                    vm::push_bool(l, false);
                    state.without_memory_limit(|| ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX))
                });
                let mut pages = self.pages.borrow_mut();
                pages.push(Page { arrays: None, keys, free: Vec::new() });
                pages.len() - 1
            });
            let page = &mut self.pages.borrow_mut()[number];
            let [weak, strong] = page.keys.map(|key| Kept::replacing(l, key));
            (page.arrays, page.free) = (Some(Arrays { weak, strong }), (0..=u8::MAX).rev().collect());
            self.open.borrow_mut().insert(number);
        }
    }

    /// Makes a reference to the value at `index`, unless that needs a new page. Never raises.
    ///
    /// # Safety
    /// The index is positive and valid. Needs room for two values.
    #[inline]
    pub(super) unsafe fn insert(&self, l: *mut lua_State, index: c_int, is_anchored: bool) -> Option<Reference> {
        let (mut open, mut pages) = (self.open.borrow_mut(), self.pages.borrow_mut());
        let number = *open.first()?;
        let page = &mut pages[number];
        let (arrays, place) = (page.arrays?, page.free.pop()?);
        if page.free.is_empty() {
            open.pop_first();
        }
        // SAFETY: the caller has the value and the room.
        unsafe { store(l, arrays.of(is_anchored), c_int::from(place) + 1, index) };
        Reference::new(u32::try_from((number << u8::BITS) + usize::from(place) + 1).ok()?)
    }

    /// Gives a cleared reference its value again. Never raises.
    ///
    /// # Safety
    /// As for [`References::insert`].
    pub(super) unsafe fn restore(&self, l: *mut lua_State, reference: Reference, index: c_int) {
        if let Some((arrays, key)) = self.find(reference) {
            // SAFETY: the caller has the value and the room.
            unsafe { store(l, arrays.weak, key, index) };
        }
    }

    pub(super) fn clear(&self, reference: Reference) {
        if let Some((arrays, key)) = self.find(reference) {
            self.empty(arrays.weak, key);
        }
    }

    #[inline]
    fn empty(&self, array: Kept, key: c_int) {
        let l = self.thread();
        // SAFETY: the thread has room, and is left as it was found.
        unsafe {
            vm::push_nil(l);
            store(l, array, key, vm::top(l));
            vm::truncate(l, vm::top(l) - 1);
        }
    }

    pub(super) fn remove(&self, reference: Reference) {
        let Some((arrays, key)) = self.find(reference) else { return };
        self.empty(arrays.strong, key);
        let (mut pages, (number, place)) = (self.pages.borrow_mut(), split(reference));
        let is_empty = |page: &Page| page.free.len() > usize::from(u8::MAX);
        pages[number].free.push(place);
        if pages[number].free.len() == 1 {
            self.open.borrow_mut().insert(number);
        } else if is_empty(&pages[number]) {
            let other = self.spare.get().filter(|&spare| spare != number && is_empty(&pages[spare]));
            self.spare.set(Some(other.map_or(number, |other| other.min(number))));
            if let Some(last) = other.map(|other| other.max(number)) {
                self.vacate(last, &mut pages[last]);
            }
        }
    }

    #[cold]
    fn vacate(&self, number: usize, page: &mut Page) {
        (page.arrays, page.free) = (None, Vec::new());
        for key in page.keys {
            // SAFETY: the thread has room, and overwriting a key that is present does not allocate.
            unsafe {
                vm::push_bool(self.thread(), false);
                ffi::lua_rawseti(self.thread(), ffi::LUA_REGISTRYINDEX, key.into());
            }
        }
        self.open.borrow_mut().remove(&number);
        self.vacant.borrow_mut().push(number);
    }

    /// Pushes the value. False, with nothing pushed, if the collector has cleared it. Never raises.
    ///
    /// # Safety
    /// Needs room for two values.
    #[inline(always)]
    pub(super) unsafe fn push(&self, l: *mut lua_State, reference: Reference, is_anchored: bool) -> bool {
        let Some((arrays, key)) = self.find(reference) else { return false };
        // SAFETY: the caller has room, and the registry keeps the arrays of a page that is in use.
        unsafe {
            vm::push_item(l, arrays.of(is_anchored), key);
            let is_there = is_anchored || vm::kind(l, vm::top(l)) != ffi::LUA_TNIL;
            if !is_there {
                vm::truncate(l, vm::top(l) - 1);
            }
            is_there
        }
    }

    /// Whether the collector has found a value that is not anchored to be unreachable.
    #[inline]
    pub(super) fn is_cleared(&self, reference: Reference) -> bool {
        let l = self.thread();
        // SAFETY: the thread has room, and is left as it was found.
        unsafe {
            let is_there = self.push(l, reference, false);
            if is_there {
                vm::truncate(l, vm::top(l) - 1);
            }
            !is_there
        }
    }

    /// Anchors a weak reference, or makes an anchored one weak. False if it has been cleared.
    #[inline]
    pub(super) fn set_anchor(&self, reference: Reference, anchored: bool) -> bool {
        let (l, Some((arrays, key))) = (self.thread(), self.find(reference)) else { return false };
        // SAFETY: these are a page's arrays, and the thread has room.
        unsafe { transfer(l, arrays.of(!anchored), arrays.of(anchored), key) }
    }

    /// Notes the userdata on top, which has this reference, as one that holds others. It becomes a weak key, which
    /// unlike a weak value lasts until it has been finalized.
    ///
    /// # Safety
    /// May raise; runs no finalizer. Needs room for four values.
    pub(super) unsafe fn add_holder(&self, l: *mut lua_State, reference: Reference) {
        let Some((arrays, _)) = self.find(reference) else { return };
        // SAFETY: the caller has room and may raise.
        unsafe {
            let holder = vm::top(l);
            vm::push_item(l, arrays.strong, HOLDERS);
            vm::push_copy(l, holder);
            vm::push_bool(l, true);
            ffi::lua_rawset(l, -3);
            vm::truncate(l, holder);
        }
    }

    /// Runs `work`, which makes Lua allocate nothing, with each holder at that index of [`References::thread`].
    pub(super) fn each_holder(&self, mut work: impl FnMut(c_int)) {
        let (l, count) = (self.thread(), self.pages.borrow().len());
        for number in 0..count {
            let Some(arrays) = self.pages.borrow()[number].arrays else { continue };
            // SAFETY: the thread has room, and is left as it was found. The table does not change meanwhile, so `next`
            // does not raise.
            unsafe {
                vm::push_item(l, arrays.strong, HOLDERS);
                let table = vm::top(l);
                vm::push_nil(l);
                while ffi::lua_next(l, table) != 0 {
                    vm::truncate(l, table + 1);
                    work(table + 1);
                }
                vm::truncate(l, table - 1);
            }
        }
    }

    pub(super) fn close(&self) {
        self.pages.take();
        self.open.take();
        self.vacant.take();
    }
}
