//! Shows Lua's collector the references that Rust values hold, so that it can collect cycles through both heaps.
//!
//! To *park* an object is to put what its value holds (other objects' userdata, and callbacks' functions) in a table
//! that its own userdata holds, and to stop anchoring those for the sake of these handles. They then live exactly as
//! long as Lua can reach the holder. The value is watched meanwhile, and the first write *unparks* it.
//!
//! When the collector finds a parked object unreachable, it and whatever dies with it are *condemned*: made findable
//! again, so that destructors can use them, and left to die in the order in which Rust drops their handles.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi;

use super::fault::Outcome;
use super::function::ScriptFunction;
use super::objects::Terms;
use super::peer::{self, extra};
use super::slot::Slot;
use super::stack::Stack;
use super::state::State;
use super::userdata::{Flags, Instance};
use super::vm;
use crate::object::{self, AnyWeak, Edge, Header, Mark, Mode, Shared, TypeInfo};

/// The edges of a parked object, in the order of its table.
pub(super) struct Mirror {
    edges: Vec<Edge>,
    /// False once it has been unparked at a time when its table could not be reached. Its finalizer needs it still.
    counts: bool,
}

fn function_of(edge: &Edge) -> Option<Shared<ScriptFunction>> {
    let Edge::Other(other) = edge else { return None };
    other.upgrade()?.downcast().ok()
}

impl State {
    /// Whether objects of the class can be mirrored here.
    pub(super) fn traces(&self, class: &TypeInfo) -> bool {
        self.class(class).is_some_and(|class| class.traced)
    }

    fn count_edges(&self, edges: &[Edge], change: i32) {
        for edge in edges {
            if let Edge::Object(target) = edge {
                let header = target.header();
                if self.owns(header) {
                    header.mirrored.set(header.mirrored.get().saturating_add_signed(change));
                    self.update_anchor(header);
                }
            } else if let Some(function) = function_of(edge) {
                function.count_mirror(change);
            }
        }
    }

    /// Anchors again what a parked object holds. Runs no code of the user's, and never allocates.
    pub(super) fn unpark(&self, header: &Header) {
        let key = NonNull::from(header);
        let Some(mut mirror) = self.cycles.mirrors.borrow_mut().remove(&key) else { return };
        if std::mem::take(&mut mirror.counts) {
            self.count_edges(&mirror.edges, -1);
        }
        let mut reached = false;
        self.with_userdata(header, |l, index, head| {
            reached = true;
            if head.has(Flags::EXTRAS) {
                // SAFETY: the user value is the extras, in which this place is always filled.
                unsafe {
                    vm::push_user_value(l, index);
                    ffi::lua_pushboolean(l, 0);
                    ffi::lua_rawseti(l, -2, extra::EDGES.into());
                }
            }
        });
        if !reached {
            self.cycles.mirrors.borrow_mut().insert(key, mirror);
        }
    }

    /// For an object that is losing its userdata.
    #[inline]
    pub(super) fn forget_edges(&self, header: &Header) {
        if header.slot.get() != 0 {
            header.touch();
            self.cycles.mirrors.borrow_mut().remove(&NonNull::from(header));
        }
    }

    /// A userdata that has been finalized cannot be found through a weak table on every VM, so it stays anchored.
    fn can_mirror(&self, header: &Header) -> bool {
        self.owns(header) && !header.flag.is_dead() && !header.is(Mark::Finalized) && !header.is(Mark::Condemned)
    }
}

