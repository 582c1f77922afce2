//! Reading and assigning the fields that have views.

use std::ptr;

use mlua::ffi::{self, lua_State};

use super::assign::Assignment;
use super::identity::Site;
use super::{Object, Pending, Step, View};
use crate::descriptor::{Element, Entry, Form, Role};
use crate::object::Mode;
use crate::raw::reach::{self, Reach};
use crate::raw::{Call, Flags, Instance, Results, Temporary, kinds, vm};

/// What an owner remembers a member's view by. The getter and the setter give the same number, which is negative.
#[inline]
pub(crate) fn member_key(accessor: &Entry) -> ffi::lua_Integer {
    -address_key(accessor.member_address)
}

/// What the closures of a list of entries are kept under.
pub(crate) fn entry_key(first: &Entry) -> ffi::lua_Integer {
    address_key(ptr::from_ref(first).addr())
}

/// Positive, and exact as a float. Android's allocator has a tag in an address's top byte, with which it would round.
#[allow(clippy::cast_possible_truncation, reason = "it fits on every target")]
fn address_key(address: usize) -> ffi::lua_Integer {
    ((address as u64 & (u64::MAX >> 8)) / align_of::<usize>() as u64).cast_signed() as ffi::lua_Integer
}

impl Call<'_> {
    pub(super) fn this_object(&self) -> Object<'_> {
        Object { slot: self.this_slot(), instance: self.this() }
    }

    /// Pushes the name that the view of this accessor's member has.
    pub(super) fn push_member_key(&self) -> crate::raw::Slot<'_> {
        // SAFETY: there is room.
        unsafe { ffi::lua_pushinteger(self.stack.l, member_key(self.entry)) };
        self.stack.last()
    }

    fn field_site(&self) -> Site<'_> {
        let field = self.entry.field.expect("only a field's accessor asks for it");
        Site {
            owner: Some(self.this_object()),
            step: Step::Field { offset: self.receiver().1, field },
            name: self.push_member_key(),
            kept: None,
            index_base: field.options.index_base,
            is_place: field.storage.is_place(),
        }
    }
}

/// The getter of every field that is not simply copied.
pub(crate) fn view_field(call: &Call<'_>) -> Results {
    let (field, guard) = (call.entry.field.expect("this is a field's getter"), call.lock_field(Mode::Read)?);
    // SAFETY: the guard is on the field.
    let opened = unsafe { Element { data: guard.data, storage: field.storage }.opened(Mode::Read) };
    drop(guard);
    let constant = field.options.read_only || call.this().head.has(Flags::CONST);
    match opened {
        Some(Element { storage, .. }) => _ = call.stack.push_view(&call.field_site(), storage, constant)?,
        None => call.stack.push_nil(),
    }
    Ok(1)
}

/// Their setter.
pub(crate) fn assign_field(call: &Call<'_>) -> Results {
    let storage = call.entry.field.expect("this is a field's setter").storage;
    let value = call.arguments().required(&storage.ty, Ok)?;
    let site = call.field_site();
    // Converting a table may run a script that reads the field.
    let is_plain = !value.is(kinds::TABLE) && value.instance().and_then(Instance::view).is_none();
    if is_plain {
        match (call.stack.find_view(&site), value.instance()) {
            (None, _) => return (storage.set_field)(call),
            (Some(view), Some(value)) if view.overwrite_inline(&site, value).is_some() => return Ok(0),
            _ => {}
        }
    }
    let exchange = |value: &mut Option<Temporary>| {
        let guard = call.lock_field(Mode::Write)?;
        // SAFETY: the guard is on the field, and the value was made for its type.
        value.iter_mut().for_each(|value| unsafe { value.swap(guard.data) });
        Ok(())
    };
    let assigned = Assignment { site, storage, value: Some(value), exchange: &exchange }.run(&call.stack);
    assigned.map(|()| 0).map_err(|fault| super::container::blame(fault, value))
}

/// Whether the entry is the getter of a field or a property that always reads as a view of the same type.
#[inline]
pub(crate) fn has_fixed_view(entry: &Entry) -> bool {
    let is_fixed = match (entry.field, entry.functions().next().and_then(|getter| getter.view)) {
        (Some(field), _) => matches!(field.storage.form, Form::Class(_) | Form::Container(_)),
        (None, Some(view)) => !view.may_fail && matches!(view.storage.form, Form::Class(_)),
        (None, None) => false,
    };
    is_fixed && entry.role == Role::Get && entry.receiver.is_some()
}

/// Pushes what the owner remembers for this accessor's member, above its extras.
///
/// # Safety
/// Index 1 holds `this`, and there is room.
#[inline]
pub(super) unsafe fn push_member<'a>(l: *mut lua_State, accessor: &Entry, this: Instance<'a>) -> Option<&'a View> {
    if !this.head.has(Flags::EXTRAS) {
        return None;
    }
    // SAFETY: the caller's promise. The extras are out of scripts' reach, and hold only a view under this key.
    unsafe {
        vm::push_user_value(l, 1);
        vm::push_integer(l, member_key(accessor));
        ffi::lua_rawget(l, -2);
        Some(vm::memory(l, vm::top(l))?.cast::<View>().as_ref())
    }
}

/// Pushes what the getter would, if that view exists and needs no change. Otherwise it may leave two values.
///
/// # Safety
/// As for [`push_member`].
#[inline]
pub(crate) unsafe fn push_known_view(l: *mut lua_State, getter: &Entry, this: Instance<'_>) -> Option<()> {
    // SAFETY: the caller's promise.
    has_fixed_view(getter)
        .then(|| unsafe { push_member(l, getter, this) })??
        .needs_no_change(getter, this)
        .then_some(())
}

impl View {
    #[inline]
    fn needs_no_change(&self, getter: &Entry, owner: Instance<'_>) -> bool {
        let is_read_only = || getter.is_read_only() || owner.head.has(Flags::CONST);
        getter.receiver.and_then(|class| reach::part(owner, class, Mode::Read, Reach::Views)).is_some()
            && (!self.head.has(Flags::CONST) || is_read_only())
            && matches!(self.pending.get(), Pending::None | Pending::Copied { .. })
    }

    /// Whether the getter, which [has a fixed view](has_fixed_view), would give this one as it is.
    #[inline]
    #[cfg_attr(not(jit_glue), expect(dead_code, reason = "only the glue keeps a view after its owner has let go"))]
    pub(crate) fn is_current(&self, getter: &Entry, owner: Instance<'_>) -> bool {
        let is_its_member = match self.step.get() {
            Step::Field { field, .. } => getter.field.is_some_and(|its| ptr::eq(its, field)),
            Step::Property(property) => ptr::eq(property.getter, getter),
            _ => false,
        };
        is_its_member && self.owner().is_some_and(|its| its.is(owner)) && self.needs_no_change(getter, owner)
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
