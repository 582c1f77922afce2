//! The trampoline: the one way from Lua into a native function.
//!
//! User code runs inside `catch_unwind`, where nothing raises. Whatever may raise (the deferred result, the error
//! itself) comes after it, when this frame owns nothing.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::lua_State;

use super::access::{Guard, Temporary};
use super::fault::{Cause, Fault, Outcome, Results, narrow};
use super::message::{self, NO_OBJECT};
use super::slot::Slot;
use super::stack::{Stack, TailBytes};
use super::state::State;
use super::userdata::{self, Instance};
use super::{c_stack, ownership, vm};
use crate::descriptor::{Entry, Role};
pub(crate) use crate::dispatch::errors::raise;
use crate::gc::finalizer;
use crate::object::{AnyObj, Mode, TypeInfo};

/// Converts a call's arguments, runs it and pushes its results, whose number it returns.
pub type Body = fn(&Call<'_>) -> Results;

/// Calls between the languages nest this deep. It is below PUC Lua's own limit, and `LuaJIT` has none.
pub(super) const MAX_DEPTH: u32 = 180;

#[cold]
pub(super) fn too_deep() -> Fault {
    Fault::failed(format_args!("stack overflow: calls between Lua and Rust are nested {MAX_DEPTH} deep"))
}

/// One call of a native function.
pub struct Call<'a> {
    pub(crate) stack: Stack<'a>,
    pub(crate) entry: &'static Entry,
    /// `self` and the offset of the declaring class's part in it.
    pub(crate) receiver: Cell<Option<(Instance<'a>, usize)>>,
    /// The stack index of argument #1.
    pub(crate) receiver_index: c_int,
    /// The index of `self`'s userdata, which differs when a table stands in for it. 0 if it is not on the stack.
    pub(crate) object_index: Cell<c_int>,
    pub(crate) first_argument: c_int,
    pub(crate) last_argument: c_int,
    /// Set when a view runs a getter for the value itself.
    pub(crate) capture: Option<&'a Cell<Option<Temporary>>>,
}

/// The upvalues of a native closure.
///
/// # Safety
/// The running closure is one.
#[inline(always)]
pub(crate) unsafe fn of_closure<'a>(l: *mut lua_State) -> (&'a State, &'static Entry) {
    // SAFETY: the caller's promise.
    unsafe { (State::of_closure(l), &*vm::upvalue_address(l).cast()) }
}

/// The C function of a native closure, or what that falls back to.
#[inline(never)]
pub(crate) unsafe extern "C-unwind" fn trampoline(l: *mut lua_State) -> c_int {
    // SAFETY: the closure is a native one.
    unsafe {
        let ((state, entry), top) = (of_closure(l), vm::top(l));
        match entry.receiver {
            Some(_) if top > 0 => {
                invoke(l, state, entry, userdata::identify(l, state, 1), [2, top], |call| (entry.body)(call))
            }
            _ => invoke_without_object(l, state, entry),
        }
    }
}

/// Runs `entry` on the whole frame, in which there is no `self`.
///
/// # Safety
/// As for [`invoke`].
#[inline(never)]
pub(super) unsafe fn invoke_without_object(l: *mut lua_State, state: &State, entry: &'static Entry) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let takes_subject = entry.receiver.is_some() || matches!(entry.role, Role::Get | Role::Set);
        let (first, top) = (if takes_subject { 2 } else { first_of_static(l, state, entry) }, vm::top(l));
        ownership::prepare_constructor(l, entry);
        invoke(l, state, entry, None, [first, top], |call| (entry.body)(call))
    }
}

/// Where the arguments of a function with no `self` begin: a colon passes the class first, and a dot does not.
#[inline(always)]
pub(super) unsafe fn first_of_static(l: *mut lua_State, state: &State, entry: &Entry) -> c_int {
    // SAFETY: the thread is valid, and the first argument is read only if there is one.
    let passed = unsafe {
        if entry.static_of.is_none() || vm::holds(l, 0) {
            return 1;
        }
        state.metatables.get(vm::address(l, 1))
    };
    let is_class = passed.zip(entry.static_of).is_some_and(|(passed, class)| {
        std::ptr::eq(passed, class) || (entry.role != Role::Constructor && passed.offset_of(class).is_some())
    });
    1 + c_int::from(is_class)
}

