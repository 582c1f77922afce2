//! Ties an object to its one userdata, and keeps that alive and within reach while Rust needs it.
//!
//! An object gets a reference when Rust first takes a handle to it, or when its edges are first published.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::lua_State;
use mlua::{Lua, WeakLua};

use super::Collector;
use super::references::Reference;
use crate::object::{Change, Header, Link, Mark, Ownership, Stage};
use crate::raw::userdata::{Head, HeadRef};
use crate::raw::{State, peer, vm};

/// What an object costs beside its value and its userdata: its header, its places in the lists, and its finalizer.
const OVERHEAD: usize = 192;

/// What objects are linked to. It is in Rust's memory and is freed only once they are all unlinked, because a script
/// can keep Lua from calling the state's finalizer, and Lua frees the state all the same.
#[repr(C)]
pub(crate) struct Tether {
    link: Link,
    lua: WeakLua,
    state: NonNull<State>,
}

impl Tether {
    /// # Safety
    /// [`Collector::open`] made the link, and no object has it.
    pub(super) unsafe fn free(link: NonNull<Link>) {
        // SAFETY: it is a leaked box that nothing points to.
        drop(unsafe { Box::from_raw(link.cast::<Self>().as_ptr()) });
    }

    /// Runs `work` on the state that the object is linked to, unless that has begun to close.
    #[inline]
    pub(crate) fn follow<R>(header: &Header, work: impl FnOnce(&Lua, &State) -> R) -> Option<R> {
        // SAFETY: every link is a tether, and the state's memory lasts while its Lua does.
        unsafe {
            let tether = header.link()?.cast::<Self>().as_ref();
            let state = tether.state;
            tether.lua.try_upgrade().map(|lua| work(&lua, state.as_ref()))
        }
    }
}

fn notify(header: &Header, change: Change) -> bool {
    Tether::follow(header, |_, state| state.gc.react(header, change)).unwrap_or(true)
}

#[inline]
fn needs_anchor(header: &Header) -> bool {
    // Lua 5.1 and `LuaJIT` clear a weak reference to a userdata that has been finalized, even while it is in use.
    let is_needed =
        header.is_held() || header.is(Mark::Unreachable) || (header.is(Mark::Finalized) && header.handles() > 0);
    is_needed && !header.flag.is_dead()
}

impl Collector {
    /// Lets objects be linked.
    pub(crate) fn open(&self, lua: &Lua) {
        let tether = Box::new(Tether { link: Link { notify }, lua: lua.weak(), state: self.state });
        self.link.set(Some(NonNull::from(Box::leak(tether)).cast()));
    }

    /// Whether the object is linked to this state.
    #[inline]
    pub(crate) fn owns(&self, header: &Header) -> bool {
        header.link().is_some() && header.link() == self.link.get()
    }

    #[inline]
    fn react(&self, header: &Header, change: Change) -> bool {
        match change {
            Change::Held | Change::Released => {}
            Change::Touched => self.before_write(header),
            Change::Growing => self.heap.expect_growth(self.objects.cell_of(header)),
            // Part of what it holds may have been finalized already.
            Change::Upgrading => return !header.is_garbage() && !self.is_cleared(header),
            Change::Died => self.after_death(header),
        }
        self.update_anchor(header);
        true
    }

    fn after_death(&self, header: &Header) {
        self.heap.forget(header);
        self.retract(header, Stage::Untraced);
        // Garbage keeps nothing alive, and may be awaiting its finalizer, when `LuaJIT` allows it no new user value.
        let drop_peer = if header.is_garbage() { peer::disown } else { peer::clear };
        // Its finalizer has run, so nothing else would unlink it. Whoever has ended its life settles the cell.
        let is_finalized = header.is(Mark::Unreachable) && !header.is(Mark::Finalizing);
        let found = self.with_userdata(header, |l, index, head| {
            // SAFETY: an object's userdata is not a view, and the thread has room.
            unsafe { drop_peer(l, self.state(), index, &head) };
            if is_finalized {
                head.release();
            }
        });
        if is_finalized && found.is_some() {
            self.forget(header);
            header.clear_link();
        }
    }

    /// Lists the object, and makes its userdata's hold count unless the class is counted.
    ///
    /// # Safety
    /// The cell is allocated and has no link.
    #[inline]
    pub(crate) unsafe fn link(&self, cell: NonNull<Header>, traced: bool) {
        // SAFETY: the cell is allocated, and `close` unlinks whatever is still listed.
        let header = unsafe {
            cell.as_ref().set_link(self.link.get().expect("a state that has classes has a link"));
            self.objects.add(cell, if traced { Stage::Unpublished } else { Stage::Untraced });
            cell.as_ref()
        };
        header.mark(Mark::Unheld, header.info.ownership == Ownership::Counted);
        if !traced && header.reference.get().is_some() {
            self.publisher.must_recheck.set(true);
        }
        if header.info.is_measured() {
            self.heap.expect_growth(cell);
        }
        self.pacer.count_new(header.info.layout.size() + OVERHEAD);
    }

