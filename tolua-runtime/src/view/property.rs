//! Views of computed properties, so that `node.position.x = 1` reaches the setter.
//!
//! Each access runs the getter, and a write then gives the changed value to the setter. A collection would make that
//! slow in a loop, so its view keeps the getter's result in a memo, and reads elements from that until the owner is
//! written to.

use std::cell::Cell;
use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::identity::Site;
use super::writes::Stamp;
use super::{Held, InUse, Step, ViewSlot, field, memo};
use crate::descriptor::{Element, Entry, Form, Role, Storage, Type};
use crate::object::{Mode, Ownership, TypeInfo};
use crate::raw::access::Duty;
use crate::raw::{Call, Fault, Flags, Guard, Instance, Outcome, Results, Slot, Stack, Temporary, body_for, vm};

#[derive(Clone, Copy)]
pub(super) struct Property {
    pub(super) getter: &'static Entry,
    setter: Option<&'static Entry>,
    /// The type of the getter's result.
    storage: &'static Storage,
    /// Where the declaring class's part of the owner lies.
    offset: usize,
    /// The index, for an indexer.
    index: Option<f64>,
    memo: Option<Held>,
}

pub(crate) struct WriteBack {
    property: Property,
    owner: Option<Held>,
    _view: InUse,
}

fn is_collection(storage: &Storage) -> bool {
    matches!(storage.innermost().ty, Type::Sequence(_) | Type::Map(..))
}

impl Call<'_> {
    /// Whether a view is running this getter, for the value itself.
    #[inline]
    pub(crate) fn is_for_view(&self) -> bool {
        self.capture.is_some()
    }

    /// Gives a getter's result, of the type that `storage` describes, as a view.
    #[inline]
    pub(crate) fn give_viewed(&self, storage: &'static Storage, value: Temporary) -> Results {
        if let Some(capture) = self.capture {
            capture.set(Some(value));
            return Ok(0);
        }
        // SAFETY: nothing else points to the value.
        let Some(opened) = (unsafe { Element { data: value.data(), storage }.opened(Mode::Read) }) else {
            self.stack.push_nil();
            return Ok(1);
        };
        self.give_view(storage, opened.storage, is_collection(storage).then_some(value))
    }

    /// Gives a view of this getter's result. `opened` is the type inside any `Option` or `Box`.
    pub(crate) fn give_view(
        &self,
        storage: &'static Storage,
        opened: &'static Storage,
        collection: Option<Temporary>,
    ) -> Results {
        let (stack, this) = (&self.stack, self.receiver.get().map(|(this, _)| this));
        if let Some(this) = this.filter(|this| this.head.cell().is_some() && this.loan().is_none()) {
            // The accessors may take a handle later, when the owner's userdata is not at hand to give it a slot.
            this.handle(Some(self.this_slot()))?;
        }
        let (mut site, mut property) = self.property_site(self.entry, storage);
        let constant = property.setter.is_none() || this.is_some_and(|this| this.head.has(Flags::CONST));
        let Some(collection) = collection else { return stack.push_view(&site, opened, constant).map(|_| 1) };
        // A memo that a weak table has given back may have been finalized.
        let known = stack.find_view(&site).and_then(ViewSlot::property).filter(Property::has_memo);
        let view = if known.is_some() {
            stack.push_view(&site, opened, constant)?
        } else {
            let memo = stack.push_memo(Some(storage))?;
            property.memo = Some(memo.held());
            (site.step, site.kept) = (Step::Property(property), Some(memo.slot));
            stack.push_new_view(&site, opened, constant)?
        };
        drop(view.property().and_then(|property| property.remember(stack, this, collection)));
        Ok(1)
    }

    /// The site of the property that this accessor is for. Pushes its name.
    fn property_site(&self, getter: &'static Entry, storage: &'static Storage) -> (Site<'_>, Property) {
        let receiver = self.receiver.get();
        let index = self.arguments().next().filter(|_| getter.role == Role::Slot).and_then(Slot::number);
        let name = index.map_or_else(
            || self.push_member_key(),
            |index| {
                self.stack.push_number(index);
                self.stack.last()
            },
        );
        let offset = receiver.map_or(0, |(_, offset)| offset);
        let property = Property { getter, setter: getter.setter(), storage, offset, index, memo: None };
        let (owner, step) = (receiver.map(|_| self.this_object()), Step::Property(property));
        (Site { owner, step, name, kept: None, index_base: getter.index_base, is_place: false }, property)
    }
}

