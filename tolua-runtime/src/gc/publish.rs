//! Publishes the edges of objects that are new or have been written to, a bounded amount at a time.
//!
//! Publishing allocates, and so may run any finalizer. An object is therefore watched from the moment that it is
//! traced, and counts as published only if the watch has lasted to the end.

use std::cell::Cell;
use std::collections::LinkedList;
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi;
use smallvec::SmallVec;

use super::Collector;
use super::edges::{Edge, EdgeList, Edges, set_targets};
use super::pacer::Work;
use super::value::HeldValue;
use crate::object::{self, AnyWeak, Header, Held, Mark, Shared, Stage, TypeInfo};
use crate::raw::{Flags, Outcome, Slot, Stack, Terms, peer, vm};

/// An object with more edges than this is large.
const FEW: usize = 16;
/// How many of a large object's edges are changed in one go. They take less than a KiB: just after a sweep, a larger
/// request has glibc's allocator merge every block that was freed, which takes longer than all of a step's own work.
const CHUNK: usize = 32;

/// New edges with their positions, in order.
type Chunk = SmallVec<(usize, Edge), 2>;

#[derive(Default)]
struct Changes {
    #[expect(clippy::linkedlist, reason = "a vector of chunks would be a large block again")]
    full: LinkedList<Chunk>,
    last: Chunk,
}

impl Changes {
    #[inline]
    fn push(&mut self, position: usize, edge: Edge) {
        if self.last.len() == CHUNK {
            self.full.push_back(std::mem::replace(&mut self.last, Chunk::with_capacity(CHUNK)));
        }
        self.last.push((position, edge));
    }

    fn len(&self) -> usize {
        self.full.len() * CHUNK + self.last.len()
    }

    fn is_empty(&self) -> bool {
        self.last.is_empty()
    }

    fn take_chunk(&mut self) -> Chunk {
        self.full.pop_front().unwrap_or_else(|| std::mem::take(&mut self.last))
    }
}

/// What is left to do for a large object whose edges are stale.
struct Update {
    holder: AnyWeak,
    changes: Changes,
    /// How many edges it will have.
    count: usize,
}

#[derive(Default)]
pub(super) struct Publisher {
    /// A pass goes down the list of unpublished objects, and has this many left. Going that way, it misses none when
    /// others leave, and one that is written again and again waits for the next pass.
    left: Cell<usize>,
    /// A published object leaves out any untraced target that has no userdata. Once one may have been given a userdata,
    /// and with it a peer, the next pass first goes down the list of published objects, and has this many left.
    left_to_recheck: Cell<usize>,
    pub(super) must_recheck: Cell<bool>,
    update: Cell<Option<Box<Update>>>,
    spent: Cell<Work>,
}

impl Publisher {
    /// What visiting an object costs. Publishing it the first time costs as much again.
    pub(super) const VISIT: Work = 8;
    const TRACED_EDGE: Work = 1;
    const CHANGED_EDGE: Work = 4;

    #[inline]
    fn spend(&self, work: Work) {
        self.spent.set(self.spent.get().saturating_add(work));
    }

    fn begin_pass(&self) {
        self.left.set(usize::MAX);
        if self.must_recheck.take() {
            self.left_to_recheck.set(usize::MAX);
        }
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.left.get() > 0
    }

    pub(super) fn close(&self) {
        self.update.take();
    }
}

/// How far [`Collector::publish`] has come.
pub(super) struct Progress {
    pub(super) spent: Work,
    pub(super) has_ended_pass: bool,
}

impl Collector {
    /// Publishes every object that can be.
    pub(super) fn publish_all(&self, stack: &Stack<'_>) -> Outcome<()> {
        // An update may be out of date already, so its object is visited afterwards like any other.
        self.publisher.begin_pass();
        self.publish(stack, Work::MAX).map(drop)
    }

