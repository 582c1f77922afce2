//! Live views: userdata that stand for a place inside something else.
//!
//! A view holds no pointer to its value, only the step that leads there from its owner, and takes that step again on
//! every access. It owns nothing, since a value class's metatable has no `__gc`; its extras keep its owner alive.

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use mlua::ffi::{self, lua_State};

use super::access::{Guard, Temporary};
use super::call::Call;
use super::container::CONTAINER;
use super::fault::{Fault, Outcome, Results};
use super::message::OUT_OF_RANGE;
use super::peer::{self, extra};
use super::property::Property;
use super::reach::{self, Reach};
use super::slot::Slot;
use super::stack::Stack;
use super::userdata::{self, Flags, Head, HeadRef, Instance, Residence};
use super::vm;
use crate::descriptor::{Container, Element, Entry, Field, Form, Keyed, Role, Sequence, Storage};
use crate::object::{BorrowFlag, Mode, TypeInfo};

/// Views nest this deep, since each access recurses to the root.
const MAX_DEPTH: u8 = 100;

#[repr(C)]
pub(super) struct View {
    head: Head,
    pub(super) plan: Plan,
    /// None for a static property.
    pub(super) owner: Option<Held>,
    depth: u8,
    /// Whether a write through it runs a hook or a setter.
    pub(super) is_watched: bool,
    /// Whether each read makes a new one, so that a peer would be lost.
    pub(super) is_transient: bool,
}

/// A userdata that a view's extras keep alive.
#[derive(Clone, Copy)]
pub(super) struct Held(NonNull<Head>, &'static TypeInfo);

impl Held {
    pub(super) fn new(instance: Instance<'_>) -> Self {
        Self(instance.head.0, instance.info)
    }

    /// # Safety
    /// The view that holds it stays reachable for the lifetime.
    pub(super) unsafe fn get<'a>(self) -> Instance<'a> {
        // SAFETY: the caller's promise.
        Instance { head: unsafe { HeadRef::new(self.0) }, info: self.1 }
    }
}

/// What a view is of.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) step: Step,
    /// The type, inside any `Option` or `Box`.
    pub(super) storage: &'static Storage,
    pub(super) index_base: Option<u8>,
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// A field of the class whose part of the owner lies at `offset`.
    Field {
        offset: usize,
        field: &'static Field,
    },
    Property(Property),
    Position(usize),
    Key(Key),
}

/// A key that a view can look up again by itself.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Integer(i64),
    Boolean(bool),
    /// Points into a Lua string, which the view's extras keep.
    Text(NonNull<[u8]>),
    /// A memo with the Rust key, which the view's extras keep.
    Owned(Held),
}

impl<'a> Instance<'a> {
    #[inline]
    pub(super) fn view(self) -> Option<&'a View> {
        // SAFETY: this residence is given only to a `View`.
        (self.head.residence.get() == Residence::View).then(|| unsafe { self.head.0.cast().as_ref() })
    }
}

impl View {
    pub(super) fn container(&self) -> Option<&'static Container> {
        match self.plan.storage.form {
            Form::Container(container) => Some(container),
            _ => None,
        }
    }

    /// Whether the getter, which [has a fixed view](has_fixed_view), would give this one as it is.
    #[inline]
    pub(super) fn is_current(&self, getter: &Entry, owner: Instance<'_>) -> bool {
        let is_read_only = || getter.is_read_only() || owner.head.has(Flags::CONST);
        getter.receiver.and_then(|class| reach::part(owner, class, Mode::Read, Reach::Views)).is_some()
            && (!self.head.has(Flags::CONST) || is_read_only())
    }

    /// The index that scripts know a sequence's first element by.
    #[inline]
    pub(super) fn first_index(&self, sequence: &Sequence) -> i64 {
        self.plan.index_base.map_or(i64::from(sequence.resize.is_some()), i64::from)
    }

    /// Drops what any property on the way to it has remembered.
    pub(super) fn refresh(&self, stack: &Stack<'_>) -> Outcome<()> {
        if let Step::Property(property) = self.plan.step {
            property.forget(stack)?;
        }
        // SAFETY: whoever uses this view has it on the stack.
        self.owner.and_then(|owner| unsafe { owner.get() }.view()).map_or(Ok(()), |owner| owner.refresh(stack))
    }

    /// Borrows the root and finds the value.
    pub(super) fn lock(&self, stack: &Stack<'_>, mode: Mode) -> Outcome<Guard> {
        // SAFETY: whoever uses this view has it on the stack.
        let owner = self.owner.map(|owner| unsafe { owner.get() });
        let (guard, element) = match (self.plan.step, owner) {
            (Step::Property(property), _) => property.lock(stack, owner, mode)?,
            (Step::Field { offset, field }, Some(owner)) => {
                let hook = field.options.on_change.filter(|_| mode == Mode::Write);
                let guard = stack.narrow(owner.lock(stack, offset, mode)?, field.offset, hook);
                let element = Element { data: guard.data, storage: field.storage };
                (guard, Some(element))
            }
            (step, Some(owner)) => find_element(stack, owner, step, mode)?,
            (_, None) => unreachable!("only a property has no owner"),
        };
        // SAFETY: the guard borrows it in this mode.
        let opened = element.and_then(|element| unsafe { element.opened(mode) });
        match opened.filter(|element| element.storage.is(self.plan.storage)) {
            Some(element) => Ok(Guard { data: element.data, borrow: guard.borrow }),
            None => Err(Fault::verbatim("the value that this view looked at is gone")),
        }
    }
}

