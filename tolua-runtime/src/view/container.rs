//! The metamethods of a view of an array, a collection or a table struct.

use std::borrow::Borrow;
use std::ffi::c_int;
use std::ptr;

use mlua::ffi::lua_State;

use super::assign::{Assignment, Exchange};
use super::identity::Site;
use super::{Step, ViewSlot, list, path};
use crate::descriptor::{Container, Element, Entry, Form, Keyed, Role, Sequence, Storage, Type};
use crate::object::{Mode, Ownership, TypeInfo};
use crate::raw::message::{self, CONST_ARRAY, NO_OBJECT, OUT_OF_RANGE};
use crate::raw::scalar::{self, Place};
use crate::raw::{Call, Fault, Flags, Guard, Instance, Outcome, Results, Slot, Temporary, call, userdata, vm};

/// The hidden class of these views. In tolua++ an array field reads as a table, and `tolua.type` still says so.
pub(crate) static CONTAINER: TypeInfo = TypeInfo::new::<()>("table", Ownership::Value, None);

pub(crate) static CONTAINER_EVENTS: [Entry; 3] = [
    Entry::builtin("__index", Role::Get, Some(&CONTAINER), index).with_c_function(index_scalar),
    Entry::builtin("__newindex", Role::Set, Some(&CONTAINER), assign).with_c_function(assign_scalar),
    Entry::builtin("__len", Role::Call, Some(&CONTAINER), length),
];

/// Gives a sequence's first index, or nil and a list of any other container's keys.
pub(crate) static CONTAINER_KEYS: Entry = Entry::builtin("__pairs", Role::Call, Some(&CONTAINER), keys);

impl Instance<'_> {
    pub(crate) fn is_container(self) -> bool {
        ptr::eq(self.info, &raw const CONTAINER)
    }
}

/// `self`, in a call of a container's metamethod or method.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a, 'c> {
    pub(super) call: &'a Call<'c>,
    pub(super) this: ViewSlot<'a>,
    pub(super) container: &'static Container,
}

impl<'a, 'c> Subject<'a, 'c> {
    #[inline]
    pub(super) fn of(call: &'a Call<'c>) -> Outcome<Self> {
        let instance = call.this();
        let found = instance.view().and_then(|view| Some((view, view.container()?)));
        let (view, container) = found.ok_or_else(|| Fault::failed("the view is incomplete"))?;
        Ok(Self { call, this: ViewSlot { slot: call.this_slot(), instance, view }, container })
    }

