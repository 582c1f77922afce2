//! Objects crossing the boundary: a handle to its one userdata, and back.

use std::ptr::NonNull;

use mlua::Lua;
use mlua::ffi;

use super::fault::{Cause, Fault, Outcome};
use super::slot::Slot;
use super::stack::{Stack, Tail};
use super::state::{BoundClass, State};
use super::userdata::{self, Flags, Head, HeadRef, Instance, Residence};
use super::{peer, vm};
use crate::gc::Tether;
use crate::object::{AnyObj, Header, Mark, Ownership, TypeInfo};

/// On what terms an object is pushed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Terms {
    /// Rust keeps its handle.
    Shared,
    /// The same, as a const reference.
    Const,
    /// A new object that Lua will own. The handle is about to be dropped.
    Given,
    /// The same, as a const copy.
    GivenConst,
    /// Only to hold the object's published edges, where no script sees it.
    Phantom,
}

impl Terms {
    fn is_const(self) -> bool {
        matches!(self, Self::Const | Self::GivenConst)
    }
}

impl Stack<'_> {
    #[inline]
    pub(crate) fn push_object(&self, object: &AnyObj, terms: Terms) -> Outcome<()> {
        let header = self.admit(object)?;
        if !self.state.gc.owns(header) {
            return self.push_unlinked(object, terms);
        }
        match self.push_linked(header) {
            Some(head) if head.has(Flags::PHANTOM) => self.reveal(&head, object, terms),
            Some(head) if head.has(Flags::CONST) && !terms.is_const() => self.set_const(&head, header.info, false),
            Some(_) => Ok(()),
            None => self.push_unlinked(object, terms),
        }
    }

    /// Gives the object's header, which is from now on under this state's lock.
    #[inline(always)]
    fn admit<'o>(&self, object: &'o AnyObj) -> Outcome<&'o Header> {
        let header = object.header();
        // One that is about to be refused stays free to go to another state.
        if cfg!(feature = "send") {
            self.state.installed(header.info)?;
        }
        if self.state.entrance.admit(header) { Ok(header) } else { Err(belongs_elsewhere(header)) }
    }

    /// Pushes the userdata of an object that is linked to this state, unless that is past saving.
    #[inline(always)]
    pub(super) fn push_linked(&self, header: &Header) -> Option<HeadRef<'_>> {
        self.push_if_found(header).or_else(|| self.push_resurrected(header))
    }

    #[inline(always)]
    fn push_if_found(&self, header: &Header) -> Option<HeadRef<'_>> {
        let gc = &self.state.gc;
        // SAFETY: the object is linked to this state, and there is room.
        if gc.owns(header) { unsafe { gc.push_userdata(self.l, header) } } else { None }
    }

    #[cold]
    fn push_resurrected(&self, header: &Header) -> Option<HeadRef<'_>> {
        (!header.flag.is_dead()).then(|| self.state.gc.resurrect_all())?;
        self.push_if_found(header)
    }

    /// Gives Lua an object that nothing else knows of.
    #[inline]
    pub(crate) fn push_new_object(&self, object: AnyObj, terms: Terms) -> Outcome<()> {
        self.admit(&object)?;
        if self.blank.get() != 0 && matches!(self.tail.get(), Tail::Open) {
            self.fill_blank(object)
        } else if object.header().info.ownership == Ownership::Counted {
            self.hand_over_object(object, if terms.is_const() { Terms::Const } else { Terms::Shared })
        } else {
            self.push_unlinked(&object, terms)
        }
    }

    /// Pushes an object whose handle Rust is giving up. If that would end its life, it is autoreleased.
    #[inline]
    pub(crate) fn hand_over_object(&self, object: AnyObj, terms: Terms) -> Outcome<()> {
        self.push_object(&object, terms)?;
        if object.header().handles() == 1 && object.header().info.ownership == Ownership::Counted {
            self.state.pool.borrow_mut().push(object);
        }
        Ok(())
    }

    /// Makes the phantom on top an ordinary userdata.
    #[cold]
    fn reveal(&self, head: &Head, object: &AnyObj, terms: Terms) -> Outcome<()> {
        let (header, ubox) = (object.header(), self.state.installed(object.header().info)?.ubox);
        head.set(Flags::PHANTOM, false);
        header.mark(Mark::Unheld, header.info.ownership == Ownership::Counted || header.is(Mark::Unreachable));
        self.set_const(head, header.info, terms.is_const())?;
        // SAFETY: the closure owns nothing, and leaves the userdata on top.
        unsafe { self.protect(1, 1, || ubox.announce(self.l, self.state, object.cell())) }
    }

    /// Puts a constructor's object in the userdata that was allocated beforehand, which spares a protected call.
    #[inline(never)]
    #[expect(clippy::needless_pass_by_value, reason = "the handle must end here, and leave Lua the only holder")]
    fn fill_blank(&self, object: AnyObj) -> Outcome<()> {
        let (l, info) = (self.l, object.header().info);
        let class = self.state.installed(info)?;
        // SAFETY: the blank is a userdata of a head's size that nothing else has seen, and none of this raises.
        unsafe {
            let blank = self.blank.replace(0);
            let memory = vm::memory(l, blank).unwrap_unchecked();
            vm::push_copy(l, blank);
            let flags = Flags::OWNED.with(Flags::SEALED, class.sealed);
            self.tie(userdata::adopt(l, memory.as_ptr(), info, class.table, flags), &object, class);
        }
        self.tail.set(Tail::Object { cell: object.cell(), ubox: class.ubox });
        Ok(())
    }

    /// Makes the userdata on top const or mutable.
    #[cold]
    pub(crate) fn set_const(&self, head: &Head, info: &TypeInfo, constant: bool) -> Outcome<()> {
        let class = self.state.installed(info)?;
        let table = if constant { class.const_table } else { class.table };
        if head.has(Flags::CONST) == constant {
            return Ok(());
        }
        // SAFETY: the userdata is on top, and none of this raises.
        unsafe {
            vm::before_change(self.l, self.top());
            vm::push_kept(self.l, table);
            ffi::lua_setmetatable(self.l, -2);
        }
        head.set(Flags::CONST, constant);
        Ok(())
    }

    #[inline(never)]
    fn push_unlinked(&self, object: &AnyObj, terms: Terms) -> Outcome<()> {
        let header = object.header();
        if header.link().is_some() && !self.state.gc.owns(header) {
            return Err(belongs_elsewhere(header));
        }
        let class = self.state.installed(header.info)?;
        let (was_linked, mut overtaken) = (header.link().is_some(), false);
        let needs_reference = !matches!(terms, Terms::Given | Terms::GivenConst) || header.is_shared();
        // SAFETY: the closure owns nothing, and the handle keeps the cell whatever a finalizer does.
        unsafe {
            self.protect(0, 1, || {
                let table = if terms.is_const() { class.const_table } else { class.table };
                let flags = Flags::NONE
                    .with(Flags::CONST, terms.is_const())
                    .with(Flags::OWNED, matches!(terms, Terms::Given | Terms::GivenConst))
                    .with(Flags::PHANTOM, terms == Terms::Phantom)
                    .with(Flags::SEALED, class.sealed);
                let head = userdata::push_released(self.l, header.info, table, flags, size_of::<Head>());
                vm::expect_finalizer(self.l);
                if needs_reference {
                    self.state.gc.reserve(self.l);
                }
                // A finalizer may have pushed the object while the userdata was being allocated.
                overtaken = !was_linked && header.link().is_some();
                // An object whose own userdata is past saving is dead or about to be, and so stays released.
                // The reference comes first, so that a failure never leaves a linked object unreachable.
                if header.link().is_none() && (!needs_reference || self.state.gc.register(self.l, self.top(), header)) {
                    self.move_in(head, object, class, terms);
                }
            })?;
        }
        if overtaken {
            self.truncate(self.top() - 1);
            return self.push_object(object, terms);
        }
        Ok(())
    }

    /// Ties an object to the new userdata on top.
    unsafe fn move_in(&self, head: NonNull<Head>, object: &AnyObj, class: BoundClass, terms: Terms) {
        let (l, header) = (self.l, object.header());
        // SAFETY: runs protected, with a new head and an object that has no link.
        unsafe {
            self.tie(head, object, class);
            if terms == Terms::Phantom {
                header.mark(Mark::Unheld, true);
            } else {
                class.ubox.announce(l, self.state, object.cell());
            }
        }
    }

    /// # Safety
    /// The head is new, and the object has no link.
    #[inline(always)]
    unsafe fn tie(&self, head: NonNull<Head>, object: &AnyObj, class: BoundClass) {
        let info = object.header().info;
        // SAFETY: the caller's promise.
        unsafe {
            self.state.gc.link(object.cell(), class.traced);
            userdata::settle_in(head, Residence::Cell, object.cell().cast(), info.value_offset);
        }
    }
}