/// Borrows a container's view and finds the element that `step` leads to.
pub(super) fn find_element(
    stack: &Stack<'_>,
    owner: Instance<'_>,
    step: Step,
    mode: Mode,
) -> Outcome<(Guard, Option<Element>)> {
    let guard = owner.lock(stack, 0, mode)?;
    // SAFETY: the guard is on the container that the view's storage describes.
    let element = unsafe {
        match (owner.view().and_then(View::container), step) {
            (Some(Container::Sequence(sequence)), Step::Position(position)) => {
                let data = (sequence.at)(guard.data, position, mode).ok_or_else(|| Fault::verbatim(OUT_OF_RANGE))?;
                Some(Element { data, storage: sequence.element })
            }
            (Some(Container::Keyed(keyed)), Step::Key(key)) => key.find(stack, keyed, guard.data, mode)?,
            _ => unreachable!("an element's view is made for its owner's sort of container"),
        }
    };
    Ok((guard, element))
}

impl Key {
    /// # Safety
    /// `data` is a container that `keyed` describes, borrowed in `mode`, and the key's view is on the stack.
    unsafe fn find(self, stack: &Stack<'_>, keyed: &Keyed, data: NonNull<u8>, mode: Mode) -> Outcome<Option<Element>> {
        let top = stack.top();
        stack.reserve(0)?;
        // SAFETY: the caller's promise. The view keeps the string or the memo, whose value is guarded.
        unsafe {
            match self {
                Self::Integer(integer) => stack.push_integer(integer)?,
                Self::Boolean(boolean) => stack.push_bool(boolean),
                Self::Text(text) => stack.push_bytes(text.as_ref())?,
                Self::Owned(memo) => {
                    let memo = memo.get().lock(stack, 0, Mode::Read)?;
                    let key = memo.data.cast::<Option<Temporary>>().as_ref().as_ref().zip(keyed.owned_keys.as_ref());
                    return Ok(key.and_then(|(key, keys)| (keys.find)(data, key.0.as_ref(), mode)));
                }
            }
            let found = (keyed.find)(data, stack.last(), mode);
            stack.truncate(top);
            found
        }
    }
}

/// The getter of every field that is not simply copied.
pub(crate) fn view_field(call: &Call<'_>) -> Results {
    let ((this, offset), field) = (call.receiver(), call.entry.field.expect("this is a field's getter"));
    let guard = call.lock_field(Mode::Read)?;
    // SAFETY: the guard is on the field.
    let Some(Element { storage, .. }) =
        (unsafe { Element { data: guard.data, storage: field.storage }.opened(Mode::Read) })
    else {
        call.stack.push_nil();
        return Ok(1);
    };
    drop(guard);
    let plan = Plan { step: Step::Field { offset, field }, storage, index_base: field.options.index_base };
    let constant = field.options.read_only || this.head.has(Flags::CONST);
    call.stack.push_view(Some((call.this_slot(), this)), Name::Member(call.entry), plan, constant)?;
    Ok(1)
}

/// Whether the entry is the getter of a field or a property that always reads as the same view.
#[inline]
pub(super) fn has_fixed_view(entry: &Entry) -> bool {
    let is_fixed = match (entry.field, entry.functions().next().and_then(|getter| getter.view)) {
        (Some(field), _) => matches!(field.storage.form, Form::Class(_) | Form::Container(_)),
        (None, Some(view)) => !view.may_fail && matches!(view.storage.form, Form::Class(_)),
        (None, None) => false,
    };
    is_fixed && entry.role == Role::Get && entry.receiver.is_some()
}

