//! Views of small `value` classes, which keep a detached value in their own userdata.
//!
//! `unit.at = unit.at + step` detaches a view and makes another each time. Most of that cost would be the extras, so a
//! member's view that has no other use for them leaves them with the owner, under its name, for the next one.

use std::mem::offset_of;
use std::ptr::NonNull;

use mlua::ffi;

use super::identity::Site;
use super::{Pending, Step, View, ViewSlot, through_view};
use crate::object::Mode;
use crate::raw::reach::{self, Reach};
use crate::raw::{Flags, Instance, vm};

impl ViewSlot<'_> {
    /// # Safety
    /// The view has just been detached with no memo, has room for its value, and `value` is of its type.
    pub(super) unsafe fn keep_inline(self, value: NonNull<u8>) {
        let view = self.view;
        // SAFETY: the room lies at this distance from the flag, and the type is `Copy`. While the view was attached
        // nothing could borrow the room.
        unsafe {
            let flag = self.instance.head.0.byte_add(offset_of!(View, flag));
            value.copy_to_nonoverlapping(flag.cast::<u8>().add(view.head.reach.into()), view.storage.size);
            view.head.flag.set(flag.cast());
        }
        view.flag.end_observation();
    }

    /// Detaches the site's view if it needs no extras, and leaves them with the owner. It neither allocates nor raises.
    pub(super) fn leave_extras(self, site: &Site<'_>) -> Option<()> {
        let (stack, view, top) = (self.slot.stack, self.view, self.slot.stack.top());
        let is_bare = view.has_room_for_value() && view.height.get() == 0 && view.users.get() == 0;
        let is_plain = !view.is_pinned.get() && matches!(view.pending.get(), Pending::None) && !site.step.is_weak();
        (is_bare && is_plain && stack.push_views(site.owner, false)).then(|| site.name.push_copy())?;
        // SAFETY: the owner's table has this name already, and the view has a user value, so there is room for both.
        unsafe {
            vm::push_user_value(stack.l, self.slot.index);
            ffi::lua_rawset(stack.l, top + 1);
            vm::push_kept(stack.l, stack.state.fixtures.empty_table);
            vm::set_user_value(stack.l, self.slot.index);
        }
        stack.truncate(top);
        view.head.set(Flags::EXTRAS, false);
        view.owner.set(None);
        view.step.set(Step::Detached);
        Some(())
    }

    /// The fast path for assigning an object that is no view over this one, which is the site's.
    #[inline]
    pub(super) fn overwrite_inline(self, site: &Site<'_>, value: Instance<'_>) -> Option<()> {
        let new = reach::part(value, self.instance.info, Mode::Read, Reach::Own)?;
        let (place, _) = through_view(self.instance, Mode::Write).filter(|_| !self.instance.head.has(Flags::CONST))?;
        self.leave_extras(site)?;
        // SAFETY: both are of the view's type, which is `Copy`, and nothing has run since they were found unborrowed.
        unsafe {
            self.keep_inline(place);
            new.copy_to(place, self.view.storage.size);
        }
        Some(())
    }
}
