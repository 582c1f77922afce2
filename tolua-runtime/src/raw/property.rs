//! Views of computed properties, so that `node.position.x = 1` reaches the setter.
//!
//! Each access runs the getter, and a write then gives the changed value to the setter. A collection would make that
//! slow in a loop, so its view keeps the getter's result in a memo and reads from that.

use std::cell::Cell;
use std::ffi::c_int;

use mlua::ffi;

use super::access::{Duty, Guard, Temporary};
use super::call::Call;
use super::fault::{Fault, Outcome, Results};
use super::objects::Terms;
use super::slot::Slot;
use super::stack::Stack;
use super::userdata::{Flags, Instance};
use super::view::{self, Held, Name, Plan, Step};
use super::vm;
use crate::descriptor::{Element, Entry, Form, Role, Storage, Type};
use crate::object::{AnyObj, Mode, Ownership, TypeInfo};

/// The hidden class of memos: Rust values that a view needs. A property's is emptied by a write, and filled again by
/// the next read.
pub(crate) static MEMO: TypeInfo = TypeInfo::new::<Option<Temporary>>("collection", Ownership::Shared, None);

#[derive(Clone, Copy)]
pub(super) struct Property {
    getter: &'static Entry,
    setter: Option<&'static Entry>,
    /// The type of the getter's result.
    storage: &'static Storage,
    /// Where the declaring class's part of the owner lies.
    offset: usize,
    /// The index, for an indexer.
    index: Option<f64>,
    memo: Option<Held>,
}

pub(super) struct WriteBack {
    property: Property,
    owner: Option<Held>,
}

impl Stack<'_> {
    pub(super) fn push_memo(&self, value: Temporary) -> Outcome<Held> {
        // SAFETY: `MEMO` describes this type.
        self.push_object(&unsafe { AnyObj::new(Some(value), &MEMO) }, Terms::Given)?;
        self.last().instance().map(Held::new).ok_or_else(|| Fault::failed("the view is incomplete"))
    }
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
        let Some(opened) = (unsafe { Element { data: value.0.cast(), storage }.opened(Mode::Read) }) else {
            self.stack.push_nil();
            return Ok(1);
        };
        let is_collection = matches!(opened.storage.ty, Type::Sequence(_) | Type::Map(..));
        self.give_view(storage, opened.storage, is_collection.then_some(value))
    }

    /// Gives a view of this getter's result. `opened` is the type inside any `Option` or `Box`.
    #[inline]
    pub(crate) fn give_view(
        &self,
        storage: &'static Storage,
        opened: &'static Storage,
        memorized: Option<Temporary>,
    ) -> Results {
        let (receiver, setter) = (self.receiver.get(), self.entry.setter());
        let owner = receiver.map(|(this, _)| (self.this_slot(), this));
        if let Some((slot, this)) = owner.filter(|(_, this)| this.head.cell().is_some() && this.loan().is_none()) {
            // The accessors may take a handle later, when the owner's userdata is not at hand to give it a slot.
            this.handle(Some(slot))?;
        }
        let index = self.arguments().next().filter(|_| self.entry.role == Role::Slot);
        let (mut name, mut memo) = (index.map_or(Name::Member(self.entry), Name::Keeping), None);
        if let Some(value) = memorized {
            memo = Some(self.stack.push_memo(value)?);
            name = Name::Keeping(self.stack.last());
        }
        let property = Property {
            getter: self.entry,
            setter,
            storage,
            offset: receiver.map_or(0, |(_, offset)| offset),
            index: index.and_then(Slot::number),
            memo,
        };
        let plan = Plan { step: Step::Property(property), storage: opened, index_base: self.entry.index_base };
        let constant = setter.is_none() || receiver.is_some_and(|(this, _)| this.head.has(Flags::CONST));
        self.stack.push_view(owner, name, plan, constant)?;
        Ok(1)
    }
}