    fn operand(self, place: usize) -> Outcome<Slot<'a>> {
        self.call.arguments().nth(place).ok_or_else(|| Fault::verbatim(message::bad_index(NO_OBJECT)))
    }

    fn is_const(self) -> bool {
        self.this.instance.head.has(Flags::CONST)
    }

    /// Comes before a write, which must not be based on what a getter gave earlier.
    pub(super) fn prepare_write(self) -> Outcome<()> {
        self.this.instance.refresh();
        if self.is_const() { Err(Fault::verbatim(CONST_ARRAY)) } else { Ok(()) }
    }

    pub(super) fn len(self) -> Outcome<usize> {
        let (Container::Sequence(Sequence { len, .. }) | Container::Keyed(Keyed { len, .. })) = self.container;
        // SAFETY: the guard is on the container until the end of the statement.
        Ok(unsafe { len(self.call.lock_this(Mode::Read)?.data) })
    }

    /// The position that a key names; one that is out of every range if it is below the first.
    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "the cast saturates, and truncates as the contract says")]
    fn position(self, sequence: &Sequence, key: Slot<'_>) -> Option<usize> {
        let truncated = || key.number().map(|number| if number.is_nan() { i64::MIN } else { number as i64 });
        Some(self.position_of(sequence, key.quick_integer().or_else(truncated)?))
    }

    #[inline]
    pub(super) fn position_of(self, sequence: &Sequence, index: i64) -> usize {
        usize::try_from(index.saturating_sub(self.this.view.first_index(sequence))).unwrap_or(usize::MAX)
    }

    /// Pushes the name, which counts from 1 to fill a table's array part.
    #[inline]
    pub(super) fn position_site(self, sequence: &Sequence, position: usize) -> Outcome<Site<'a>> {
        let stack = &self.call.stack;
        stack.push_integer(i64::try_from(position).map_or(i64::MAX, |position| position + 1))?;
        Ok(Site {
            owner: Some(self.this.object()),
            step: Step::Position(position),
            name: stack.last(),
            kept: None,
            index_base: self.this.view.index_base,
            is_place: sequence.is_array && sequence.element.is_place(),
        })
    }

    /// Pushes what a script reads at that position. It may leave values below.
    ///
    /// # Safety
    /// The guard is on the sequence.
    #[inline]
    pub(super) unsafe fn push_position(
        self,
        guard: impl Borrow<Guard>,
        sequence: &Sequence,
        position: usize,
        is_result: bool,
    ) -> Outcome<()> {
        // SAFETY: the caller's promise.
        let data = unsafe { (sequence.at)(guard.borrow().data, position, Mode::Read) };
        // A growing sequence ends in nil, as a Lua list does.
        if data.is_none() && sequence.growth.is_none() {
            return Err(Fault::verbatim(OUT_OF_RANGE));
        }
        let element = data.map(|data| Element { data, storage: sequence.element });
        // SAFETY: the guard borrows the element.
        unsafe { self.push_element(guard, element, is_result, || self.position_site(sequence, position)) }
    }

    /// # Safety
    /// The guard borrows the element.
    #[inline]
    unsafe fn push_element(
        self,
        guard: impl Borrow<Guard>,
        element: Option<Element>,
        is_result: bool,
        site: impl FnOnce() -> Outcome<Site<'a>>,
    ) -> Outcome<()> {
        let stack = &self.call.stack;
        // SAFETY: the caller's promise.
        let Some(Element { data, storage }) = element.and_then(|element| unsafe { element.opened(Mode::Read) }) else {
            stack.push_nil();
            return Ok(());
        };
        if matches!(storage.form, Form::Copied) {
            // SAFETY: as above.
            let copy = || unsafe { storage.show(data, stack) };
            return if is_result { stack.as_last_result(copy) } else { copy() };
        }
        drop(guard);
        stack.push_view(&site()?, storage, self.is_const()).map(drop)
    }

    /// Stores the value, or with none removes the element, and then runs `then`.
    pub(super) fn store(
        self,
        storage: &'static Storage,
        value: Option<Slot<'a>>,
        site: impl FnOnce() -> Outcome<Site<'a>>,
        exchange: Exchange<'_>,
        then: &dyn Fn() -> Outcome<()>,
    ) -> Outcome<()> {
        let stack = &self.call.stack;
        if !matches!(storage.form, Form::Copied) {
            return Assignment { site: site()?, storage, value, exchange }.run_then(stack, then);
        }
        let mut value = value.map(storage.read).transpose()?;
        stack.before_plain_assignment(self.this.instance);
        exchange(&mut value)
    }

    /// The same for an element that is there, which `find` borrows.
    fn replace(
        self,
        storage: &'static Storage,
        value: Slot<'a>,
        site: impl FnOnce() -> Outcome<Site<'a>>,
        find: &dyn Fn() -> Outcome<Guard>,
    ) -> Outcome<()> {
        let exchange = |value: &mut Option<Temporary>| {
            let guard = find()?;
            // SAFETY: the guard is on an element of the type that the value was made for.
            value.iter_mut().for_each(|value| unsafe { value.swap(guard.data) });
            Ok(())
        };
        self.store(storage, Some(value), site, &exchange, &|| Ok(()))
    }

    fn assign_position(self, sequence: &'static Sequence, position: usize, value: Slot<'a>) -> Outcome<()> {
        // Borrowing for a write commits to running any hook or setter, so a bad index is refused before that.
        let length = self.len()?;
        let (stack, list) = (&self.call.stack, list::List { subject: self, sequence });
        let is_last = position.checked_add(1) == Some(length);
        let takes_nil = matches!(sequence.element.ty, Type::Optional(_));
        let removes = value.is_nil() && (!takes_nil || (is_last && stack.is_called_by_table(c"remove")?));
        match sequence.growth {
            Some(_) if removes && is_last => return list.remove(position, length),
            Some(_) if !removes && position == length => {
                // `table.insert` shifts the others first, which would leave one of them twice if its value is refused.
                stack.value_for_table_insert()?.map(sequence.element.read).transpose()?;
                return list.insert(position, length, value);
            }
            Some(_) if value.is_nil() && position >= length => return Ok(()),
            _ if position >= length => return Err(Fault::verbatim(OUT_OF_RANGE)),
            _ => {}
        }
        self.replace(sequence.element, value, || self.position_site(sequence, position), &|| {
            let step = Step::Position(position);
            let (guard, element) = path::find_element(&self.call.stack, self.this.instance, step, Mode::Write)?;
            Ok(Guard { data: element.ok_or_else(path::gone)?.data, borrow: guard.borrow })
        })
    }

    fn assign_key(self, keyed: &Keyed, key: Slot<'a>, value: Slot<'a>) -> Outcome<()> {
        let (call, stack) = (self.call, &self.call.stack);
        if let Some(entries) = &keyed.entries {
            let site = || {
                entries.keys.iter().try_for_each(|keys| (keys.check)(key))?;
                stack.key_site(self.this, keyed, key, entries.value)
            };
            // SAFETY: the destination is the container, and the value was made for its entries.
            let exchange = |value: &mut _| unsafe { (entries.exchange)(key, value, &|| call.lock_this(Mode::Write)) };
            return self.store(entries.value, Some(value).filter(|it| !it.is_nil()), site, &exchange, &|| Ok(()));
        }
        let no_such_key = || Fault::failed(format_args!("there is no writable key {}", key.describe_key()));
        let find = |mode| {
            let guard = call.lock_this(mode)?;
            // SAFETY: the guard is on the container.
            let element = unsafe { (keyed.find)(guard.data, key, mode) }?.ok_or_else(no_such_key)?;
            Ok::<_, Fault>((Guard { data: element.data, borrow: guard.borrow }, element.storage))
        };
        let storage = find(Mode::Read)?.1;
        self.replace(storage, value, || stack.key_site(self.this, keyed, key, storage), &|| {
            find(Mode::Write).and_then(|(guard, found)| found.is(storage).then_some(guard).ok_or_else(no_such_key))
        })
    }
}