/// Whether the setter, or `.seti`, may have a view to detach. If not, the stack is as it was.
///
/// # Safety
/// Index 1 holds `this`, and there is room.
#[inline]
pub(crate) unsafe fn may_have_view(l: *mut lua_State, setter: &Entry, this: Instance<'_>) -> bool {
    if !this.head.has(Flags::EXTRAS) {
        return false;
    }
    let is_weak = setter.role == Role::Slot || setter.viewed.is_some_and(|(_, storage)| is_collection(storage));
    // SAFETY: the caller's promise.
    is_weak
        || unsafe {
            let top = vm::top(l);
            let found = field::push_member(l, setter, this).is_some();
            vm::truncate(l, top);
            found
        }
}

/// The body of a setter whose getter gives a view. That view keeps the old value.
pub(crate) fn assign_property(call: &Call<'_>) -> Results {
    let (stack, set) = (&call.stack, body_for(&call.entry.candidates));
    let Some((getter, storage)) = call.entry.viewed_getter() else { return set(call) };
    let ((site, _), value) = (call.property_site(getter, storage), call.slot(call.last_argument));
    let is_assigned = |view: &ViewSlot<'_>| value.instance().is_some_and(|value| value.is(view.instance));
    let kept = stack.find_view(&site).filter(|view| call.last_argument >= call.first_argument && !is_assigned(view));
    let Some((view, property)) = kept.and_then(|view| Some((view, view.property()?))) else { return set(call) };
    // Where the getter fails there is no old value, which must not stop the setter.
    let old = property.get(stack, site.owner()).ok();
    let memo = view.push_memo(property.storage)?;
    let results = stack.conclude(set(call))?;
    let top = stack.top();
    stack.reserve(0)?;
    if stack.find_view(&site).is_some_and(|found| found.is(view)) {
        view.leave_extras(&site);
        view.detach(old, memo, property.storage)?;
    }
    stack.truncate(top);
    Ok(results)
}

impl ViewSlot<'_> {
    fn property(self) -> Option<Property> {
        match self.view.step.get() {
            Step::Property(property) => Some(property),
            _ => None,
        }
    }
}

impl Property {
    /// An indexer has any number of views, and a collection's holds a copy of it.
    pub(super) fn is_weak(self) -> bool {
        self.index.is_some() || is_collection(self.storage)
    }

    /// It lasts until a script runs, or while the view is in use.
    fn memo(&self) -> Option<Instance<'_>> {
        // SAFETY: the view's extras keep its memo.
        self.memo.map(|memo| unsafe { memo.get() })
    }

    fn has_memo(&self) -> bool {
        self.memo().is_some_and(|memo| !memo.is_released())
    }

    pub(super) fn lock(
        self,
        stack: &Stack<'_>,
        owner: Option<Instance<'_>>,
        mode: Mode,
        view: InUse,
    ) -> Outcome<(Guard, Option<Element>)> {
        let memo = self.memo().filter(|_| mode == Mode::Read);
        if let Some(memo) = memo
            && let Some(Some(stamp)) = memo::with_stamp(memo, Cell::get)
            && owner.is_none_or(|owner| stack.state.writes.current(owner).is_some_and(|now| now.unchanged == stamp))
        {
            return memo::lock_value(stack, memo, mode);
        }
        self.expire();
        let mut value = self.get(stack, owner)?;
        if let Some(memo) = memo {
            let Some(refused) = self.remember(stack, owner, value) else { return memo::lock_value(stack, memo, mode) };
            value = refused;
        }
        let write_back =
            (mode == Mode::Write).then(|| WriteBack { property: self, owner: owner.map(Held::new), _view: view });
        let guard = stack.guard_until_end(value.data(), Duty::Temporary { value, write_back });
        let element = Element { data: guard.data, storage: self.storage };
        Ok((guard, Some(element)))
    }

    /// Keeps the getter's result, or gives it back if the last one is still borrowed.
    fn remember(self, stack: &Stack<'_>, owner: Option<Instance<'_>>, value: Temporary) -> Option<Temporary> {
        let (Some(memo), mut value) = (self.memo(), Some(value)) else { unreachable!("a collection has a memo") };
        self.expire();
        if memo::change(stack, memo, |kept, _| std::mem::swap(kept, &mut value)).is_err() {
            return value;
        }
        let stamp = match owner {
            Some(owner) => stack.state.writes.observe(owner).map(|period| period.unchanged),
            // Nothing tells of a change to a static property. A stale copy does harm only if it is written back.
            None => self.setter.is_none().then_some(Stamp::ANY),
        };
        memo::with_stamp(memo, |kept| kept.set(stamp));
        None
    }

    /// Makes the next read run the getter again.
    pub(super) fn expire(self) {
        self.memo().map(|memo| memo::with_stamp(memo, Cell::take));
    }

    #[inline(always)]
    fn get(self, stack: &Stack<'_>, owner: Option<Instance<'_>>) -> Outcome<Temporary> {
        let captured = Cell::new(None);
        self.run(stack, self.getter, owner, self.push_index(stack)?, Some(&captured))?;
        captured
            .take()
            .filter(|value| value.is_of(self.storage))
            .ok_or_else(|| Fault::failed("another overload of the indexer has taken the index"))
    }

    /// Starts an accessor's arguments, and gives the top below them.
    #[inline(always)]
    fn push_index(self, stack: &Stack<'_>) -> Outcome<c_int> {
        let base = stack.top();
        stack.reserve(2)?;
        self.index.into_iter().for_each(|index| stack.push_number(index));
        Ok(base)
    }

    /// Runs an accessor on the values above `base`, and drops them.
    #[inline(always)]
    fn run(
        self,
        stack: &Stack<'_>,
        entry: &'static Entry,
        owner: Option<Instance<'_>>,
        base: c_int,
        capture: Option<&Cell<Option<Temporary>>>,
    ) -> Outcome<()> {
        let call = Call {
            // SAFETY: the thread is the running one, and `push_index` has made room.
            stack: unsafe { Stack::new(stack.l, stack.state) },
            entry,
            receiver: Cell::new(owner.map(|owner| (owner, self.offset))),
            receiver_index: 0,
            object_index: Cell::new(0),
            first_argument: base + 1,
            last_argument: stack.top(),
            capture,
        };
        // The entry's own body would detach the view that is writing back.
        let body = if capture.is_some() { entry.body } else { body_for(&entry.candidates) };
        let outcome = call.stack.contain(|| body(&call));
        stack.truncate(base);
        outcome.map(drop).map_err(Fault::indirect)
    }
}