    /// Ends the userdata's hold, which may run the object's destructor.
    ///
    /// # Safety
    /// The cell is linked to this state, and its userdata will not lead to it again.
    #[inline]
    pub(crate) unsafe fn unlink(&self, cell: NonNull<Header>) {
        // SAFETY: the link keeps the cell until it ends.
        unsafe {
            self.forget(cell.as_ref());
            Header::unlink(cell);
        }
    }

    /// Takes an object that is losing its link out of the collector's books.
    #[inline]
    fn forget(&self, header: &Header) {
        if let Some(reference) = header.reference.get() {
            self.retract(header, Stage::Untraced);
            self.remove_reference(reference);
        }
        self.heap.forget(header);
        self.objects.remove(header);
    }

    /// Parts a linked object from its userdata now, for one whose finalizer will not come.
    pub(crate) fn release(&self, cell: NonNull<Header>, header: &Header) {
        if self.with_userdata(header, |_, _, head| head.release()).is_some() {
            // SAFETY: the object is linked to this state, and its userdata no longer leads to it.
            unsafe { self.unlink(cell) };
        }
    }

    /// Sees to it that the next [`Collector::register`] succeeds, if no script runs first.
    ///
    /// # Safety
    /// May raise, and may run finalizers. Needs room for four values.
    #[inline]
    pub(crate) unsafe fn reserve(&self, l: *mut lua_State) {
        // SAFETY: the contracts are the same.
        unsafe { self.references.reserve(l, self.state()) };
    }

    /// Gives the object a reference to its userdata, and anchors that if Rust holds it. False if that would take
    /// memory. Never raises.
    ///
    /// # Safety
    /// The userdata is at `index`, which is positive. Needs room for two values.
    #[inline]
    pub(crate) unsafe fn register(&self, l: *mut lua_State, index: c_int, header: &Header) -> bool {
        self.clear_given_up();
        // SAFETY: the caller has the userdata and the room.
        unsafe {
            if header.reference.get().is_some() {
                self.resurrect(l, index, header);
                self.update_anchor(header);
            } else {
                header.reference.set(self.add_reference(l, index, needs_anchor(header)));
                header.mark(Mark::Anchored, header.reference.get().is_some() && needs_anchor(header));
            }
        }
        header.reference.get().is_some()
    }

    /// Anchors the userdata exactly if the object needs that. One that has been cleared is anchored when it
    /// is resurrected.
    #[inline]
    pub(super) fn update_anchor(&self, header: &Header) {
        let wanted = needs_anchor(header);
        if wanted != header.is(Mark::Anchored)
            && let Some(reference) = header.reference.get()
            && (self.set_anchor(reference, wanted) || (!self.is_cleared(header) && self.set_anchor(reference, wanted)))
        {
            header.mark(Mark::Anchored, wanted);
        }
    }

    /// False if it is to be anchored, and the collector has found it unreachable.
    #[inline]
    pub(super) fn set_anchor(&self, reference: Reference, anchored: bool) -> bool {
        self.clear_given_up();
        self.references.set_anchor(reference, anchored)
    }

    /// Whether the collector has found the object's userdata unreachable, and nothing has resurrected it since.
    #[inline]
    pub(super) fn is_cleared(&self, header: &Header) -> bool {
        self.clear_given_up();
        header.reference.get().is_some_and(|reference| {
            // The weak value of one that has been finalized may have been cleared for that reason alone.
            !header.is(Mark::Anchored)
                && self.references.is_cleared(reference)
                && !(header.is(Mark::Finalized) && self.restore_by_companion(header, reference))
        })
    }

    /// Pushes the object's userdata, if it can be found. Never raises.
    ///
    /// # Safety
    /// The object is linked to this state. Needs room for two values.
    #[inline(always)]
    pub(crate) unsafe fn push_userdata<'a>(&self, l: *mut lua_State, header: &Header) -> Option<HeadRef<'a>> {
        // SAFETY: scripts cannot reach the references, so this one has the object's userdata or nothing.
        unsafe {
            self.references.push(l, header.reference.get()?, header.is(Mark::Anchored)).then_some(())?;
            vm::memory(l, vm::top(l)).map(|memory| HeadRef::new(memory.cast::<Head>()))
        }
    }

    /// Runs `work`, which must not raise, on a linked object's userdata, if that can be found.
    #[inline]
    pub(crate) fn with_userdata<R>(
        &self,
        header: &Header,
        work: impl FnOnce(*mut lua_State, c_int, HeadRef<'_>) -> R,
    ) -> Option<R> {
        let l = self.references.thread();
        // SAFETY: the thread has room, and is left as it was found.
        unsafe {
            let head = self.push_userdata(l, header)?;
            let index = vm::top(l);
            let result = work(l, index, head);
            vm::truncate(l, index - 1);
            Some(result)
        }
    }
}