/// Pushes what the getter would, if that view exists and needs no change. Otherwise it may leave two values.
///
/// # Safety
/// Index 1 holds `this`, and there is room.
#[inline]
pub(super) unsafe fn push_known_field(l: *mut lua_State, entry: &'static Entry, this: Instance<'_>) -> Option<()> {
    if !has_fixed_view(entry) || !this.head.has(Flags::EXTRAS) {
        return None;
    }
    // SAFETY: the caller's promise. The extras are out of scripts' reach, and hold only a view under this key.
    unsafe {
        vm::push_user_value(l, 1);
        vm::push_integer(l, -entry_key(entry));
        ffi::lua_rawget(l, -2);
        vm::memory(l, vm::top(l))?.cast::<View>().as_ref().is_current(entry, this).then_some(())
    }
}

/// What an owner remembers a view by, so that each read gives the same userdata.
#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    Member(&'static Entry),
    Element(Slot<'a>),
    /// It is not remembered, and keeps this userdata alive.
    Keeping(Slot<'a>),
}

/// An entry's address as a table key, since pushing a number never allocates.
pub(super) fn entry_key(entry: &Entry) -> ffi::lua_Integer {
    address_key(ptr::from_ref(entry).addr())
}

/// Positive, and exact as a float. Android's allocator has a tag in an address's top byte, with which it would round.
#[allow(clippy::cast_possible_truncation, reason = "it fits on every target")]
fn address_key(address: usize) -> ffi::lua_Integer {
    ((address as u64 & (u64::MAX >> 8)) / align_of::<Entry>() as u64).cast_signed() as ffi::lua_Integer
}

impl Stack<'_> {
    /// Pushes the view that the owner has under that name, making it if need be.
    pub(super) fn push_view(
        &self,
        owner: Option<(Slot<'_>, Instance<'_>)>,
        name: Name<'_>,
        plan: Plan,
        constant: bool,
    ) -> Outcome<()> {
        let info = match plan.storage.form {
            Form::Class(info) => info,
            _ => &CONTAINER,
        };
        // SAFETY: the tables are out of scripts' reach, and hold only views under these keys.
        let known = unsafe {
            self.push_remembered(owner, name).then(|| Some(vm::memory(self.l, self.top())?.cast::<View>().as_ref()))
        };
        match known.flatten().filter(|view| view.plan.storage.is(plan.storage)) {
            Some(view) if view.head.has(Flags::CONST) && !constant => self.set_const(&view.head, info, false),
            Some(_) => Ok(()),
            None => self.push_new_view(owner, name, plan, info, constant),
        }
    }

    /// Pushes what the owner has under that name, above some tables, or returns false.
    #[inline]
    unsafe fn push_remembered(&self, owner: Option<(Slot<'_>, Instance<'_>)>, name: Name<'_>) -> bool {
        let l = self.l;
        // SAFETY: there is room, and raw reads do not raise.
        unsafe {
            match owner {
                Some((slot, owner)) if owner.head.has(Flags::EXTRAS) => vm::push_user_value(l, slot.index),
                Some(_) => return false,
                None => vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.by_entry),
            }
            match name {
                Name::Member(entry) => ffi::lua_pushinteger(l, -entry_key(entry)),
                Name::Element(key) if ffi::lua_rawgeti(l, -1, extra::ELEMENTS.into()) == ffi::LUA_TTABLE => {
                    key.push_copy();
                }
                Name::Element(_) | Name::Keeping(_) => return false,
            }
            ffi::lua_rawget(l, -2);
        }
        true
    }

    #[inline(never)]
    fn push_new_view(
        &self,
        owner: Option<(Slot<'_>, Instance<'_>)>,
        name: Name<'_>,
        plan: Plan,
        info: &'static TypeInfo,
        constant: bool,
    ) -> Outcome<()> {
        let (l, class) = (self.l, self.state.installed(info)?);
        let outer = owner.and_then(|(_, owner)| owner.view());
        let depth = outer.map_or(1, |view| view.depth + 1);
        if depth > MAX_DEPTH {
            return Err(Fault::failed(format_args!("views nest at most {MAX_DEPTH} deep")));
        }
        let is_transient = matches!(name, Name::Keeping(_)) || outer.is_some_and(|view| view.is_transient);
        let is_watched = outer.is_some_and(|view| view.is_watched)
            || match plan.step {
                Step::Field { field, .. } => field.options.on_change.is_some(),
                Step::Property(_) => true,
                Step::Position(_) | Step::Key(_) => false,
            };
        let flags = Flags::NONE.with(Flags::CONST, constant).with(Flags::SEALED, class.sealed || is_transient);
        owner.map_or_else(|| self.push_bool(false), |(slot, _)| slot.push_copy());
        match name {
            // SAFETY: there is room.
            Name::Member(entry) => unsafe { ffi::lua_pushinteger(l, -entry_key(entry)) },
            Name::Element(slot) | Name::Keeping(slot) => slot.push_copy(),
        }
        // SAFETY: the closure owns nothing. It is never nested in another, so its arguments are at 1 and 2. The view
        // is written in full before it is marked as one, and stored only once it keeps its owner and its key.
        unsafe {
            self.protect(2, 1, || {
                let table = if constant { class.const_table } else { class.table };
                let head = userdata::push_released(l, info, table, flags, size_of::<View>());
                let view = head.cast::<View>().as_ptr();
                (&raw mut (*view).plan).write(plan);
                (&raw mut (*view).owner).write(owner.map(|(_, owner)| Held::new(owner)));
                (&raw mut (*view).depth).write(depth);
                (&raw mut (*view).is_watched).write(is_watched);
                (&raw mut (*view).is_transient).write(is_transient);
                peer::push_extras(l, 3, head.as_ref());
                for (index, place) in [(1, extra::OWNER), (2, extra::NAME)] {
                    ffi::lua_pushvalue(l, index);
                    ffi::lua_rawseti(l, -2, place.into());
                }
                userdata::settle_in(head, Residence::View, BorrowFlag::refusing(), 0);
                if !matches!(name, Name::Keeping(_)) {
                    self.push_view_table(owner.map(|(_, owner)| owner.head), matches!(name, Name::Element(_)));
                    ffi::lua_pushvalue(l, 2);
                    ffi::lua_pushvalue(l, 3);
                    ffi::lua_rawset(l, -3);
                }
                if matches!(name, Name::Member(_)) {
                    self.state.show_view(l, 1, 2, 3);
                }
                ffi::lua_settop(l, 3);
                ffi::lua_replace(l, 1);
            })
        }
    }

    /// Pushes the table in which the owner, at index 1, remembers views. May raise.
    unsafe fn push_view_table(&self, owner: Option<HeadRef<'_>>, of_elements: bool) {
        let l = self.l;
        // SAFETY: the caller runs protected, with room.
        unsafe {
            let Some(owner) = owner else { return vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.by_entry) };
            peer::push_extras(l, 1, &owner);
            if of_elements && ffi::lua_rawgeti(l, -1, extra::ELEMENTS.into()) != ffi::LUA_TTABLE {
                ffi::lua_newtable(l);
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.weak_values);
                ffi::lua_setmetatable(l, -2);
                ffi::lua_pushvalue(l, -1);
                ffi::lua_rawseti(l, -4, extra::ELEMENTS.into());
            }
        }
    }
}

