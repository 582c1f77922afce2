//! Who holds an object for a script: constructors, `delete`, tolua++'s transfers of ownership and cocos's counts.

use std::ptr::NonNull;

use mlua::ffi::lua_State;

use super::call::{Body, Call};
use super::fault::{Cause, Fault, Outcome, Results};
use super::slot::Slot;
use super::stack::Tail;
use super::state::State;
use super::userdata::{Flags, Head, Instance, Residence};
use super::{overload, peer, vm};
use crate::descriptor::{Entry, Role};
use crate::object::{AnyObj, Header, Ownership};

/// `new_local`, and calling the class.
pub(crate) fn construct_local(call: &Call<'_>) -> Results {
    construct(call, true)
}

/// `new`. tolua++ refuses it with a dot, and every other library collects what that makes.
pub(crate) fn construct_pinned(call: &Call<'_>) -> Results {
    construct(call, call.first_argument == 1)
}

/// Allocates the userdata for the object that `entry` will construct, on top of the arguments, while raising is
/// still harmless.
///
/// # Safety
/// May raise. Every call of a constructor comes here first.
#[inline]
pub(super) unsafe fn prepare_constructor(l: *mut lua_State, entry: &Entry) {
    if makes_objects(entry) {
        // SAFETY: the caller's promise.
        unsafe {
            vm::new_userdata(l, size_of::<Head>());
            vm::expect_finalizer(l);
        }
    }
}

#[inline]
fn makes_objects(entry: &Entry) -> bool {
    entry.role == Role::Constructor && entry.static_of.is_some_and(|class| class.ownership == Ownership::Shared)
}

#[inline]
fn construct(call: &Call<'_>, lua_owns: bool) -> Results {
    if makes_objects(call.entry) {
        call.stack.blank.set(call.last_argument + 1);
    }
    let results = overload::dispatch(call)?;
    match call.stack.tail.get() {
        Tail::Value { push, table, flags } => {
            call.stack.tail.set(Tail::Value { push, table, flags: flags.with(Flags::OWNED, lua_owns) })
        }
        Tail::Object { .. } if lua_owns => {}
        Tail::Object { .. } | Tail::Closed if results == 1 => {
            let made = call.stack.last();
            if let Some(instance) = made.instance() {
                set_ownership(made, instance, lua_owns)?;
            }
        }
        _ => {}
    }
    Ok(results)
}

/// Gives the object to Lua, or pins it. False if there is no ownership to move.
pub(super) fn set_ownership(slot: Slot<'_>, instance: Instance<'_>, lua_owns: bool) -> Outcome<bool> {
    if instance.is_released()
        || instance.head.residence.get() == Residence::View
        || instance.info.ownership == Ownership::Counted
        || instance.loan().is_some()
    {
        return Ok(false);
    }
    instance.head.set(Flags::OWNED, lua_owns);
    if !lua_owns && instance.head.cell().is_some() {
        pin(slot, instance)?;
    } else if let Some(cell) = instance.head.cell() {
        // SAFETY: the userdata's link keeps the cell.
        drop(unsafe { AnyObj::unpin(cell) });
    }
    Ok(true)
}

fn pin(slot: Slot<'_>, instance: Instance<'_>) -> Outcome<()> {
    let object = instance.handle(Some(slot))?;
    // A finalizer may have released the object while the handle was being taken.
    let is_pinned = object.header().pins().get() > 0 && instance.info.ownership != Ownership::Counted;
    if instance.head.cell().is_some() && !is_pinned {
        object.pin();
    }
    Ok(())
}

/// What the root of a `refcounted` hierarchy offers.
pub(crate) const COUNTING: [(&str, Body); 3] = [
    ("retain", |call| counted_this(call).and_then(|_| pin(call.this_slot(), call.this())).map(|()| 0)),
    ("release", |call| {
        // SAFETY: the userdata's link keeps the cell.
        let retained = unsafe { AnyObj::unpin(counted_this(call)?) };
        retained.map(|_| 0).ok_or_else(|| Fault::failed("there is no retain() for this release() to undo"))
    }),
    ("getReferenceCount", |call| {
        // SAFETY: the userdata's link keeps the cell.
        call.stack.push_integer(unsafe { counted_this(call)?.as_ref() }.handles().into()).map(|()| 1)
    }),
];

fn counted_this(call: &Call<'_>) -> Outcome<NonNull<Header>> {
    let this = call.this();
    call.arguments().end()?;
    if this.is_released() {
        return Err(Fault::new(Cause::Dead(this.info.name)).at(call.receiver_index));
    }
    this.head.cell().ok_or_else(|| Fault::failed("a field has no count of its own; it lives as long as its owner"))
}

impl State {
    /// Drops the pool's handles, and any that doing so adds.
    pub(crate) fn drain_pool(&self) {
        while !self.entered().pool.borrow().is_empty() {
            drop(self.pool.take());
        }
    }
}

/// `delete`.
pub(crate) fn delete(call: &Call<'_>) -> Results {
    let (this, position) = (call.this(), call.receiver_index);
    call.arguments().end()?;
    if this.view().is_some_and(crate::view::View::is_detached) {
        return Err(Fault::failed("a value that was removed needs no delete; it is collected"));
    } else if this.head.residence.get() == Residence::View {
        return Err(Fault::failed("a field cannot be deleted; it lives as long as its owner"));
    } else if this.loan().is_some() {
        return Err(Fault::failed("it is only lent for this call, so it cannot be deleted"));
    } else if this.is_released() {
        return Err(Fault::new(Cause::Dead(this.info.name)).at(position));
    } else if this.head.has(Flags::CONST) {
        return Err(Fault::new(Cause::Const(this.info.name)).at(position));
    }
    destroy(call.this_slot(), this);
    Ok(0)
}

/// Destroys a live object or value.
pub(crate) fn destroy(slot: Slot<'_>, instance: Instance<'_>) {
    // Its user value is about to go, and with it what its destructor may need.
    slot.resurrect(instance);
    // SAFETY: the slot holds the userdata, which is not a view, and its link keeps the cell.
    unsafe {
        peer::clear(slot.stack.l, slot.stack.state, slot.index, &instance.head);
        match instance.head.cell() {
            // Nobody can ask for it again, so its memory need not wait for the collector.
            Some(cell) if cell.as_ref().is_left_to_link() => {
                instance.head.release();
                slot.stack.state.gc.unlink(cell);
            }
            Some(cell) => Header::destroy(cell),
            None if instance.is_released() => {}
            None => instance.head.flag.get().as_ref().kill(),
        }
    }
}
