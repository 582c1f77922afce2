//! The runtime's part in garbage collection. `docs/architecture.md` has the picture.
//!
//! Rust keeps a Lua value through a *reference*, which is weak unless it is *anchored*. An anchor would keep a cycle
//! through both heaps for ever, so an object's *edges* (the handles and callbacks in its value) are *published*: its
//! userdata holds their Lua sides, in place of their anchors. A write *retracts* them.

mod edges;
pub(crate) mod finalizer;
mod heap;
mod identity;
mod link;
mod lists;
mod pacer;
mod pressure;
mod publish;
mod references;
mod steps;
mod unreachable;
mod value;

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use mlua::ffi::lua_State;
use rustc_hash::FxHashMap;

use self::edges::EdgeList;
use self::heap::HeapWatch;
pub(crate) use self::identity::IdentityMap;
pub(crate) use self::link::Tether;
use self::lists::ObjectLists;
use self::pacer::Pacer;
use self::publish::Publisher;
pub(crate) use self::references::Reference;
use self::references::References;
use self::steps::Steps;
use self::unreachable::Suspects;
pub(crate) use self::value::HeldValue;
use crate::object::{self, AnyWeak, Header, Link};
use crate::raw::State;
use crate::raw::fault::quietly;

/// One state's share of the work.
pub(crate) struct Collector {
    /// The state that this is a field of.
    state: NonNull<State>,
    /// A [`Tether`], from when the state is installed until it is closed.
    link: Cell<Option<NonNull<Link>>>,
    references: References,
    objects: ObjectLists,
    /// By holder: the edges of large objects that have been written to. Their tables are anchored.
    stale: RefCell<FxHashMap<NonNull<Header>, Box<EdgeList>>>,
    publisher: Publisher,
    suspects: Suspects,
    pacer: Pacer,
    heap: HeapWatch,
    steps: Steps,
}

/// What a collector keeps in Lua. It owns none of Rust's memory, so it can be made where Lua may raise.
#[derive(Clone, Copy)]
pub(crate) struct Roots(references::Roots);

impl Roots {
    /// # Safety
    /// May raise. Needs room for three values.
    pub(crate) unsafe fn new(l: *mut lua_State) -> Self {
        // SAFETY: the contracts are the same.
        Self(unsafe { references::Roots::new(l) })
    }
}

impl Collector {
    /// # Safety
    /// The collector is about to be written into `state`, and the roots are of that state's Lua.
    pub(crate) unsafe fn new(state: NonNull<State>, roots: Roots) -> Self {
        Self {
            state,
            link: Cell::new(None),
            references: References::new(roots.0),
            objects: ObjectLists::default(),
            stale: RefCell::default(),
            publisher: Publisher::default(),
            suspects: Suspects::default(),
            pacer: Pacer::default(),
            heap: HeapWatch::default(),
            steps: Steps::default(),
        }
    }

    #[inline(always)]
    fn state(&self) -> &State {
        // SAFETY: the state contains this collector, and never moves.
        unsafe { self.state.as_ref() }
    }

    /// Unlinks every object, destroys those that hold only each other, and frees the collector's memory.
    ///
    /// # Safety
    /// No userdata is recognised any more.
    pub(crate) unsafe fn close(&self) {
        self.references.close();
        let mut survivors = Vec::new();
        while let Some(cell) = self.objects.any() {
            // SAFETY: a listed object is linked to this state, and its userdata cannot lead to it again.
            unsafe {
                survivors.push(AnyWeak::new(cell));
                quietly(&mut || self.unlink(cell));
            }
        }
        object::destroy_unreachable(&survivors, &quietly);
        self.objects.shrink();
        self.stale.take();
        self.publisher.close();
        self.suspects.close();
        if let Some(link) = self.link.take() {
            // SAFETY: every object has been unlinked.
            unsafe { Tether::free(link) };
        }
    }
}