impl Property {
    pub(super) fn lock(
        self,
        stack: &Stack<'_>,
        owner: Option<Instance<'_>>,
        mode: Mode,
    ) -> Outcome<(Guard, Option<Element>)> {
        let guard = if let (Some(memo), Mode::Read) = (self.memo, mode) {
            // SAFETY: whoever uses the view has it on the stack. A memo's value is an `Option<Temporary>`, and is
            // reached only under a guard of the matching mode.
            unsafe {
                loop {
                    let guard = memo.get().lock(stack, 0, Mode::Read)?;
                    if let Some(value) = guard.data.cast::<Option<Temporary>>().as_ref() {
                        break Guard { data: value.0.cast(), borrow: guard.borrow };
                    }
                    drop(guard);
                    let value = self.get(stack, owner)?;
                    *memo.get().lock(stack, 0, Mode::Write)?.data.cast().as_mut() = Some(value);
                }
            }
        } else {
            self.forget(stack)?;
            let value = self.get(stack, owner)?;
            let write_back = (mode == Mode::Write).then(|| WriteBack { property: self, owner: owner.map(Held::new) });
            stack.guard_until_end(value.0.cast(), Duty::Temporary { value, write_back })
        };
        let element = Element { data: guard.data, storage: self.storage };
        Ok((guard, Some(element)))
    }

    /// Makes the next read run the getter again.
    pub(super) fn forget(self, stack: &Stack<'_>) -> Outcome<()> {
        if let Some(memo) = self.memo {
            // SAFETY: as in `lock`.
            unsafe { *memo.get().lock(stack, 0, Mode::Write)?.data.cast().as_mut() = None::<Temporary> };
        }
        Ok(())
    }

    #[inline(always)]
    fn get(self, stack: &Stack<'_>, owner: Option<Instance<'_>>) -> Outcome<Temporary> {
        let captured = Cell::new(None);
        self.run(stack, self.getter, owner, self.push_index(stack)?, Some(&captured))?;
        // SAFETY: nothing else points to the value.
        let is_same_type = |value: &Temporary| unsafe { value.0.as_ref() }.type_id() == (self.storage.id)();
        captured
            .take()
            .filter(is_same_type)
            .ok_or_else(|| Fault::failed("another overload of the indexer has taken the index"))
    }

    /// Starts an accessor's arguments, and gives the top below them.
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
        let outcome = call.stack.contain(|| (entry.body)(&call));
        stack.truncate(base);
        outcome.map(drop).map_err(Fault::indirect)
    }
}

impl WriteBack {
    pub(super) fn run(&self, stack: &Stack<'_>, value: &Temporary) -> Outcome<()> {
        let (property, base) = (self.property, self.property.push_index(stack)?);
        let setter = property.setter.expect("a property with no setter has const views");
        // SAFETY: the value is the getter's result, no longer borrowed. The view that was written to is still on
        // the stack, and keeps the owner.
        unsafe {
            match property.storage.form {
                Form::Class(info) if info.ownership == Ownership::Value && cannot_keep_argument(setter) => {
                    stack.push_carrier(setter, property.storage, info, value)?;
                }
                _ => (property.storage.copy)(value.0.cast(), stack)?,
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
        // A getter's key names its view, and a setter's is free.
        let (l, key) = (self.l, -view::entry_key(setter));
        // SAFETY: there is room, and the closure owns nothing. The carrier is written under a guard, to its own type.
        unsafe {
            vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.by_entry);
            ffi::lua_pushinteger(l, key);
            ffi::lua_rawget(l, -2);
            let carrier = self.last().instance().filter(|carrier| std::ptr::eq(carrier.info, info));
            // It is busy if the setter has caused this write.
            if let Some(Ok(guard)) = carrier.map(|carrier| carrier.lock(self, 0, Mode::Write)) {
                guard.data.copy_from_nonoverlapping(value.0.cast(), info.layout.size());
            } else {
                ffi::lua_pop(l, 1);
                (storage.copy)(value.0.cast(), self)?;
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
