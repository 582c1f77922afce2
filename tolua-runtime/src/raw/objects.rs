//! Objects crossing the boundary: a handle to its one userdata, and back.

use std::ffi::c_void;
use std::ptr::NonNull;

use mlua::Lua;
use mlua::ffi::{self, lua_State};

use super::anchor::Tether;
use super::fault::{Cause, Fault, Outcome};
use super::slot::Slot;
use super::stack::{Stack, Tail};
use super::state::{BoundClass, State};
use super::userdata::{self, Flags, Head, HeadRef, Instance, Residence};
use super::vm::{self, Kept};
use super::{finalizer, peer};
use crate::object::{AnyObj, Header, Mark, Ownership, TypeInfo};

/// What an object costs beside its value and its userdata: its header, its places in the lists, and its finalizer.
const OVERHEAD: usize = 192;
/// How many bytes of objects the collector is told of at a time.
const REPORT_AT: usize = 8192;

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
    /// Only to mirror the object's references, where no script sees it.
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
        if !self.state.owns(header) {
            return self.push_unlinked(object, terms);
        }
        match self.push_linked(header)? {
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
    #[inline]
    pub(super) fn push_linked(&self, header: &Header) -> Outcome<Option<HeadRef<'_>>> {
        let push = || {
            let is_linked = self.state.owns(header);
            // SAFETY: the object is linked to this state, and there is room.
            if is_linked { unsafe { self.state.push_userdata(self.l, header) } } else { None }
        };
        match push() {
            None if !header.flag.is_dead() => self.wake_all_garbage().map(|()| push()),
            found => Ok(found),
        }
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

    /// Pushes what `tolua_ubox` has under an address, and gives it if it really is the object there.
    pub(super) fn object_at(&self, class: BoundClass, address: *mut c_void) -> Option<(Instance<'_>, Slot<'_>)> {
        // SAFETY: the closure owns nothing. It is protected because `LuaJIT` may allocate for a light userdata.
        let found = unsafe {
            self.protect(0, 2, || {
                vm::push_kept(self.l, class.ubox);
                ffi::lua_rawgetp(self.l, -1, address);
            })
        };
        found.ok()?;
        let is_there =
            |instance: &Instance<'_>| instance.head.cell().is_some_and(|cell| cell.as_ptr().cast() == address);
        self.last().instance().filter(is_there).map(|instance| (instance, self.last()))
    }

    /// Makes the phantom on top an ordinary userdata.
    #[cold]
    fn reveal(&self, head: &Head, object: &AnyObj, terms: Terms) -> Outcome<()> {
        let (header, ubox) = (object.header(), self.state.installed(object.header().info)?.ubox);
        head.set(Flags::PHANTOM, false);
        header.mark(Mark::Unheld, header.info.ownership == Ownership::Counted || header.is(Mark::Condemned));
        self.set_const(head, header.info, terms.is_const())?;
        // SAFETY: the closure owns nothing, and leaves the userdata on top.
        unsafe { self.protect(1, 1, || announce(self.l, self.state, object.cell(), ubox)) }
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
        if header.link().is_some() && !self.state.owns(header) {
            return Err(belongs_elsewhere(header));
        }
        let class = self.state.installed(header.info)?;
        let (was_linked, mut overtaken) = (header.link().is_some(), false);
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
                // A finalizer may have pushed the object while the userdata was being allocated.
                overtaken = !was_linked && header.link().is_some();
                // An object whose own userdata is past saving is dead or about to be, and so stays released.
                if header.link().is_none() {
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
        // SAFETY: runs protected. The slot comes first, so that a failure never leaves a linked object unreachable.
        unsafe {
            if !matches!(terms, Terms::Given | Terms::GivenConst) || header.is_shared() {
                self.state.register(l, header);
            }
            self.tie(head, object, class);
            if terms == Terms::Phantom {
                header.mark(Mark::Unheld, true);
            } else {
                announce(l, self.state, object.cell(), class.ubox);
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
            self.state.link(object.cell(), class.traced);
            userdata::settle_in(head, Residence::Cell, object.cell().cast(), info.value_offset);
        }
        self.state.cycles.count_new(class.traced);
        self.state.unreported.set(self.state.unreported.get() + info.layout.size() + OVERHEAD);
    }
}

#[cold]
fn belongs_elsewhere(header: &Header) -> Fault {
    Fault::failed(format_args!("the '{}' already belongs to another Lua state", header.info.name))
}

/// Enters the object on top in `tolua_ubox`. Now and then it also tells the collector what objects have cost, and
/// looks for cycles among the newest.
///
/// # Safety
/// May raise, and may run finalizers. Needs room for three values.
#[inline(never)]
pub(super) unsafe fn announce(l: *mut lua_State, state: &State, cell: NonNull<Header>, ubox: Kept) {
    // SAFETY: the caller's promise. The cell is only used as a key.
    unsafe {
        let object = vm::top(l);
        vm::push_kept(l, ubox);
        ffi::lua_pushlightuserdata(l, cell.as_ptr().cast());
        vm::push_copy(l, object);
        ffi::lua_rawset(l, -3);
        vm::truncate(l, object);
        if state.unreported.get() >= REPORT_AT {
            vm::report_allocation(l, state.unreported.take());
        }
        finalizer::catch_up(l, state);
        if state.cycles.is_due() {
            Stack::new(l, state).tend_cycles();
        }
    }
}

impl Instance<'_> {
    /// Takes a handle to the object. `slot` holds its userdata, unless the object is known to have a slot.
    #[inline]
    pub(crate) fn handle(self, slot: Option<Slot<'_>>) -> Outcome<AnyObj> {
        let alive = self.head.cell().filter(|_| !self.is_released());
        // SAFETY: the userdata's link keeps the cell.
        let Some(cell) = alive.filter(|cell| !unsafe { cell.as_ref() }.is(Mark::Lent)) else {
            return Err(self.has_no_handle());
        };
        // SAFETY: as above.
        let (object, _) = unsafe { AnyObj::acquire(cell) };
        if let Some(slot) = slot.filter(|_| !object.header().is(Mark::Anchored)) {
            slot.register(object.header())?;
        }
        Ok(object)
    }

    /// The object's cell, if it is alive and on loan.
    pub(crate) fn loan(self) -> Option<AnyObj> {
        // SAFETY: the userdata's link keeps the cell.
        unsafe { self.head.cell().filter(|cell| cell.as_ref().is(Mark::Lent)).map(|cell| AnyObj::acquire(cell).0) }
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

impl State {
    /// Parts a dead object from its userdata now, for one whose finalizer will not come.
    pub(super) fn release(&self, cell: NonNull<Header>, header: &Header) {
        let mut found = false;
        self.with_userdata(header, |_, _, head| {
            head.release();
            found = true;
        });
        if found {
            // SAFETY: the caller's object is linked to this state, and its userdata no longer leads to it.
            unsafe { self.unlink(cell) };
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
            // SAFETY: an object's userdata is not a view, and the scratch thread has room.
            state.with_userdata(self.header(), |l, index, head| unsafe { peer::clear(l, state, index, &head) });
            state.release(self.cell(), self.header());
        });
        self.destroy();
    }
}

impl Slot<'_> {
    /// Makes the new value on top const, if it is our userdata.
    pub(crate) fn make_const(self) -> Outcome<()> {
        self.instance().map_or(Ok(()), |instance| self.stack.set_const(&instance.head, instance.info, true))
    }

    /// Gives a slot to the object whose userdata this is.
    #[inline(never)]
    pub(super) fn register(self, header: &Header) -> Outcome<()> {
        let is_linked = || self.instance().is_some_and(|instance| instance.head.cell().is_some());
        // SAFETY: the index is valid.
        let reuse = || unsafe { self.stack.state.reuse_slot(self.stack.l, self.index) };
        let Some(slot) = (header.slot.get() == 0 && is_linked()).then(reuse).flatten() else {
            return self.register_protected(header);
        };
        header.slot.set(slot);
        self.stack.state.update_anchor(header);
        Ok(())
    }

    #[inline(never)]
    fn register_protected(self, header: &Header) -> Outcome<()> {
        let (stack, head) = (self.stack, self.instance().map(|instance| instance.head));
        // A slot that is filled again no longer shows that the collector has cleared those of the object's edges.
        if let Some(instance) = self.instance().filter(|_| header.slot.get() != 0) {
            stack.carefully(|| stack.wake_garbage(self, instance))?;
        }
        self.push_copy();
        // SAFETY: the closure owns nothing. The call itself may run a finalizer, so the link is checked inside it.
        unsafe {
            stack.protect(1, 0, || {
                if head.is_some_and(|head| head.cell().is_some()) {
                    stack.state.register(stack.l, header);
                }
                ffi::lua_pop(stack.l, 1);
            })
        }
    }
}
