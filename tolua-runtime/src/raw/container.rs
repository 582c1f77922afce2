//! The metamethods of a view of an array, a collection or a table struct.

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use mlua::ffi::lua_State;

use super::access::Guard;
use super::call::{self, Call};
use super::fault::{Fault, Outcome, Results};
use super::message::{self, CONST_ARRAY, NO_OBJECT, OUT_OF_RANGE};
use super::scalar::{self, Place};
use super::slot::{Slot, kinds};
use super::userdata::{self, Flags, Instance};
use super::view::{self, Key, Name, Plan, Step, View};
use super::vm;
use crate::descriptor::{Container, Element, Entry, Form, Keyed, Role, Sequence, Type};
use crate::object::{Mode, Ownership, TypeInfo};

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

fn subject<'a>(call: &'a Call<'_>) -> Outcome<(&'a View, &'static Container)> {
    let view = call.this().view().and_then(|view| Some((view, view.container()?)));
    view.ok_or_else(|| Fault::failed("the view is incomplete"))
}

fn operand<'a>(call: &'a Call<'_>, place: usize) -> Outcome<Slot<'a>> {
    call.arguments().nth(place).ok_or_else(|| Fault::verbatim(message::bad_index(NO_OBJECT)))
}

/// The position that a key names; one that is out of every range if it is below the first.
#[inline]
#[expect(clippy::cast_possible_truncation, reason = "the cast saturates, and truncates as the contract says")]
fn position(view: &View, sequence: &Sequence, key: Slot<'_>) -> Outcome<usize> {
    let index = key.quick_integer().or_else(|| key.number().map(|n| if n.is_nan() { i64::MIN } else { n as i64 }));
    let index = index.ok_or_else(|| Fault::verbatim(message::bad_index(&key.type_name())))?;
    Ok(usize::try_from(index.saturating_sub(view.first_index(sequence))).unwrap_or(usize::MAX))
}

