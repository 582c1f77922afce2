//! The record of what an object has published, and how that is taken back.
//!
//! A target that has a published edge for each of its handles needs no anchor. That is safe while its holder's value
//! cannot change, so a published object is watched, and the first write to it comes here. A small object's edges are
//! then retracted. A large one's are left *stale*: their table is anchored, which keeps every target alive, and the
//! publisher later changes only what differs.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::Collector;
use super::references::Reference;
use super::value::HeldValue;
use crate::object::{AnyWeak, Header, Held, Mark, Shared, SharedWeak, Stage};
use crate::raw::peer::extra;
use crate::raw::userdata::{Flags, Head};
use crate::raw::{Stack, vm};

pub(super) enum Edge {
    /// Stands for `false` in a table.
    Vacant,
    Object(AnyWeak),
    Value(SharedWeak<HeldValue>),
}

impl Edge {
    /// Whether Lua would clear the target's reference while its holder awaits a finalizer.
    pub(super) fn is_cleared_early(&self) -> bool {
        match self {
            Self::Value(value) => value.upgrade().is_some_and(|value| value.is_cleared_early),
            _ => true,
        }
    }

    #[inline]
    pub(super) fn is(&self, held: Held<'_>) -> bool {
        match (self, held) {
            (Self::Object(own), Held::Object(other)) => own.cell() == other.cell(),
            (Self::Value(own), Held::Other(other)) => {
                other.downcast_ref::<Shared<HeldValue>>().is_some_and(|other| own.as_ptr() == Shared::as_ptr(other))
            }
            _ => false,
        }
    }
}

pub(super) enum Edges {
    /// The userdata holds the target itself.
    One(Edge),
    /// The userdata holds a table of the targets, in this order.
    Many(Box<EdgeList>),
}

pub(super) struct EdgeList {
    pub(super) edges: Vec<Edge>,
    /// Only a large object's table has a reference.
    pub(super) table: Option<Reference>,
    /// How many places of the table have been filled, and so can be written without allocating.
    pub(super) capacity: usize,
}

impl Edges {
    pub(super) fn as_slice(&self) -> &[Edge] {
        match self {
            Self::One(edge) => std::slice::from_ref(edge),
            Self::Many(list) => &list.edges,
        }
    }
}

/// Pushes the target or the table of targets that an object's userdata holds. False if it has lost them.
///
/// # Safety
/// The userdata is at `index`. Needs room for two values, which it leaves.
pub(super) unsafe fn push_targets(l: *mut lua_State, index: c_int, head: &Head) -> bool {
    if head.has(Flags::EXTRAS) {
        // SAFETY: the flag says that the user value is the extras.
        unsafe {
            vm::push_user_value(l, index);
            vm::fetch(l, -1, extra::EDGES);
        }
    }
    head.has(Flags::EXTRAS)
}

/// Pops what an object's userdata is to hold. Never raises.
///
/// # Safety
/// The userdata is at `index`, and has extras. Needs room for two values.
#[inline]
pub(super) unsafe fn set_targets(l: *mut lua_State, index: c_int) {
    // SAFETY: this place in the extras is always filled, so writing it does not allocate.
    unsafe {
        let targets = vm::top(l);
        vm::push_user_value(l, index);
        vm::push_copy(l, targets);
        ffi::lua_rawseti(l, -2, extra::EDGES.into());
        vm::truncate(l, targets - 1);
    }
}

impl Collector {
    /// Whether the object may be the holder or the target of an edge.
    #[inline]
    pub(super) fn can_publish(&self, header: &Header) -> bool {
        self.owns(header) && !header.flag.is_dead() && !header.is(Mark::Finalized) && !header.is_garbage()
    }

    /// Pushes the target, if an edge may lead to it.
    #[inline]
    pub(super) fn push_target(&self, stack: &Stack<'_>, edge: &Edge) -> bool {
        match edge {
            Edge::Vacant => false,
            Edge::Object(target) => {
                // SAFETY: an object that can be published is linked to this state, and a stack has room.
                self.can_publish(target.header()) && unsafe { self.push_userdata(stack.l, target.header()) }.is_some()
            }
            Edge::Value(value) => value.upgrade().is_some_and(|value| value.try_push(stack)),
        }
    }

    /// Notes that an edge has been published or retracted, which may end or restore its target's anchor.
    #[inline]
    pub(super) fn count_edge(&self, edge: &Edge, change: i32) {
        match edge {
            Edge::Object(target) if self.owns(target.header()) => {
                let header = target.header();
                header.published.set(header.published.get().saturating_add_signed(change));
                self.update_anchor(header);
            }
            Edge::Value(value) => _ = value.upgrade().map(|value| value.count_published(self, change)),
            _ => {}
        }
    }

    /// Comes before the first write to a watched object. Runs no code of the user's, and Lua allocates nothing.
    pub(super) fn before_write(&self, header: &Header) {
        if header.stage.get() == Stage::Published && header.is(Mark::Searchable) && self.is_cleared(header) {
            self.resurrect_all();
        }
        if header.stage.get() != Stage::Published {
            return;
        }
        self.pacer.count_write();
        match self.objects.move_to(header, Stage::Unpublished) {
            Some(Edges::Many(list)) if list.table.is_some_and(|table| self.set_anchor(table, true)) => {
                self.stale.borrow_mut().insert(header.into(), list);
            }
            edges => edges.into_iter().for_each(|edges| self.retract_edges(header, &edges)),
        }
    }

    /// Anchors again whatever a linked object has published, stale or not, and moves it on to `stage`. The publisher
    /// may be at work on it, and learns of this as it would of a write.
    #[inline]
    pub(super) fn retract(&self, header: &Header, stage: Stage) {
        if header.is(Mark::Holder) {
            self.retract_holder(header, stage);
        } else if stage == Stage::Unreachable {
            self.objects.move_to(header, stage);
        }
    }

    fn retract_holder(&self, header: &Header, stage: Stage) {
        if header.flag.is_watched() {
            header.flag.set_watched(false);
        }
        let stale = || self.stale.borrow_mut().remove(&NonNull::from(header)).map(Edges::Many);
        if let Some(edges) = self.objects.move_to(header, stage).or_else(stale) {
            self.retract_edges(header, &edges);
        }
    }

    fn retract_edges(&self, header: &Header, edges: &Edges) {
        edges.as_slice().iter().for_each(|edge| self.count_edge(edge, -1));
        if let Edges::Many(list) = edges
            && let Some(table) = list.table
        {
            self.remove_reference(table);
        }
        self.with_userdata(header, |l, index, head| {
            if head.has(Flags::EXTRAS) {
                // SAFETY: the userdata has extras, and the thread has room.
                unsafe {
                    vm::push_bool(l, false);
                    set_targets(l, index);
                }
            }
        });
    }
}