/// Runs `entry` in the current C function's frame, on the arguments from index `first` to `last`.
///
/// `body` runs the entry's body. As a closure it gives each caller a `catch_unwind` of its own, which is then inlined.
///
/// # Safety
/// May raise. `this` is what index 1 holds, if the entry has a receiver and that is ours. At most eight of the
/// frame's free slots have been used.
#[inline(always)]
pub(super) unsafe fn invoke(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
    [first, last]: [c_int; 2],
    body: impl FnOnce(&Call<'_>) -> Results,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { finalizer::catch_up(l, state) };
    let receiver = this.zip(entry.receiver).and_then(|(this, class)| Some((this, this.info.offset_of(class)?)));
    let mut tail_bytes = TailBytes::uninit();
    let tail_bytes = NonNull::from(&mut tail_bytes);
    // SAFETY: the caller's promise.
    let call = Call::new(unsafe { Stack::new(l, state) }.deferring_to(tail_bytes), entry, receiver, first, last);
    let depth = state.depth.get();
    state.depth.set(depth + 1);
    let outcome = call.stack.contain_in_use(|| {
        if depth >= c_stack::DEEP || (receiver.is_none() && entry.receiver.is_some()) {
            call.prepare_slowly(depth)?;
        }
        body(&call)
    });
    state.depth.set(depth);
    // SAFETY: nothing in this frame has a destructor once the fault has been moved out.
    unsafe {
        match outcome {
            Ok(results) => {
                state.close_if_due();
                call.stack.push_tail(tail_bytes);
                narrow(results)
            }
            Err(fault) => fail(&call, fault),
        }
    }
}

/// One copy of [`invoke`] for the events, apart so that their short cuts do not pay for its large frame. The indices
/// travel together, in the last register there is.
#[inline(never)]
pub(super) unsafe fn invoke_apart(
    l: *mut lua_State,
    state: &State,
    entry: &'static Entry,
    this: Option<Instance<'_>>,
    arguments: [c_int; 2],
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { invoke(l, state, entry, this, arguments, |call| (entry.body)(call)) }
}

/// Ends a call that has just been taken off the depth.
///
/// # Safety
/// May raise, so no caller owns anything.
#[cold]
#[inline(never)]
pub(super) unsafe fn fail(call: &Call<'_>, fault: Fault) -> c_int {
    let (stack, details) = (&call.stack, fault.details());
    // `==` never raises for an operand that its slot does not accept.
    if call.entry.key == ".eq"
        && details.position.is_some()
        && matches!(details.cause, Cause::Mismatch { .. } | Cause::Dead(_))
    {
        stack.state.close_if_due();
        stack.truncate(0);
        stack.push_bool(false);
        return 1;
    }
    // An async function's natives are called by its wrapper.
    let level = if call.entry.is_async() || details.entry.is_some() { 2 } else { 1 };
    let prepared = stack.prepare_error(fault, level, |fault| message::describe(call, fault));
    // SAFETY: the fault has been dropped.
    unsafe { prepared.raise(stack.l, stack.state) }
}

impl<'a> Call<'a> {
    /// For a call whose `self`, if it has one, is at index 1.
    #[inline(always)]
    pub(super) fn new(
        stack: Stack<'a>,
        entry: &'static Entry,
        receiver: Option<(Instance<'a>, usize)>,
        first_argument: c_int,
        last_argument: c_int,
    ) -> Self {
        let (receiver, object_index) = (Cell::new(receiver), Cell::new(1));
        Self { stack, entry, receiver, receiver_index: 1, object_index, first_argument, last_argument, capture: None }
    }

    /// Refuses a call that is nested too deeply, and looks for a `self` that was not plain to see.
    #[cold]
    fn prepare_slowly(&'a self, depth: u32) -> Outcome<()> {
        if depth >= MAX_DEPTH {
            return Err(too_deep());
        }
        c_stack::check(depth)?;
        let Some(class) = self.entry.receiver.filter(|_| self.receiver.get().is_none()) else { return Ok(()) };
        let want = || message::wanted_receiver(self, class.name);
        if self.last_argument < 1 {
            return Err(Fault::mismatch(NO_OBJECT, want()).at(1));
        }
        let given = self.slot(1);
        let found = given.object()?.and_then(|(this, slot)| Some((this, this.info.offset_of(class)?, slot)));
        let (this, offset, slot) = found.ok_or_else(|| given.mismatch(want()).at(1))?;
        self.receiver.set(Some((this, offset)));
        self.object_index.set(slot.index);
        Ok(())
    }

    #[inline]
    pub(crate) fn slot(&self, index: c_int) -> Slot<'_> {
        Slot { stack: &self.stack, index }
    }

    #[inline]
    pub(crate) fn receiver(&self) -> (Instance<'a>, usize) {
        self.receiver.get().expect("only an entry with a receiver asks for it")
    }

    #[inline]
    pub(crate) fn this(&self) -> Instance<'a> {
        self.receiver().0
    }

    /// The slot of `self`'s userdata. Not for a getter or setter, which a view may run without one.
    #[inline]
    pub(crate) fn this_slot(&self) -> Slot<'_> {
        self.slot(self.object_index.get())
    }

    /// Borrows the declaring class's part of `self`.
    #[inline]
    pub(crate) fn lock_this(&self, mode: Mode) -> Outcome<Guard> {
        let (this, offset) = self.receiver();
        this.lock(&self.stack, offset, mode).map_err(|fault| fault.at(self.receiver_index))
    }

    /// The same for as long as the function runs.
    #[inline]
    pub(crate) fn lend_this(&self, mode: Mode) -> Outcome<Guard> {
        let (this, offset) = self.receiver();
        this.lend(&self.stack, offset, mode).map_err(|fault| fault.at(self.receiver_index))
    }

    /// Borrows this setter's field for a value that has no view.
    pub(crate) fn lock_field_to_assign(&self) -> Outcome<Guard> {
        self.stack.before_plain_assignment(self.this());
        self.lock_field(Mode::Write)
    }

    /// Borrows the field that this accessor is for.
    #[inline]
    pub(crate) fn lock_field(&self, mode: Mode) -> Outcome<Guard> {
        let field = self.entry.field.expect("only a field's accessor asks for it");
        let hook = field.options.on_change.filter(|_| mode == Mode::Write);
        Ok(self.stack.narrow(self.this(), self.lock_this(mode)?, field.offset, hook))
    }

    pub(crate) fn this_handle(&self, mode: Mode) -> Outcome<AnyObj> {
        let this = self.this();
        let handle = if mode == Mode::Write && this.head.has(userdata::Flags::CONST) {
            Err(Fault::new(Cause::Const(this.info.name)))
        } else {
            this.handle(Some(self.this_slot()).filter(|slot| slot.index != 0))
        };
        handle.map_err(|fault| fault.at(self.receiver_index))
    }

    /// Argument #1, if it is our userdata.
    pub(crate) fn first_instance(&self) -> Option<(Slot<'_>, Instance<'_>)> {
        let slot = self.arguments().next()?;
        Some((slot, slot.instance()?))
    }

    /// Returns the argument whose part of class `info` lies at `address`, if there is one.
    pub(crate) fn give_argument_at(&self, info: &TypeInfo, address: usize) -> Option<isize> {
        let lies_there =
            |start: usize, class: &TypeInfo| class.offset_of(info).is_some_and(|offset| start + offset == address);
        let this = self.stack.this_address.get();
        if this != 0 && self.receiver_index != 0 && self.entry.receiver.is_some_and(|class| lies_there(this, class)) {
            return Some(self.give_this());
        }
        let start = |it: Instance<'_>| it.head.flag.get().addr().get() + usize::from(it.head.reach);
        self.arguments().find(|slot| slot.instance().is_some_and(|it| lies_there(start(it), it.info)))?.push_copy();
        Some(1)
    }

    /// Returns `self`, as the caller passed it.
    #[inline]
    pub(crate) fn give_this(&self) -> isize {
        self.slot(self.receiver_index).push_copy();
        1
    }

    /// The arguments after `self`.
    #[inline]
    #[must_use]
    pub fn arguments(&self) -> Arguments<'_> {
        Arguments { stack: &self.stack, next: self.first_argument, last: self.last_argument }
    }
}