#[cold]
fn belongs_elsewhere(header: &Header) -> Fault {
    Fault::failed(format_args!("the '{}' already belongs to another Lua state", header.info.name))
}

impl Instance<'_> {
    /// Takes a handle to the object. `slot` holds its userdata, unless the object is known to have a reference.
    #[inline]
    pub(crate) fn handle(self, slot: Option<Slot<'_>>) -> Outcome<AnyObj> {
        let alive = self.head.cell().filter(|_| !self.is_released());
        // SAFETY: the userdata's link keeps the cell.
        let Some(cell) = alive.filter(|cell| !unsafe { cell.as_ref() }.is(Mark::Lent)) else {
            return Err(self.has_no_handle());
        };
        // SAFETY: as above.
        let object = unsafe { AnyObj::acquire(cell) };
        if let Some(slot) = slot.filter(|_| !object.header().is(Mark::Anchored)) {
            slot.register(object.header())?;
        }
        Ok(object)
    }

    /// The object's cell, if it is alive and on loan.
    pub(crate) fn loan(self) -> Option<AnyObj> {
        // SAFETY: the userdata's link keeps the cell.
        unsafe { self.head.cell().filter(|cell| cell.as_ref().is(Mark::Lent)).map(|cell| AnyObj::acquire(cell)) }
    }

    #[cold]
    fn has_no_handle(self) -> Fault {
        let name = self.info.name;
        if self.is_released() {
            Fault::new(Cause::Dead(name))
        } else if self.head.residence.get() == Residence::View {
            Fault::mismatch(name, name).because("it is a field of something else, so it cannot be held on its own")
        } else {
            Fault::mismatch(name, name).because("it is only lent for this call, so it cannot be held")
        }
    }
}