/// An element's view is remembered only weakly. Once it or a view into it has a peer, its owner must keep it.
///
/// # Safety
/// May raise. `index` holds the instance. Needs room for five values.
pub(super) unsafe fn keep_for_its_peer(l: *mut lua_State, index: c_int, mut instance: Instance<'_>) {
    // SAFETY: a view's extras hold its owner, which has extras of its own.
    unsafe {
        ffi::lua_pushvalue(l, index);
        while let Some(owner) = instance.view().and_then(|view| view.owner).map(|owner| owner.get()) {
            let view = ffi::lua_gettop(l);
            vm::push_user_value(l, view);
            vm::fetch(l, -1, extra::OWNER);
            peer::push_extras(l, view + 2, &owner.head);
            ffi::lua_pushvalue(l, view);
            ffi::lua_pushboolean(l, 1);
            ffi::lua_rawset(l, -3);
            ffi::lua_settop(l, view + 2);
            ffi::lua_replace(l, view);
            ffi::lua_settop(l, view);
            instance = owner;
        }
        ffi::lua_pop(l, 1);
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    #[test]
    fn a_tagged_address_gives_a_key_that_a_float_holds() {
        let keys = [0xB400_007F_1234_5600, 0xB400_007F_1234_5680].map(super::address_key);
        assert!(0 < keys[0] && keys[0] < keys[1] && keys[1] < 1 << 53, "{keys:?}");
    }
}