impl Stack<'_> {
    /// Parks a linked object, if it holds anything of this state's.
    pub(super) fn park(&self, object: &AnyWeak) -> Outcome<()> {
        let (header, state, l) = (object.header(), self.state, self.l);
        if header.flag.is_watched() || !state.can_mirror(header) {
            return Ok(());
        }
        let edges = object::edges_of(object, &|class| state.traces(class));
        // SAFETY: the weak handle keeps the cell. The borrow keeps the value as it is while finalizers may run.
        let borrow = unsafe { Header::borrow(object.cell(), Mode::Read) };
        let (Some(mut edges), Ok(_borrow)) = (edges.filter(|edges| !edges.is_empty()), borrow) else { return Ok(()) };
        let Some((slot, instance)) = self.find_userdata(object)? else { return Ok(()) };
        for edge in &edges {
            self.give_phantom(edge)?;
        }
        let size = c_int::try_from(edges.len()).unwrap_or(c_int::MAX);
        slot.push_copy();
        // SAFETY: the closure owns nothing, and is given the userdata at 1.
        unsafe {
            self.protect(1, 3, || {
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, state.fixtures.parked);
                ffi::lua_pushvalue(l, 1);
                ffi::lua_pushboolean(l, 1);
                ffi::lua_rawset(l, -3);
                ffi::lua_pop(l, 1);
                peer::push_extras(l, 1, &instance.head);
                ffi::lua_createtable(l, size, 0);
            })?;
        }
        // Nothing allocates from here on, so no finalizer can change what has been checked.
        if header.flag.is_watched() || !state.can_mirror(header) {
            return Ok(());
        }
        let mut place = 0;
        edges.retain(|edge| {
            let pushed = self.push_edge(edge);
            if pushed {
                place += 1;
                // SAFETY: the table is under the value, and was made with room for it.
                unsafe { ffi::lua_rawseti(l, -2, place) };
            }
            pushed
        });
        if !edges.is_empty() {
            // SAFETY: the extras are under the table, and this place in them is always filled.
            unsafe { ffi::lua_rawseti(l, -2, extra::EDGES.into()) };
            state.count_edges(&edges, 1);
            header.flag.set_watched(true);
            state.cycles.mirrors.borrow_mut().insert(object.cell(), Mirror { edges, counts: true });
        }
        Ok(())
    }

    /// Pushes the object's userdata and sees that it has a slot. One that Rust has never held is found only through
    /// `tolua_ubox`.
    fn find_userdata(&self, object: &AnyWeak) -> Outcome<Option<(Slot<'_>, Instance<'_>)>> {
        let header = object.header();
        if header.slot.get() == 0 {
            let found = self.object_at(self.state.installed(header.info)?, object.cell().as_ptr().cast());
            return found.map(|(instance, slot)| slot.register(header).map(|()| (slot, instance))).transpose();
        }
        // SAFETY: the object is linked to this state, and there is room.
        let found = unsafe { self.state.push_userdata(self.l, header) }.is_some();
        Ok(found.then(|| self.last()).and_then(|slot| Some((slot, slot.instance()?))))
    }

    /// An object that scripts have never seen may still lie on a cycle, and then needs a userdata to hold its mirror.
    fn give_phantom(&self, edge: &Edge) -> Outcome<()> {
        let Edge::Object(target) = edge else { return Ok(()) };
        let header = target.header();
        let wanted = header.link().is_none() && self.state.traces(header.info);
        if let Some(target) = wanted.then(|| target.upgrade()).flatten() {
            self.push_object(&target, Terms::Phantom)?;
            self.truncate(self.top() - 1);
        }
        Ok(())
    }

    fn push_edge(&self, edge: &Edge) -> bool {
        match edge {
            Edge::Object(target) => {
                // SAFETY: an object that can be mirrored is linked to this state, and there is room.
                self.state.can_mirror(target.header())
                    && unsafe { self.state.push_userdata(self.l, target.header()) }.is_some()
            }
            Edge::Other(_) => function_of(edge).is_some_and(|function| function.try_push(self)),
        }
    }

    /// For a slot that has been found cleared. A script's finalizer may use a parked object before the object's own
    /// has run, and nothing says which object the slot's value hangs from. One search serves a whole collection.
    #[cold]
    pub(super) fn wake_all_garbage(&self) -> Outcome<()> {
        self.carefully(|| {
            self.reserve(0)?;
            let table = self.top() + 1;
            // SAFETY: there is room.
            unsafe { vm::fetch(self.l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.parked) };
            self.push_nil();
            let (key, mut outcome) = (self.last(), Ok(()));
            // SAFETY: there is room, and a key that is on the stack stays in this table, so `next` does not raise.
            while outcome.is_ok() && unsafe { ffi::lua_next(self.l, table) } != 0 {
                outcome = key.instance().map_or(Ok(()), |instance| self.wake_garbage(key, instance));
                self.truncate(key.index);
            }
            self.truncate(table - 1);
            outcome
        })
    }

    /// Comes before an object is finalized, destroyed or given a slot. If the collector has given the object up, it
    /// and all that dies with it are condemned and unparked.
    pub(super) fn wake_garbage(&self, slot: Slot<'_>, instance: Instance<'_>) -> Outcome<()> {
        let (state, l) = (self.state, self.l);
        let Some(cell) = instance.head.cell() else { return Ok(()) };
        // SAFETY: the userdata's link keeps the cell.
        let first = unsafe { AnyWeak::new(cell) };
        let header = first.header();
        let is_mirrored = || header.mirrored.get() > 0 || state.cycles.mirrors.borrow().contains_key(&cell);
        if header.slot.get() == 0 || !state.slot_is_cleared(header.slot.get()) || !is_mirrored() {
            return Ok(());
        }
        let (mut waiting, top) = (Vec::new(), self.top());
        slot.push_copy();
        self.restore(&Edge::Object(first), &mut waiting)?;
        while let Some(object) = waiting.pop() {
            let mirror = state.cycles.mirrors.borrow_mut().remove(&object.cell());
            let Some(Mirror { edges, counts }) = mirror else { continue };
            // SAFETY: the object has just been anchored, and there is room. The extras are ours to read.
            let has_table = unsafe {
                state.push_userdata(l, object.header()).is_some_and(|head| head.has(Flags::EXTRAS)) && {
                    vm::push_user_value(l, -1);
                    ffi::lua_rawgeti(l, -1, extra::EDGES.into()) == ffi::LUA_TTABLE
                }
            };
            let restored = (1..).zip(&edges).filter(|_| has_table).try_for_each(|(place, edge)| {
                // SAFETY: the table is on top.
                unsafe { vm::fetch(l, -1, place) };
                self.restore(edge, &mut waiting)
            });
            self.truncate(top);
            state.cycles.mirrors.borrow_mut().insert(object.cell(), Mirror { edges, counts });
            object.header().flag.set_watched(false);
            state.unpark(object.header());
            restored?;
        }
        Ok(())
    }

    /// Pops the value that an edge leads to, and puts it back in its slot if the collector has cleared that.
    fn restore(&self, edge: &Edge, condemned: &mut Vec<AnyWeak>) -> Outcome<()> {
        let (state, value) = (self.state, self.last());
        let is_own = |target: &AnyWeak| value.instance().is_some_and(|it| it.head.cell() == Some(target.cell()));
        let function = function_of(edge);
        let slot = match edge {
            Edge::Object(target) => is_own(target).then(|| target.header().slot.get()),
            Edge::Other(_) => function.as_ref().map(|function| function.slot()),
        };
        if let Some(slot) = slot.filter(|&slot| state.slot_is_cleared(slot)) {
            // SAFETY: the closure owns nothing, and the value is the one that the slot held.
            unsafe { self.protect(1, 1, || _ = state.fill_slot(self.l, Some(slot))) }?;
            if let Edge::Object(target) = edge {
                state.condemn(target);
                condemned.push(target.clone());
            }
        }
        function.inspect(|function| function.count_mirror(0));
        self.truncate(value.index - 1);
        Ok(())
    }
}

impl State {
    fn condemn(&self, object: &AnyWeak) {
        let header = object.header();
        if self.can_mirror(header) {
            header.mark(Mark::Condemned, true);
            self.cycles.condemned.borrow_mut().push(object.clone());
        }
        self.update_anchor(header);
    }
}