impl AnyObj {
    /// Runs `work` on the state that the object is linked to, if there is one and it is open.
    #[inline]
    pub(crate) fn with_state<R>(&self, work: impl FnOnce(&Lua, &State) -> R) -> Option<R> {
        self.locked(|header| Tether::follow(header, work))
    }

    /// Ends a loan. The userdata is released at once, since a value class's has no finalizer.
    pub(crate) fn end_loan(&self) {
        self.with_state(|_, state| {
            // SAFETY: an object's userdata is not a view, and the thread has room.
            state.gc.with_userdata(self.header(), |l, index, head| unsafe { peer::clear(l, state, index, &head) });
            state.gc.release(self.cell(), self.header());
        });
        self.destroy();
    }
}

impl Slot<'_> {
    /// Makes the new value on top const, if it is our userdata.
    pub(crate) fn make_const(self) -> Outcome<()> {
        self.instance().map_or(Ok(()), |instance| self.stack.set_const(&instance.head, instance.info, true))
    }

    /// Gives a reference to the object whose userdata this is, and anchors that if Rust holds it. May run finalizers.
    #[inline(never)]
    pub(crate) fn register(self, header: &Header) -> Outcome<()> {
        let (stack, gc) = (self.stack, &self.stack.state.gc);
        // Making room may run a finalizer, which may release the object.
        let is_linked = || self.instance().is_some_and(|instance| instance.head.cell().is_some());
        // SAFETY: the slot holds the object's userdata, and there is room.
        while is_linked() && !unsafe { gc.register(stack.l, self.index, header) } {
            // SAFETY: the closure owns nothing.
            unsafe { stack.protect(0, 0, || gc.reserve(stack.l)) }?;
        }
        Ok(())
    }
}
