//! Lets a metamethod that a script defines on a class reach its subclasses.
//!
//! Lua reads a metamethod from an object's own metatable alone. So a subclass holds a dispatcher there, which looks for
//! a script's function in the object's Lua class and then up the chain. `install/events.rs` puts the dispatchers in.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use mlua::ffi::{self, lua_State};

use crate::raw::chain::{self, MAX_LINKS, Search, or_raise};
use crate::raw::vm::{self, Found, Name, Reader};
use crate::raw::{Slot, Stack, State, kinds};

/// The upvalues of an operator's dispatcher, after the state. For `__add` the first four are `.add`, `.radd`, `__add`
/// and `.__add`.
pub(crate) const SLOT: u8 = 2;
pub(crate) const REFLECTED_SLOT: u8 = 3;
const EVENT: u8 = 4;
/// Where a class keeps its metamethod once the dispatcher has taken its place for the sake of a Lua subclass.
const DISPLACED: u8 = 5;
const INDEX_KEY: u8 = 6;
pub(crate) const ITSELF: u8 = 7;

/// What serves an event for an operand.
pub(crate) enum Handler {
    Script(Found, Position),
    Slot(Found),
}

/// Where a script's function was found. A later place in the search has a greater one.
pub(crate) type Position = u32;
const LUA_CLASS: Position = 0;
const OWN_CLASS: Position = 1;
/// A search from here finds only slots.
pub(crate) const PAST_SCRIPTS: Position = Position::MAX;

/// The running dispatcher's event on certain operands.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    dispatcher: *const c_void,
    operands: [c_int; 2],
    /// The upvalue that names the slot to look for, if objects have one.
    slot: Option<u8>,
}

/// What tells an operation from others, in any frame.
type Identity = [*const c_void; 3];

