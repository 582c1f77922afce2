//! What becomes of published objects once Lua's collector has found them unreachable.
//!
//! It has then cleared their references, though their userdata still await their finalizers. The first to be finalized
//! or used *resurrects* all that it holds, so that destructors find their handles and callbacks whole. The objects then
//! die in the order in which Rust drops their handles. Those that hold each other are destroyed together, and any that
//! a destructor has handed on is [rearmed](super::finalizer::rearm).

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::lua_State;
use smallvec::SmallVec;

use super::edges::{Edge, Edges, push_targets};
use super::publish::key;
use super::{Collector, finalizer};
use crate::object::{self, AnyWeak, Header, Mark, Ownership, Stage};
use crate::raw::fault::quietly;
use crate::raw::{Flags, Instance, Outcome, Slot, Stack, userdata, vm};

/// Objects that were resurrected together, and may hold each other in a cycle.
struct Group {
    members: Vec<AnyWeak>,
    /// This many are known to have been finalized.
    finalized: usize,
}

/// A later group may hold an earlier one but not the other way round, so the latest is tried first.
#[derive(Default)]
pub(super) struct Suspects(RefCell<VecDeque<Group>>);

impl Suspects {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub(super) fn close(&self) {
        self.0.take();
    }
}

/// The objects that one resurrection has reached.
struct Walk {
    /// Their links keep the cells, since no code of the user's runs meanwhile.
    cells: SmallVec<NonNull<Header>, 4>,
    /// Whether an edge has led back to one of them that has edges itself.
    may_have_cycle: bool,
}

/// Whatever holds garbage through a published edge is garbage too.
#[inline]
fn note_holders(header: &Header) {
    if header.published.get() > 0 && !header.flag.is_dead() {
        header.mark(Mark::Unreachable, true);
    }
}

impl Slot<'_> {
    /// [`Collector::resurrect`] for the userdata that this holds.
    #[inline]
    pub(crate) fn resurrect(self, instance: Instance<'_>) {
        if let Some(cell) = instance.head.cell() {
            // SAFETY: the userdata's link keeps the cell, and a stack has room.
            unsafe { self.stack.state.gc.resurrect(self.stack.l, self.index, cell.as_ref()) };
        }
    }
}

impl Collector {
    /// Comes before an object is finalized, destroyed or held. If the collector has cleared its reference, restores
    /// that and those of all that it holds, and retracts their edges. Runs no code of the user's, and never raises.
    ///
    /// # Safety
    /// The object is linked to this state, and its userdata is at `index`, which is positive. Needs room for two values.
    #[inline]
    pub(super) unsafe fn resurrect(&self, l: *mut lua_State, index: c_int, header: &Header) {
        if self.is_cleared(header) {
            // SAFETY: the caller has the userdata and the room.
            unsafe { self.restore(l, index, header) };
            if header.stage.get() == Stage::Published {
                self.resurrect_targets(header);
            } else {
                note_holders(header);
                self.retract_garbage(header);
            }
        }
    }

    /// For a reference that has been found cleared. A script's finalizer may use an object before the object's own has
    /// run, and nothing says which object holds the value. One search serves a whole collection.
    #[cold]
    pub(crate) fn resurrect_all(&self) {
        let l = self.references.thread();
        self.clear_given_up();
        // SAFETY: the thread has the holder at that index, and room. A userdata's link keeps its cell.
        self.references.each_holder(|index| unsafe {
            let cell = userdata::identify(l, self.state(), index).and_then(|holder| holder.head.cell());
            if let Some(header) = cell.map(|cell| cell.as_ref()).filter(|it| it.stage.get() == Stage::Published) {
                self.resurrect(l, index, header);
            }
        });
    }

    /// # Safety
    /// As for [`Collector::resurrect`].
    unsafe fn restore(&self, l: *mut lua_State, index: c_int, header: &Header) {
        if let Some(reference) = header.reference.get() {
            // SAFETY: the caller has the userdata and the room.
            unsafe { self.references.restore(l, reference, index) };
        }
        header.mark(Mark::Finalizing, true);
    }

    #[inline]
    fn retract_garbage(&self, header: &Header) {
        self.retract(header, if header.is(Mark::Unreachable) { Stage::Unreachable } else { Stage::Untraced });
        self.update_anchor(header);
    }

    #[inline(never)]
    fn resurrect_targets(&self, first: &Header) {
        let mut walk = Walk { cells: SmallVec::from([self.objects.cell_of(first)]), may_have_cycle: false };
        let mut next = 0;
        while let Some(&cell) = walk.cells.get(next) {
            // SAFETY: the walk's cells are linked.
            let header = unsafe { cell.as_ref() };
            self.objects.with_edges(header, |edges| self.restore_targets(header, edges, &mut walk));
            note_holders(header);
            next += 1;
        }
        for cell in &walk.cells {
            // SAFETY: the walk's cells are linked.
            self.retract_garbage(unsafe { cell.as_ref() });
        }
        if walk.may_have_cycle {
            // SAFETY: the walk's cells are linked.
            let members = walk.cells.iter().map(|&cell| unsafe { AnyWeak::new(cell) }).collect();
            self.suspects.0.borrow_mut().push_back(Group { members, finalized: 0 });
        }
    }

