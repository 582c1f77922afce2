//! What `clone` needs to copy a view.

use super::identity::Site;
use super::{Step, ViewSlot, memo};
use crate::descriptor::{Entry, Role};
use crate::object::Mode;
use crate::raw::{Call, Results, Slot};

/// Gives a copy of a view's value: a new object for a class, and a detached view for a container. Gives a snapshot's
/// table, which is yet to be copied. Gives nothing for any other value, nor for a class that is not `Clone`, which is
/// shared as objects are.
pub(crate) static COPY_VIEW: Entry = Entry::builtin("clone", Role::Call, None, copy_view);

/// Gives a list of a view's members in which there may be Lua fields, or true for any element of a container. Gives
/// nothing if there are none, not even in the view itself.
pub(crate) static PARTS_WITH_FIELDS: Entry = Entry::builtin("clone", Role::Call, None, parts_with_fields);

fn copy_view(call: &Call<'_>) -> Results {
    if call.arguments().next().and_then(Slot::snapshot_table).is_some() {
        return Ok(1);
    }
    let Some(ViewSlot { slot, instance, view }) = call.arguments().next().and_then(ViewSlot::new) else { return Ok(0) };
    let stack = &call.stack;
    instance.refresh();
    if view.container().is_some() {
        let memo = stack.push_memo(Some(view.storage))?;
        memo::fill(stack, memo.instance, Some((view.storage.read)(slot)?))?;
        stack.push_new_view(&Site::detached(stack, Some(memo), view.index_base), view.storage, false)?;
    } else if view.storage.ty.lacks_clone() {
        return Ok(0);
    } else {
        // SAFETY: the guard is on a value of the view's type until the end of the statement.
        unsafe { (view.storage.copy)(instance.lock(stack, 0, Mode::Read)?.data, stack) }?;
    }
    Ok(1)
}

fn parts_with_fields(call: &Call<'_>) -> Results {
    let whole = call.arguments().next().and_then(ViewSlot::new);
    let (stack, Some(whole)) = (&call.stack, whole.filter(|whole| whole.view.is_pinned.get())) else { return Ok(0) };
    if whole.view.container().is_some() {
        stack.push_bool(true);
        return Ok(1);
    }
    let mut names = Vec::new();
    if let Some(parts) = stack.list_parts(whole.object(), true)? {
        parts.each(|part| {
            match part.view.step.get() {
                Step::Field { field, .. } => names.push(field.name),
                Step::Property(property) if !property.is_weak() => names.push(property.getter.key),
                _ => {}
            }
            Ok(())
        })?;
    }
    stack.push_list(names.iter(), |name, stack| stack.push_bytes(name.as_bytes())).map(|()| 1)
}