impl WriteBack {
    pub(crate) fn run(&self, stack: &Stack<'_>, value: &Temporary) -> Outcome<()> {
        let (property, base) = (self.property, self.property.push_index(stack)?);
        let setter = property.setter.expect("a property with no setter has const views");
        // SAFETY: the value is the getter's result, no longer borrowed. The view that was written to is still on
        // the stack, and keeps the owner.
        unsafe {
            match property.storage.form {
                Form::Class(info) if info.ownership == Ownership::Value && cannot_keep_argument(setter) => {
                    stack.push_carrier(setter, property.storage, info, value)?;
                }
                _ => (property.storage.copy)(value.data(), stack)?,
            }
            property.run(stack, setter, self.owner.map(|owner| owner.get()), base, None)
        }
    }
}

/// A parameter that is a value class copies or borrows its userdata; one of mlua's types could store it.
fn cannot_keep_argument(setter: &Entry) -> bool {
    setter.functions().all(|function| function.parameters.last().is_some_and(|it| matches!(it.ty, Type::Class { .. })))
}

impl Stack<'_> {
    /// Pushes a copy of a value for a setter. One userdata carries them all, which spares each write an allocation.
    ///
    /// # Safety
    /// `value` is of the value class that `storage` and `info` describe.
    #[inline]
    unsafe fn push_carrier(
        &self,
        setter: &Entry,
        storage: &Storage,
        info: &TypeInfo,
        value: &Temporary,
    ) -> Outcome<()> {
        // The setter's own key names a static property's view. The next one is free, since it lies in the same descriptor.
        let (l, key) = (self.l, field::member_key(setter) - 1);
        // SAFETY: there is room, and the closure owns nothing. The carrier is written under a guard, to its own type.
        unsafe {
            vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.by_entry);
            ffi::lua_pushinteger(l, key);
            ffi::lua_rawget(l, -2);
            let carrier = self.last().instance().filter(|carrier| std::ptr::eq(carrier.info, info));
            // It is busy if the setter has caused this write.
            if let Some(Ok(guard)) = carrier.map(|carrier| carrier.lock(self, 0, Mode::Write)) {
                guard.data.copy_from_nonoverlapping(value.data(), info.layout.size());
            } else {
                ffi::lua_pop(l, 1);
                (storage.copy)(value.data(), self)?;
                self.protect(2, 2, || {
                    ffi::lua_pushinteger(l, key);
                    ffi::lua_pushvalue(l, -2);
                    ffi::lua_rawset(l, -4);
                })?;
            }
            ffi::lua_replace(l, -2);
        }
        Ok(())
    }
}