    /// Goes on with the pass, or begins one, until it ends or has cost `budget`.
    pub(super) fn publish(&self, stack: &Stack<'_>, budget: Work) -> Outcome<Progress> {
        let (publisher, top) = (&self.publisher, stack.top());
        let mut update = publisher.update.take();
        if publisher.left.get() == 0 && update.is_none() {
            publisher.begin_pass();
        }
        publisher.spent.set(0);
        while publisher.spent.get() < budget {
            if let Some(unfinished) = update.take() {
                update = self.continue_update(stack, unfinished)?;
            } else if publisher.left_to_recheck.get() > 0
                && let Some(cell) = self.next(Stage::Published, &publisher.left_to_recheck)
            {
                self.recheck(cell);
            } else if let Some(cell) = self.next(Stage::Unpublished, &publisher.left) {
                update = self.visit(stack, cell)?;
            } else {
                return Ok(Progress { spent: publisher.spent.get(), has_ended_pass: true });
            }
            stack.truncate(top);
        }
        publisher.update.set(update);
        Ok(Progress { spent: publisher.spent.get(), has_ended_pass: false })
    }

    #[inline]
    fn next(&self, stage: Stage, left: &Cell<usize>) -> Option<NonNull<Header>> {
        let count = left.get().min(self.objects.count(stage));
        left.set(count.saturating_sub(1));
        self.objects.get(stage, count.checked_sub(1)?)
    }

    /// Treats a published object as written to, if it now has an edge that it had to leave out.
    fn recheck(&self, cell: NonNull<Header>) {
        // SAFETY: a listed object's link keeps its cell, and no code of the user's runs.
        let (header, mut changes) = (unsafe { cell.as_ref() }, None);
        self.publisher.spend(Publisher::VISIT);
        self.objects.with_edges(header, |edges| _ = self.compare(cell, edges.as_slice(), &mut changes));
        if changes.is_some() && !self.is_cleared(header) {
            header.touch();
        }
    }

    fn traces(&self, class: &TypeInfo) -> bool {
        self.state().class(class).is_some_and(|class| class.traced)
    }

    /// An object that scripts have never seen may still lie on a cycle, and then needs a userdata to hold its edges.
    fn needs_phantom(&self, target: &Header) -> bool {
        target.link().is_none() && !target.flag.is_dead() && self.traces(target.info)
    }

    fn edge_to(&self, held: Held<'_>) -> Option<Edge> {
        match held {
            Held::Object(target) => (self.can_publish(target.header()) || self.needs_phantom(target.header()))
                .then(|| Edge::Object(target.downgrade())),
            Held::Other(other) => {
                let value = other.downcast_ref::<Shared<HeldValue>>().filter(|value| value.belongs_to(self));
                value.map(|value| Edge::Value(Shared::downgrade(value)))
            }
        }
    }