    fn restore_targets(&self, holder: &Header, edges: &Edges, walk: &mut Walk) {
        // SAFETY: the thread has the holder at that index, and room. A published holder's table has every edge's target.
        self.with_userdata(holder, |l, index, head| unsafe {
            if !push_targets(l, index, &head) {
                return;
            }
            let targets = vm::top(l);
            match edges {
                Edges::One(edge) => self.restore_target(l, targets, edge, walk),
                Edges::Many(list) => {
                    for (position, edge) in list.edges.iter().enumerate() {
                        vm::fetch(l, targets, key(position));
                        self.restore_target(l, targets + 1, edge, walk);
                        vm::truncate(l, targets);
                    }
                }
            }
        });
    }

    /// # Safety
    /// What was published for the edge is at `index`, which is positive. Needs room for two values.
    unsafe fn restore_target(&self, l: *mut lua_State, index: c_int, edge: &Edge, walk: &mut Walk) {
        match edge {
            Edge::Object(target) if self.owns(target.header()) => {
                let header = target.header();
                // An object that has died may have been given another userdata since.
                let is_own = || {
                    // SAFETY: the caller has the value and the room.
                    unsafe { userdata::identify(l, self.state(), index) }
                        .is_some_and(|instance| instance.head.cell() == Some(target.cell()))
                };
                if !self.is_cleared(header) {
                    walk.may_have_cycle |= header.is(Mark::Finalizing) && header.stage.get() == Stage::Published;
                } else if is_own() {
                    // SAFETY: it is the object's userdata.
                    unsafe { self.restore(l, index, header) };
                    walk.cells.push(target.cell());
                }
            }
            Edge::Value(value) => {
                if let Some(value) = value.upgrade() {
                    // SAFETY: the caller has the value and the room.
                    unsafe { self.references.restore(l, value.reference, index) };
                }
            }
            _ => {}
        }
    }

    fn is_unreachable(&self, object: &AnyWeak) -> bool {
        self.owns(object.header()) && object.header().is(Mark::Unreachable)
    }

    /// Tries up to `count` groups, and destroys the cycles in those that have been finalized.
    pub(super) fn destroy_cycles(&self, count: usize) {
        let groups = &self.suspects.0;
        let tries = count.min(groups.borrow().len());
        for _ in 0..tries {
            let Some(mut group) = groups.borrow_mut().pop_back() else { return };
            let is_waiting = |member: &AnyWeak| self.owns(member.header()) && member.header().is(Mark::Finalizing);
            group.finalized += group.members[group.finalized..].iter().take_while(|it| !is_waiting(it)).count();
            if group.finalized == group.members.len() {
                group.members.retain(|member| self.is_unreachable(member));
                let before = group.members.len();
                object::destroy_unreachable(&group.members, &quietly);
                group.members.retain(|member| self.is_unreachable(member));
                // Trying it again costs as much each time, so a large one that is held waits for the cycle's end.
                if group.members.is_empty() || (before > RETRIED && group.members.len() > before / 2) {
                    continue;
                }
                group.finalized = 0;
            }
            groups.borrow_mut().push_front(group);
        }
    }

    /// Settles the objects that have been unreachable since before the collector's last cycle: destroys those that hold
    /// only each other, and rearms the rest. `at_once` also destroys any others that have been finalized.
    pub(super) fn settle_unreachable(&self, stack: &Stack<'_>, at_once: bool) -> Outcome<()> {
        let (mut due, mut outcome) = (self.objects.all(Stage::Unreachable), Ok(()));
        // Until then its holder may be garbage whose finalizer is still to come.
        let is_overdue = |object: &AnyWeak| object.header().is(Mark::Overdue);
        let fresh: Vec<_> = due.extract_if(.., |object| !is_overdue(object)).collect();
        let overdue = due.len();
        for object in fresh {
            object.header().mark(Mark::Overdue, true);
            due.extend(Some(object).filter(|object| at_once && !object.header().is(Mark::Finalizing)));
        }
        object::destroy_unreachable(&due, &quietly);
        for object in due[..overdue].iter().filter(|object| self.is_unreachable(object)) {
            outcome = outcome.and(self.revive(stack, object));
        }
        let groups = &mut *self.suspects.0.borrow_mut();
        groups.retain(|group| group.members.iter().any(|member| self.is_unreachable(member)));
        groups.shrink_to(2 * groups.len());
        outcome
    }

    /// A destructor or a finalizer has handed the object to somebody, so it lives on as any other.
    fn revive(&self, stack: &Stack<'_>, object: &AnyWeak) -> Outcome<()> {
        let (header, top) = (object.header(), stack.top());
        self.objects.move_to(header, Stage::Untraced);
        [Mark::Finalizing, Mark::Unreachable, Mark::Overdue].into_iter().for_each(|mark| header.mark(mark, false));
        // A script has kept its finalizer from running.
        if header.flag.is_dead() {
            self.release(object.cell(), header);
            return Ok(());
        }
        // SAFETY: the object is linked to this state, and a stack has room.
        let Some(head) = (unsafe { self.push_userdata(stack.l, header) }) else { return Ok(()) };
        header.mark(Mark::Unheld, header.info.ownership == Ownership::Counted || head.has(Flags::PHANTOM));
        let userdata = stack.last();
        let outcome = userdata.instance().map_or(Ok(()), |instance| finalizer::rearm(userdata, instance));
        stack.truncate(top);
        outcome
    }
}

/// A group of up to this many objects that is held from outside is tried again, as its holder may be garbage.
const RETRIED: usize = 16;