/// Reads a number or a boolean in a sequence, or leaves it to [`index`].
unsafe extern "C-unwind" fn index_scalar(l: *mut lua_State) -> c_int {
    // SAFETY: nothing can run between finding the place and reading it.
    unsafe {
        vm::prevent_constant_folding(l);
        let Some((scalar, data)) = scalar_at(l, 2, Mode::Read) else { return call::trampoline(l) };
        scalar.push(l, data);
    }
    1
}

/// The same for [`assign`].
unsafe extern "C-unwind" fn assign_scalar(l: *mut lua_State) -> c_int {
    // SAFETY: nothing can run between finding the place and writing it.
    unsafe {
        match scalar_at(l, 3, Mode::Write) {
            Some((scalar, data)) if scalar.assign(l, 3, data).is_some() => 0,
            _ => call::trampoline(l),
        }
    }
}

/// The element that the first two of the frame's `count` values name.
#[inline(always)]
unsafe fn scalar_at(l: *mut lua_State, count: c_int, mode: Mode) -> Option<Place> {
    // SAFETY: the running closure is a native one, and the values are read only if they are there.
    unsafe {
        let (state, _) = vm::holds(l, count).then(|| call::of_closure(l))?;
        scalar::element(userdata::recognise(l, state, 1)?, vm::plain_integer(l, 2)?, mode)
    }
}

fn bad_index(key: Slot<'_>) -> Fault {
    Fault::verbatim(message::bad_index(&key.type_name()))
}

/// Says which value a fault in an assignment is about, unless it is about `self`.
pub(super) fn blame(fault: Fault, value: Slot<'_>) -> Fault {
    if fault.details().position.is_none() { fault.at(value.index) } else { fault }
}

fn index(call: &Call<'_>) -> Results {
    let subject = Subject::of(call)?;
    let (stack, key) = (&call.stack, subject.operand(0)?);
    match subject.container {
        Container::Sequence(sequence) => match subject.position(sequence, key) {
            // SAFETY: the guard is on the sequence.
            Some(position) => unsafe { subject.push_position(call.lock_this(Mode::Read)?, sequence, position, true) }?,
            None => list::push_method(subject.this, key).ok_or_else(|| list::no_such_method(key))?,
        },
        Container::Keyed(keyed) => {
            stack.sweep_pins(subject.this)?;
            let guard = call.lock_this(Mode::Read)?;
            // SAFETY: the guard is on the container, and so on the element.
            unsafe {
                let element = (keyed.find)(guard.data, key, Mode::Read)?;
                let site = || stack.key_site(subject.this, keyed, key, element.ok_or_else(path::gone)?.storage);
                subject.push_element(guard, element, true, site)?;
            }
        }
    }
    Ok(1)
}

fn assign(call: &Call<'_>) -> Results {
    let subject = Subject::of(call)?;
    let (key, value) = (subject.operand(0)?, subject.operand(1)?);
    subject.prepare_write()?;
    let assigned = match subject.container {
        Container::Sequence(sequence) => {
            subject.assign_position(sequence, subject.position(sequence, key).ok_or_else(|| bad_index(key))?, value)
        }
        Container::Keyed(keyed) => {
            call.stack.sweep_pins(subject.this).and_then(|()| subject.assign_key(keyed, key, value))
        }
    };
    assigned.map(|()| 0).map_err(|fault| match fault.details().position {
        None => fault.within(format_args!("[{}]", key.describe_key())).at(value.index),
        Some(_) => fault,
    })
}

fn length(call: &Call<'_>) -> Results {
    let subject = Subject::of(call)?;
    // `list[#list + 1] = value` must not overwrite what the engine has added.
    subject.this.instance.refresh();
    call.stack.push_integer(i64::try_from(subject.len()?).unwrap_or(i64::MAX)).map(|()| 1)
}

fn keys(call: &Call<'_>) -> Results {
    let Subject { this, container, .. } = Subject::of(call)?;
    match container {
        Container::Sequence(sequence) => call.stack.push_integer(this.view.first_index(sequence)).map(|()| 1),
        Container::Keyed(keyed) => {
            this.instance.refresh();
            let guard = call.lock_this(Mode::Read)?;
            call.stack.push_nil();
            // SAFETY: the guard is on the container.
            unsafe { (keyed.keys)(guard.data, &call.stack) }.map(|()| 2)
        }
    }
}