    /// Gives how many edges a listed object has, and puts any that differ from `old` in `changes`. None if it is dead or
    /// being written to.
    #[inline(always)]
    fn compare(&self, cell: NonNull<Header>, old: &[Edge], changes: &mut Option<Changes>) -> Option<usize> {
        let mut count = 0;
        let mut visit = |held: Held<'_>| {
            self.publisher.spend(Publisher::TRACED_EDGE);
            if old.get(count).is_some_and(|edge| edge.is(held)) {
                count += 1;
            } else if let Some(edge) = self.edge_to(held) {
                changes.get_or_insert_default().push(count, edge);
                count += 1;
            }
        };
        // SAFETY: a listed object's link keeps its cell.
        unsafe { object::trace(cell, &|class| self.traces(class), &mut visit) }.then_some(count)
    }

    /// Publishes a small object, and gives what there is to do for a large one.
    #[inline]
    fn visit(&self, stack: &Stack<'_>, cell: NonNull<Header>) -> Outcome<Option<Box<Update>>> {
        // SAFETY: a listed object's link keeps its cell until a script runs, and `publish_changes` holds it by then.
        let header = unsafe { cell.as_ref() };
        self.publisher.spend(Publisher::VISIT);
        if header.is(Mark::Holder) && self.stale.borrow().contains_key(&cell) {
            return Ok(self.plan_update(cell, header));
        }
        let mut changes = None;
        self.compare(cell, &[], &mut changes);
        match changes {
            Some(changes) if self.can_publish(header) => {
                // SAFETY: no script has run.
                self.publish_changes(stack, unsafe { AnyWeak::new(cell) }, changes)
            }
            _ => Ok(None),
        }
    }

    #[inline(never)]
    fn publish_changes(&self, stack: &Stack<'_>, holder: AnyWeak, changes: Changes) -> Outcome<Option<Box<Update>>> {
        holder.header().flag.set_watched(true);
        let is_searched = changes.len() > FEW || changes.last.iter().any(|(_, edge)| edge.is_cleared_early());
        let Some(userdata) = self.push_holder(stack, &holder, is_searched)? else { return Ok(None) };
        if changes.len() <= FEW {
            return self.publish_few(userdata, holder.header(), changes.last).map(|()| None);
        }
        // SAFETY: the closure owns nothing.
        unsafe { stack.protect(0, 1, || ffi::lua_newtable(stack.l)) }?;
        let table = self.anchor(stack.last())?;
        if !self.can_publish(holder.header()) {
            self.remove_reference(table);
            return Ok(None);
        }
        // SAFETY: a holder keeps its extras for as long as it can be published.
        unsafe { set_targets(stack.l, userdata.index) };
        let list = EdgeList { edges: Vec::with_capacity(changes.len()), table: Some(table), capacity: 0 };
        self.stale.borrow_mut().insert(holder.cell(), Box::new(list));
        Ok(Some(Box::new(Update { holder, count: changes.len(), changes })))
    }

    /// Pushes an object's userdata, made ready to hold edges, and if it `is_searched` to be found among the garbage.
    fn push_holder<'s>(&self, stack: &'s Stack<'s>, holder: &AnyWeak, is_searched: bool) -> Outcome<Option<Slot<'s>>> {
        let (header, l) = (holder.header(), stack.l);
        self.clear_given_up();
        let head = if header.reference.get().is_some() {
            // SAFETY: the object is linked to this state, and a stack has room.
            unsafe { self.push_userdata(l, header) }
        } else if let Some((instance, userdata)) = self.push_by_identity(stack, holder)? {
            userdata.register(header)?;
            Some(instance.head)
        } else {
            None
        };
        let (Some(head), userdata) = (head, stack.last()) else { return Ok(None) };
        let is_missed = is_searched && !header.is(Mark::Searchable);
        if is_missed || !head.has(Flags::EXTRAS) {
            self.publisher.spend(Publisher::VISIT);
            userdata.push_copy();
            // SAFETY: the closure owns nothing, and is given the userdata.
            unsafe {
                stack.protect(1, 0, || {
                    let index = vm::top(l);
                    peer::push_extras(l, index, &head);
                    vm::truncate(l, index);
                    if let Some(reference) = header.reference.get().filter(|_| is_missed) {
                        self.references.add_holder(l, reference);
                        header.mark(Mark::Searchable, true);
                    }
                    vm::truncate(l, index - 1);
                })?;
            }
        }
        // A finalizer may have released the object.
        let is_ready = head.has(Flags::EXTRAS) && head.cell().is_some();
        if is_ready {
            header.mark(Mark::Holder, true);
        }
        Ok(is_ready.then_some(userdata))
    }

    fn give_phantoms(&self, stack: &Stack<'_>, changes: &[(usize, Edge)]) -> Outcome<()> {
        for (_, edge) in changes {
            let Edge::Object(target) = edge else { continue };
            let Some(target) = self.needs_phantom(target.header()).then(|| target.upgrade()).flatten() else {
                continue;
            };
            self.publisher.spend(Publisher::VISIT);
            stack.push_object(&target, Terms::Phantom)?;
            stack.truncate(stack.top() - 1);
            // It is the next to be visited, so that one pass reaches any depth.
            let (header, left) = (target.header(), self.publisher.left.get());
            if self.owns(header) && header.stage.get() == Stage::Unpublished && header.index.get() as usize >= left {
                self.objects.swap(header, left);
                self.publisher.left.set(left + 1);
            }
        }
        Ok(())
    }

    fn is_unchanged(&self, header: &Header) -> bool {
        header.flag.is_watched() && self.can_publish(header)
    }

    fn publish_few(&self, userdata: Slot<'_>, header: &Header, mut changes: Chunk) -> Outcome<()> {
        let (stack, l, capacity) = (userdata.stack, userdata.stack.l, changes.len());
        self.give_phantoms(stack, &changes)?;
        if capacity > 1 {
            // SAFETY: the closure owns nothing.
            unsafe { stack.protect(0, 1, || ffi::lua_createtable(l, key(capacity - 1), 0)) }?;
        }
        // Nothing allocates from here on, so no finalizer can change what has been checked.
        if !self.is_unchanged(header) {
            return Ok(());
        }
        self.clear_given_up();
        let edges = if capacity > 1 {
            let mut list = Box::new(EdgeList { edges: Vec::with_capacity(capacity), table: None, capacity });
            changes.into_iter().for_each(|change| self.apply(stack, &mut list, change));
            Edges::Many(list)
        } else if let Some((_, edge)) = changes.pop().filter(|(_, edge)| self.push_target(stack, edge)) {
            self.count_edge(&edge, 1);
            Edges::One(edge)
        } else {
            return Ok(());
        };
        // SAFETY: a holder keeps its extras for as long as it can be published.
        unsafe { set_targets(l, userdata.index) };
        self.objects.publish(header, edges);
        Ok(())
    }

    /// Replaces an edge, or adds one at the end. The list's table is on top, and has the capacity.
    fn apply(&self, stack: &Stack<'_>, list: &mut EdgeList, (position, mut edge): (usize, Edge)) {
        self.publisher.spend(Publisher::CHANGED_EDGE);
        assert!(position < list.capacity);
        if !self.push_target(stack, &edge) {
            stack.push_bool(false);
            edge = Edge::Vacant;
        }
        // SAFETY: the table is under the value, and has a place for it.
        unsafe { ffi::lua_rawseti(stack.l, -2, key(position).into()) };
        self.count_edge(&edge, 1);
        match list.edges.get_mut(position) {
            Some(old) => self.count_edge(&std::mem::replace(old, edge), -1),
            None => list.edges.push(edge),
        }
    }

    /// Finds what differs in an object whose edges are stale.
    fn plan_update(&self, cell: NonNull<Header>, header: &Header) -> Option<Box<Update>> {
        let (stale, mut changes) = (self.stale.borrow(), None);
        let list = stale.get(&cell)?;
        let count = self.compare(cell, &list.edges, &mut changes)?;
        if count < list.capacity / 4 {
            // The table is now far too large, so the object starts afresh, and is the next to be visited.
            drop(stale);
            self.retract(header, Stage::Unpublished);
            self.objects.swap(header, self.publisher.left.get());
            self.publisher.left.set(self.publisher.left.get() + 1);
            return None;
        }
        let mut changes = changes.unwrap_or_default();
        (count..list.edges.len()).for_each(|position| changes.push(position, Edge::Vacant));
        header.flag.set_watched(true);
        // SAFETY: a listed object's link keeps its cell.
        Some(Box::new(Update { holder: unsafe { AnyWeak::new(cell) }, changes, count }))
    }

    /// Makes some of the changes. They do no harm if the object has been written to since, as its table is anchored.
    fn continue_update(&self, stack: &Stack<'_>, mut update: Box<Update>) -> Outcome<Option<Box<Update>>> {
        let (chunk, cell, l) = (update.changes.take_chunk(), update.holder.cell(), stack.l);
        self.give_phantoms(stack, &chunk)?;
        let known = self.stale.borrow().get(&cell).and_then(|list| Some((list.table?, list.capacity)));
        let Some((table, capacity)) = known else { return Ok(None) };
        let needed = chunk.last().map_or(0, |(position, _)| position + 1);
        // SAFETY: a stack has room. The closure owns nothing, and leaves the table on top.
        unsafe {
            self.references.push(l, table, true);
            stack.protect(1, 1, || {
                self.state().without_memory_limit(|| {
                    for position in capacity..needed {
                        vm::push_bool(l, false);
                        ffi::lua_rawseti(l, -2, key(position).into());
                    }
                });
            })?;
        }
        // Any call may run a finalizer, and that may have retracted the edges.
        let Some(mut list) = self.stale.borrow_mut().remove(&cell) else { return Ok(None) };
        list.capacity = capacity.max(needed);
        self.clear_given_up();
        chunk.into_iter().for_each(|change| self.apply(stack, &mut list, change));
        let (header, is_done) = (update.holder.header(), update.changes.is_empty());
        if is_done {
            list.edges.truncate(update.count);
        }
        if is_done && self.is_unchanged(header) && !self.is_cleared(header) {
            self.set_anchor(table, false);
            self.objects.publish(header, Edges::Many(list));
        } else {
            self.stale.borrow_mut().insert(cell, list);
        }
        Ok((!is_done).then_some(update))
    }
}

/// The key of an edge in its table.
pub(super) fn key(position: usize) -> c_int {
    c_int::try_from(position + 1).expect("an object has fewer edges than a table has keys")
}