/// The arguments that have yet to be read.
#[derive(Clone)]
pub struct Arguments<'a> {
    pub(crate) stack: &'a Stack<'a>,
    pub(crate) next: c_int,
    pub(crate) last: c_int,
}

impl<'a> Iterator for Arguments<'a> {
    type Item = Slot<'a>;

    #[inline]
    fn next(&mut self) -> Option<Slot<'a>> {
        let index = self.next;
        self.next += 1;
        (index <= self.last).then_some(Slot { stack: self.stack, index })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = usize::try_from(self.last - self.next + 1).unwrap_or(0);
        (left, Some(left))
    }
}

impl ExactSizeIterator for Arguments<'_> {}

impl<'a> Arguments<'a> {
    /// Converts the next argument, which must be there.
    #[inline(always)]
    pub(crate) fn required<T>(
        &mut self,
        want: &dyn std::fmt::Display,
        read: impl FnOnce(Slot<'a>) -> Outcome<T>,
    ) -> Outcome<T> {
        let position = self.next;
        match self.next() {
            Some(slot) => read(slot).map_err(|fault| fault.at(position)),
            None => Err(missing(want, position)),
        }
    }

    /// Refuses a surplus argument.
    ///
    /// # Errors
    /// If one is left.
    #[inline]
    pub fn end(mut self) -> Outcome<()> {
        self.next().map_or(Ok(()), |slot| Err(surplus(slot)))
    }
}

#[cold]
fn missing(want: &dyn std::fmt::Display, position: c_int) -> Fault {
    Fault::mismatch(NO_OBJECT, want).at(position)
}

#[cold]
fn surplus(slot: Slot<'_>) -> Fault {
    slot.mismatch(NO_OBJECT).at(slot.index)
}