/// Reads a number or a boolean in a sequence, or leaves it to [`index`].
unsafe extern "C-unwind" fn index_scalar(l: *mut lua_State) -> c_int {
    // SAFETY: nothing can run between finding the place and reading it.
    unsafe {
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

fn index(call: &Call<'_>) -> Results {
    let ((view, container), stack, key) = (subject(call)?, &call.stack, operand(call, 0)?);
    let guard = call.lock_this(Mode::Read)?;
    // SAFETY: the guard is on the container.
    let (element, position) = unsafe {
        match container {
            Container::Sequence(sequence) => {
                let position = position(view, sequence, key)?;
                let data = (sequence.at)(guard.data, position, Mode::Read);
                // A growing sequence ends in nil, as a Lua list does.
                if data.is_none() && sequence.resize.is_none() {
                    return Err(Fault::verbatim(OUT_OF_RANGE));
                }
                (data.map(|data| Element { data, storage: sequence.element }), Some(position))
            }
            Container::Keyed(keyed) => ((keyed.find)(guard.data, key, Mode::Read)?, None),
        }
    };
    // SAFETY: the guard still borrows it.
    let Some(Element { data, storage }) = element.and_then(|element| unsafe { element.opened(Mode::Read) }) else {
        stack.push_nil();
        return Ok(1);
    };
    if matches!(storage.form, Form::Copied) {
        // SAFETY: as above.
        stack.as_last_result(|| unsafe { (storage.copy)(data, stack) })?;
        return Ok(1);
    }
    drop(guard);
    let (step, name) = match position {
        Some(position) => {
            stack.push_integer(i64::try_from(position).unwrap_or(i64::MAX))?;
            (Step::Position(position), Name::Element(stack.last()))
        }
        None => lasting_key(view, container, key).map(|(key, name)| (Step::Key(key), name))?,
    };
    let (this, plan) = (call.this(), Plan { step, storage, index_base: view.plan.index_base });
    stack.push_view(Some((call.this_slot(), this)), name, plan, this.head.has(Flags::CONST))?;
    Ok(1)
}

/// The key of an element that has been found, in a form that outlasts the call.
fn lasting_key<'a>(view: &View, container: &Container, key: Slot<'a>) -> Outcome<(Key, Name<'a>)> {
    let has_text_keys = matches!(view.plan.storage.ty, Type::Map(Type::String, _));
    let text = key.string().map(|text| Key::Text(NonNull::from(text)));
    let integer = || key.quick_integer().filter(|_| !has_text_keys).map(Key::Integer);
    let boolean = || key.boolean().filter(|_| key.is(kinds::BOOLEAN)).map(Key::Boolean);
    match (text.or_else(integer).or_else(boolean), container) {
        (Some(plain), _) => Ok((plain, Name::Element(key))),
        (None, Container::Keyed(Keyed { owned_keys: Some(keys), .. })) => {
            let memo = key.stack.push_memo((keys.read)(key)?)?;
            Ok((Key::Owned(memo), Name::Keeping(key.stack.last())))
        }
        (None, _) => unreachable!("only a map finds an element by any other key"),
    }
}

fn assign(call: &Call<'_>) -> Results {
    let ((view, container), key, value) = (subject(call)?, operand(call, 0)?, operand(call, 1)?);
    if call.this().head.has(Flags::CONST) {
        return Err(Fault::verbatim(CONST_ARRAY));
    }
    if view.is_watched {
        view.refresh(&call.stack)?;
    }
    let assigned = match container {
        Container::Sequence(sequence) => assign_position(call, view, sequence, position(view, sequence, key)?, value),
        Container::Keyed(keyed) => assign_key(call, keyed, key, value),
    };
    assigned.map(|()| 0).map_err(|fault| match fault.details().position {
        None => fault.within(format_args!("[{}]", key.describe_key())).at(value.index),
        Some(_) => fault,
    })
}

fn assign_position(call: &Call<'_>, view: &View, sequence: &Sequence, position: usize, value: Slot<'_>) -> Outcome<()> {
    // SAFETY: each function is given a guard on the container, or on its element.
    unsafe {
        // Borrowing for a write commits to running any hook or setter, so a bad index is refused before that.
        if sequence.resize.is_some() || view.is_watched {
            let length = (sequence.len)(call.lock_this(Mode::Read)?.data);
            let whole = || call.lock_this(Mode::Write);
            let removes = value.is_nil() && !matches!(sequence.element.ty, Type::Optional(_));
            match sequence.resize {
                Some(resize) if removes && position.checked_add(1) == Some(length) => return resize(None, &whole),
                Some(resize) if !removes && position == length => return resize(Some(value), &whole),
                Some(_) if value.is_nil() && position >= length => return Ok(()),
                _ if position >= length => return Err(Fault::verbatim(OUT_OF_RANGE)),
                _ => {}
            }
        }
        (sequence.element.assign)(value, &|| {
            let (guard, element) = view::find_element(&call.stack, call.this(), Step::Position(position), Mode::Write)?;
            element
                .map(|element| Guard { data: element.data, borrow: guard.borrow })
                .ok_or_else(|| Fault::verbatim(OUT_OF_RANGE))
        })
    }
}

fn assign_key(call: &Call<'_>, keyed: &Keyed, key: Slot<'_>, value: Slot<'_>) -> Outcome<()> {
    let no_such_key = || Fault::failed(format_args!("there is no writable key {}", key.describe_key()));
    // SAFETY: each function is given a guard on the container, or on an element of the type that it is for.
    unsafe {
        if let Some(put) = keyed.put {
            return put(key, value, &|| call.lock_this(Mode::Write));
        }
        let storage = (keyed.find)(call.lock_this(Mode::Read)?.data, key, Mode::Read)?.ok_or_else(no_such_key)?.storage;
        (storage.assign)(value, &|| {
            let guard = call.lock_this(Mode::Write)?;
            let element = (keyed.find)(guard.data, key, Mode::Write)?.filter(|element| element.storage.is(storage));
            Ok(Guard { data: element.ok_or_else(no_such_key)?.data, borrow: guard.borrow })
        })
    }
}

fn length(call: &Call<'_>) -> Results {
    let (Container::Sequence(Sequence { len, .. }) | Container::Keyed(Keyed { len, .. })) = subject(call)?.1;
    // SAFETY: the guard is on the container until the end of the statement.
    let length = unsafe { len(call.lock_this(Mode::Read)?.data) };
    call.stack.push_integer(i64::try_from(length).unwrap_or(i64::MAX)).map(|()| 1)
}

fn keys(call: &Call<'_>) -> Results {
    match subject(call)? {
        (view, Container::Sequence(sequence)) => call.stack.push_integer(view.first_index(sequence)).map(|()| 1),
        (_, Container::Keyed(keyed)) => {
            let guard = call.lock_this(Mode::Read)?;
            call.stack.push_nil();
            // SAFETY: the guard is on the container.
            unsafe { (keyed.keys)(guard.data, &call.stack) }.map(|()| 2)
        }
    }
}