thread_local! {
    /// The scripts' functions that dispatchers are running, innermost last.
    static RUNNING: RefCell<Vec<(Identity, Position)>> = const { RefCell::new(Vec::new()) };
    /// Spares the common case a look at the list.
    static ANY_IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// Whether any class in the process has a displaced metamethod. Few do, and the others save a lookup in each link.
static ANY_IS_DISPLACED: AtomicBool = AtomicBool::new(false);

/// Puts the dispatcher in a link, which keeps what it had for the event where the dispatcher finds it.
pub(crate) fn displace(link: &mlua::Table, event: &str, dispatcher: &mlua::Function) -> mlua::Result<()> {
    let previous: mlua::Value = link.raw_get(event)?;
    if !previous.is_nil() {
        ANY_IS_DISPLACED.store(true, Ordering::Relaxed);
    }
    link.raw_set(format!(".{event}"), previous)?;
    link.raw_set(event, dispatcher)
}

#[inline(always)]
pub(crate) fn any_is_displaced() -> bool {
    ANY_IS_DISPLACED.load(Ordering::Relaxed)
}

impl Operation {
    /// The running dispatcher's, told apart from others by the values at `operands`.
    ///
    /// # Safety
    /// The frame is an operator dispatcher's, and has those values.
    #[inline]
    pub(crate) unsafe fn new(l: *mut lua_State, operands: [c_int; 2], slot: Option<u8>) -> Self {
        // SAFETY: the frame has that upvalue.
        Self { dispatcher: unsafe { ffi::lua_topointer(l, ffi::lua_upvalueindex(ITSELF.into())) }, operands, slot }
    }

    unsafe fn identity(self, l: *mut lua_State) -> Identity {
        // SAFETY: the frame still has the operands.
        let [left, right] = self.operands.map(|index| unsafe { ffi::lua_topointer(l, index) });
        [self.dispatcher, left, right]
    }

    /// Where the search goes on from, if a function that runs for this operation has called the dispatcher again. That
    /// is how it calls the base's version, or the one that it wraps.
    ///
    /// # Safety
    /// The frame is the one that made the operation.
    #[inline]
    pub(crate) unsafe fn resumes_at(self, l: *mut lua_State) -> Option<Position> {
        // SAFETY: the caller's promise.
        let identity = ANY_IS_RUNNING.get().then(|| unsafe { self.identity(l) })?;
        RUNNING.try_with(|running| Some(running.borrow().iter().rfind(|it| it.0 == identity)?.1 + 1)).ok()?
    }

    /// The nearest handler of the object at `object`, leaving out scripts' functions before `from`.
    /// `peer` is the index of the object's peer, which is on top.
    ///
    /// # Safety
    /// May raise. The frame is an operator dispatcher's, and has room.
    #[inline]
    pub(crate) unsafe fn find(
        self,
        l: *mut lua_State,
        (object, peer): (c_int, Option<c_int>),
        from: Position,
    ) -> Option<Handler> {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(peer) = peer.filter(|_| from == LUA_CLASS) {
                if let Some(found) = self.find_in_lua_class(l, object, peer) {
                    return Some(Handler::Script(found, LUA_CLASS));
                }
                vm::truncate(l, peer);
            }
            // If the object's own class has a function, Lua has called that, and it is what calls the dispatcher.
            let from = from.max(OWN_CLASS + 1);
            let search = FindHandler { l, operation: self, from, position: Cell::new(OWN_CLASS) };
            or_raise(l, chain::walk(Reader::of_metatable(l, object), &search))
        }
    }

    /// Looks in the peer's metatable, and in the tables that its `__index` leads to, short of a native class.
    #[inline(never)]
    unsafe fn find_in_lua_class(self, l: *mut lua_State, object: c_int, peer: c_int) -> Option<Found> {
        // SAFETY: as in `find`. Each turn leaves only the table that it has reached, at `table`.
        unsafe {
            let stack = Stack::new(l, State::of_closure(l));
            let (index_key, table) = (Name::upvalue(l, INDEX_KEY), Slot { stack: &stack, index: stack.top() + 1 });
            Reader::of_table(l, peer).metatable()?.push(l);
            let own = Reader::of_metatable(l, object)?.get(Name::upvalue(l, EVENT));
            if own.is_some_and(|own| own.address() != self.dispatcher) {
                return None;
            }
            stack.truncate(table.index);
            for link in 0..MAX_LINKS {
                if !table.is(kinds::TABLE) || table.class_table().is_some() {
                    break;
                }
                if let Some(found) = Reader::of_table(l, table.index).get(Name::upvalue(l, EVENT)) {
                    return (found.address() != self.dispatcher).then_some(found);
                }
                let holder = Reader::of_table(l, if link == 0 { peer } else { table.index }).metatable()?;
                holder.get(index_key)?.push(l);
                ffi::lua_replace(l, table.index);
                stack.truncate(table.index);
            }
            None
        }
    }

    /// Calls a script's function with the frame's first `count` values, and returns all its results.
    ///
    /// # Safety
    /// May raise. The frame is an operator dispatcher's, and `function` has just been found.
    #[inline(never)]
    pub(crate) unsafe fn run(self, l: *mut lua_State, function: Found, position: Position, count: c_int) -> c_int {
        // SAFETY: the caller's promise. The call is protected so that the list is put right before anything raises.
        unsafe {
            function.push(l);
            let identity = self.identity(l);
            ffi::lua_insert(l, 1);
            vm::truncate(l, count + 1);
            let status = chain::bounded(l, State::of_closure(l), || {
                // The list is gone if the thread is ending.
                let outer = RUNNING.try_with(|running| {
                    running.borrow_mut().push((identity, position));
                    running.borrow().len() - 1
                });
                ANY_IS_RUNNING.set(true);
                let status = ffi::lua_pcall(l, count, ffi::LUA_MULTRET, 0);
                ANY_IS_RUNNING.set(outer.is_ok_and(|outer| outer > 0));
                _ = outer.and_then(|outer| RUNNING.try_with(|running| running.borrow_mut().truncate(outer)));
                status
            });
            if status == ffi::LUA_OK { vm::top(l) } else { ffi::lua_error(l) }
        }
    }
}

/// In each link: a script's metamethod, then one that was displaced, then the slot.
struct FindHandler {
    l: *mut lua_State,
    operation: Operation,
    from: Position,
    position: Cell<Position>,
}

impl Search for FindHandler {
    type Result = Handler;

    #[inline(always)]
    unsafe fn visit(&self, link: &Reader) -> Option<Handler> {
        let (l, position) = (self.l, self.position.replace(self.position.get() + 2));
        // SAFETY: the frame is an operator dispatcher's. What is found is returned or discarded.
        unsafe {
            if (position >= self.from || any_is_displaced())
                && let Some(found) = link.get(Name::upvalue(l, EVENT))
            {
                if position >= self.from && found.address() != self.operation.dispatcher {
                    return Some(Handler::Script(found, position));
                }
                found.discard(l);
                if any_is_displaced()
                    && position + 1 >= self.from
                    && let Some(found) = link.get(Name::upvalue(l, DISPLACED))
                {
                    return Some(Handler::Script(found, position + 1));
                }
            }
            link.get(Name::upvalue(l, self.operation.slot?)).map(Handler::Slot)
        }
    }
}
