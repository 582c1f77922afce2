//! One view for each place: how an owner remembers its views, and how a view changes its owner.
//!
//! A view's `owner` and `step` may point only to what its extras hold. [`Stack::rewire`] alone changes either.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::offset_of;

use mlua::ffi;

use super::container::CONTAINER;
use super::{MAX_DEPTH, Object, Pending, Reading, Step, View, ViewSlot, pins};
use crate::descriptor::{Form, Storage};
use crate::object::{BorrowFlag, Ownership, TypeInfo};
use crate::raw::peer::{self, extra};
use crate::raw::userdata::{self, Flags, HeadRef, Residence};
use crate::raw::{Fault, Instance, Outcome, Slot, Stack, vm};

/// A value class's view has room for a value of at most this size.
const MAX_INLINE: usize = 256;

/// A place that a view can stand for.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) owner: Option<Object<'a>>,
    pub(super) step: Step,
    /// What the owner remembers the view by.
    pub(super) name: Slot<'a>,
    /// What else the step points into.
    pub(super) kept: Option<Slot<'a>>,
    pub(super) index_base: Option<u8>,
    pub(super) is_place: bool,
}

impl Step {
    /// Whether an owner may have any number of such views, or they hold much. It then remembers them weakly.
    pub(super) fn is_weak(self) -> bool {
        match self {
            Self::Field { .. } | Self::Detached => false,
            Self::Property(property) => property.is_weak(),
            Self::Position(_) | Self::Key(_) => true,
        }
    }
}

impl<'a> Site<'a> {
    /// No place at all. The value is in `memo`, if there is one. Pushes a value.
    pub(super) fn detached(stack: &'a Stack<'a>, memo: Option<Object<'a>>, index_base: Option<u8>) -> Self {
        stack.push_bool(false);
        Self { owner: memo, step: Step::Detached, name: stack.last(), kept: None, index_base, is_place: false }
    }

    /// Where the view is. Pushes four values.
    pub(super) fn of(at: ViewSlot<'a>) -> Self {
        let [owner, name, kept] = [extra::OWNER, extra::NAME, extra::KEPT].map(|place| at.push_extra(place));
        let View { step, index_base, is_place, .. } = at.view;
        let owner = at.view.owner().map(|instance| Object { slot: owner, instance });
        Self { owner, step: step.get(), name, kept: Some(kept), index_base: *index_base, is_place: is_place.get() }
    }

    pub(super) fn owner(&self) -> Option<Instance<'a>> {
        self.owner.map(|owner| owner.instance)
    }

    /// Whether the view could stand here: not inside itself, not too deep, and not while it is being used.
    pub(super) fn admits(&self, instance: Instance<'_>, view: &View) -> bool {
        let lineage = || self.owner().into_iter().flat_map(Instance::lineage);
        let depth = lineage().filter_map(Instance::view).count() + usize::from(view.height.get());
        let is_free = view.users.get() == 0 && !view.flag.is_borrowed();
        is_free && depth < MAX_DEPTH.into() && !lineage().any(|owner| owner.is(instance))
    }

    /// Pushes the owner, the name and what is kept.
    fn push(&self) {
        let stack = self.name.stack;
        for part in [self.owner.map(|owner| owner.slot), Some(self.name), self.kept] {
            part.map_or_else(|| stack.push_bool(false), Slot::push_copy);
        }
    }

    /// The same site in a protected call, whose first arguments are what [`Site::push`] has pushed.
    fn in_arguments(&self) -> Self {
        let slot = |index| Slot { stack: self.name.stack, index };
        let owner = self.owner.map(|owner| Object { slot: slot(1), ..owner });
        Self { owner, name: slot(2), kept: Some(slot(3)), ..*self }
    }
}

impl<'a> ViewSlot<'a> {
    /// Pushes one of its fixed extras.
    pub(super) fn push_extra(self, place: c_int) -> Slot<'a> {
        let stack = self.slot.stack;
        if !self.instance.head.has(Flags::EXTRAS) {
            stack.push_bool(false);
            return stack.last();
        }
        // SAFETY: the user value is the extras, and there is room.
        unsafe {
            vm::push_user_value(stack.l, self.slot.index);
            vm::fetch(stack.l, -1, place);
            ffi::lua_replace(stack.l, -2);
        }
        stack.last()
    }

    /// Notes what is pending, and keeps the view that it needs.
    pub(super) fn set_pending(self, pending: Pending, other: Option<ViewSlot<'_>>) {
        let stack = self.slot.stack;
        self.view.pending.set(pending);
        if !self.instance.head.has(Flags::EXTRAS) {
            return;
        }
        // SAFETY: this place in a view's extras is filled, so nothing is allocated.
        unsafe {
            vm::push_user_value(stack.l, self.slot.index);
            other.map_or_else(|| stack.push_bool(false), |other| other.slot.push_copy());
            ffi::lua_rawseti(stack.l, -2, extra::PENDING.into());
            ffi::lua_pop(stack.l, 1);
        }
    }
}

/// Removes a key that a table has, which neither allocates nor raises.
///
/// # Safety
/// The indices are positive, the first is a table's, and there is room.
pub(super) unsafe fn erase(stack: &Stack<'_>, table: c_int, key: c_int, if_it_holds: Option<c_int>) {
    let l = stack.l;
    // SAFETY: the caller's promise.
    unsafe {
        vm::push_copy(l, key);
        let is_there = ffi::lua_rawget(l, table) != ffi::LUA_TNIL;
        if is_there && if_it_holds.is_none_or(|value| ffi::lua_rawequal(l, -1, value) != 0) {
            vm::push_copy(l, key);
            vm::push_nil(l);
            ffi::lua_rawset(l, table);
        }
        ffi::lua_pop(l, 1);
    }
}

fn class_of(storage: &Storage) -> &'static TypeInfo {
    match storage.form {
        Form::Class(info) => info,
        _ => &CONTAINER,
    }
}

impl Stack<'_> {
    /// Pushes the table in which the owner remembers views, if it has one. It may leave another below.
    #[inline]
    pub(super) fn push_views(&self, owner: Option<Object<'_>>, weak: bool) -> bool {
        // SAFETY: the flag says that the user value is the extras. There is room, and raw reads do not raise.
        unsafe {
            match owner {
                Some(owner) if owner.instance.head.has(Flags::EXTRAS) => vm::push_user_value(self.l, owner.slot.index),
                Some(_) => return false,
                None => vm::fetch(self.l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.by_entry),
            }
            !weak || ffi::lua_rawgeti(self.l, -1, extra::ELEMENTS.into()) == ffi::LUA_TTABLE
        }
    }

    /// The same, making it if need be.
    ///
    /// # Safety
    /// May raise, and may run finalizers.
    pub(super) unsafe fn make_views(&self, owner: Option<Object<'_>>, weak: bool) {
        let l = self.l;
        while !self.push_views(owner, weak) {
            // SAFETY: the caller's promise. A finalizer may make or clear either table, so both are looked for again.
            unsafe {
                if let Some(owner) = owner.filter(|owner| !owner.instance.head.has(Flags::EXTRAS)) {
                    peer::push_extras(l, owner.slot.index, &owner.instance.head);
                    ffi::lua_pop(l, 1);
                    continue;
                }
                ffi::lua_newtable(l);
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.weak_values);
                ffi::lua_setmetatable(l, -2);
                if ffi::lua_rawgeti(l, -3, extra::ELEMENTS.into()) != ffi::LUA_TTABLE {
                    ffi::lua_pushvalue(l, -2);
                    ffi::lua_rawseti(l, -5, extra::ELEMENTS.into());
                }
                ffi::lua_pop(l, 4);
            }
        }
    }

    /// Pushes the site's view, if it has one. It may leave two values below.
    #[inline]
    pub(super) fn find_view(&self, site: &Site<'_>) -> Option<ViewSlot<'_>> {
        self.push_views(site.owner, site.step.is_weak()).then(|| site.name.push_copy())?;
        // SAFETY: the table is under the name. Scripts cannot reach it, and any userdata under such a name is a view.
        unsafe {
            ffi::lua_rawget(self.l, -2);
            let slot = self.last();
            let memory = vm::memory(self.l, slot.index)?;
            let view = memory.cast::<View>().as_ref();
            let instance = Instance { head: HeadRef::new(memory.cast()), info: class_of(view.storage) };
            Some(ViewSlot { slot, instance, view })
        }
    }

    /// Pushes the site's view for a script, making it if need be. It may leave values below.
    #[inline]
    pub(super) fn push_view(
        &self,
        site: &Site<'_>,
        storage: &'static Storage,
        constant: bool,
    ) -> Outcome<ViewSlot<'_>> {
        let Some(known) = self.find_view(site).filter(|known| known.view.storage.is(storage)) else {
            return self.push_new_view(site, storage, constant);
        };
        match known.view.pending.get() {
            Pending::None | Pending::Copied { .. } => {}
            Pending::Placeholder { id, stamp, hooks, reading: Reading::LeavesIt | Reading::Done } => {
                known.view.pending.set(Pending::Placeholder { id, stamp, hooks, reading: Reading::Done });
            }
            Pending::Placeholder { .. } | Pending::Displaced(_) => {
                self.state.writes.end_move(known.instance);
                known.set_pending(Pending::None, None);
            }
        }
        if known.instance.head.has(Flags::CONST) && !constant {
            self.set_const(&known.view.head, known.instance.info, false)?;
        }
        Ok(known)
    }

    #[inline(never)]
    pub(super) fn push_new_view(
        &self,
        site: &Site<'_>,
        storage: &'static Storage,
        constant: bool,
    ) -> Outcome<ViewSlot<'_>> {
        let (l, info) = (self.l, class_of(storage));
        let class = self.state.installed(info)?;
        let is_value = matches!(storage.form, Form::Class(_)) && info.ownership == Ownership::Value;
        let room = (is_value && info.layout.size() <= MAX_INLINE).then_some(info.layout);
        let size = size_of::<View>() + room.map_or(0, |it| it.size() + it.align().saturating_sub(vm::USERDATA_ALIGN));
        let is_computed = matches!(site.step, Step::Property(property) if property.is_weak())
            || site.owner().and_then(Instance::view).is_some_and(|owner| owner.is_computed);
        let flags =
            Flags::NONE.with(Flags::CONST, constant).with(Flags::SEALED, class.sealed || is_computed || is_value);
        let mut made = None;
        site.push();
        // SAFETY: the closure owns nothing. It is never nested in another, so its arguments begin at 1. The view is
        // written in full, with no owner, before it is marked as one.
        unsafe {
            self.protect(3, 1, || {
                let table = if constant { class.const_table } else { class.table };
                let head = userdata::push_released(l, info, table, flags, size);
                let view = head.cast::<View>();
                view.write(View {
                    head: head.read(),
                    storage,
                    step: Cell::new(Step::Detached),
                    owner: Cell::new(None),
                    pending: Cell::new(Pending::None),
                    found_at: Cell::new(0),
                    pins_left: Cell::new(pins::FIRST_SWEEP),
                    users: Cell::new(0),
                    index_base: site.index_base,
                    edits: Cell::new(0),
                    height: Cell::new(0),
                    is_computed,
                    is_place: Cell::new(false),
                    is_pinned: Cell::new(false),
                    has_had_copies: Cell::new(false),
                    flag: BorrowFlag::default(),
                });
                let padding = |align| view.add(1).cast::<u8>().align_offset(align);
                let reach = room.map_or(0, |it| size_of::<View>() - offset_of!(View, flag) + padding(it.align()));
                userdata::settle_in(head, Residence::View, BorrowFlag::refusing(), reach);
                let instance = Instance { head: HeadRef::new(head), info };
                let new = ViewSlot { slot: Slot { stack: self, index: 4 }, instance, view: view.as_ref() };
                let site = site.in_arguments();
                made = (self.inherit_extras(new, &site) || self.install(new, &site)).then_some(new);
                vm::truncate(l, 4);
                ffi::lua_replace(l, 1);
            })?;
        }
        let made = made.ok_or_else(|| Fault::failed(format_args!("views nest at most {MAX_DEPTH} deep")))?;
        Ok(ViewSlot { slot: self.last(), ..made })
    }

    /// Moves a view, with the views of its parts, to a site. False if the site does not admit it.
    pub(super) fn move_view(&self, moved: ViewSlot<'_>, site: &Site<'_>) -> Outcome<bool> {
        let mut is_moved = false;
        site.push();
        moved.slot.push_copy();
        let moved = ViewSlot { slot: Slot { stack: self, index: 4 }, ..moved };
        // SAFETY: the closure owns nothing. It is never nested in another, so its arguments begin at 1.
        unsafe { self.protect(4, 0, || is_moved = self.install(moved, &site.in_arguments())) }?;
        Ok(is_moved)
    }

    /// Installs a new view with the extras that the last one has left, if it has.
    ///
    /// # Safety
    /// May raise.
    #[inline]
    unsafe fn inherit_extras(&self, new: ViewSlot<'_>, site: &Site<'_>) -> bool {
        let l = self.l;
        if !new.view.has_room_for_value() || site.step.is_weak() || !self.push_views(site.owner, false) {
            return false;
        }
        site.name.push_copy();
        // SAFETY: the caller's promise. A table under the name has this owner and name, and nothing else.
        unsafe {
            if ffi::lua_rawget(l, -2) != ffi::LUA_TTABLE {
                return false;
            }
            vm::set_user_value(l, new.slot.index);
            new.view.head.set(Flags::EXTRAS, true);
            new.view.owner.set(site.owner.map(Object::held));
            new.view.step.set(site.step);
            self.remember(new, site);
        }
        true
    }

    /// Enters the view in the table on top.
    ///
    /// # Safety
    /// May raise.
    unsafe fn remember(&self, view: ViewSlot<'_>, site: &Site<'_>) {
        site.name.push_copy();
        view.slot.push_copy();
        // SAFETY: the caller's promise.
        unsafe {
            ffi::lua_rawset(self.l, -3);
            if let Some(owner) = site.owner.filter(|_| !site.step.is_weak()) {
                self.state.show_view(self.l, owner.slot.index, site.name.index, view.slot.index);
            }
        }
    }

    /// # Safety
    /// May raise, and may run finalizers.
    unsafe fn install(&self, moved: ViewSlot<'_>, site: &Site<'_>) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.make_views(Some(moved.object()), false) };
        if matches!(site.step, Step::Detached) {
            return self.rewire(moved, site);
        }
        let (l, weak) = (self.l, site.step.is_weak());
        // SAFETY: the caller's promise. Only the first call runs finalizers, and the table stays on top after it.
        unsafe {
            self.make_views(site.owner, weak);
            if !self.rewire(moved, site) {
                return false;
            }
            self.remember(moved, site);
            if moved.view.is_pinned.get() {
                pins::pin(l, moved.slot.index, moved.instance);
            }
        }
        true
    }

    /// Takes the view from its owner and gives it the site's, which does not remember it yet. False if the site does
    /// not admit it. It neither allocates nor raises, and leaves the stack as it was.
    pub(super) fn rewire(&self, moved: ViewSlot<'_>, site: &Site<'_>) -> bool {
        let (l, top, view) = (self.l, self.top(), moved.view);
        if !site.admits(moved.instance, view) || !view.head.has(Flags::EXTRAS) {
            return false;
        }
        // SAFETY: the fixed places in a view's extras are filled. There is room.
        unsafe {
            vm::push_user_value(l, moved.slot.index);
            if !view.is_detached() {
                vm::fetch(l, top + 1, extra::OWNER);
                let owner = view.owner().map(|instance| Object { slot: self.last(), instance });
                if (view.is_pinned.get() || view.container().is_some()) && self.push_views(owner, false) {
                    erase(self, self.top(), moved.slot.index, None);
                }
                if self.push_views(owner, view.step.get().is_weak()) {
                    vm::fetch(l, top + 1, extra::NAME);
                    erase(self, self.top() - 1, self.top(), Some(moved.slot.index));
                }
            }
            site.push();
            for place in [extra::KEPT, extra::NAME, extra::OWNER] {
                ffi::lua_rawseti(l, top + 1, place.into());
            }
            if view.is_detached() || !matches!(view.pending.get(), Pending::None) {
                self.push_bool(false);
                ffi::lua_rawseti(l, top + 1, extra::PENDING.into());
            }
        }
        self.truncate(top);
        view.head.flag.set(BorrowFlag::refusing());
        view.owner.set(site.owner.map(Object::held));
        view.step.set(site.step);
        view.is_place.set(site.is_place);
        view.pending.set(Pending::None);
        for (above, owner) in (view.height.get() + 1..).zip(moved.instance.path().skip(1)) {
            owner.height.set(owner.height.get().max(above));
            owner.has_had_copies.update(|has| has || view.has_had_copies.get());
        }
        true
    }

    /// Pushes a list of the views that the owner remembers, or if there are none gives none.
    pub(super) fn list_parts(&self, owner: Object<'_>, only_pinned: bool) -> Outcome<Option<Parts<'_>>> {
        let (l, mut count) = (self.l, 0);
        let own = Some(Object { slot: Slot { stack: self, index: 1 }, ..owner });
        owner.slot.push_copy();
        // SAFETY: the closure owns nothing, and is given the owner at 1. No finalizer runs during a traversal.
        unsafe {
            self.protect(1, 1, || {
                ffi::lua_newtable(l);
                for weak in [false, true] {
                    if (weak && only_pinned) || !self.push_views(own, weak) {
                        continue;
                    }
                    self.push_nil();
                    while ffi::lua_next(l, -2) != 0 {
                        let (key, value) = (Slot { stack: self, index: self.top() - 1 }, self.last());
                        // A member's name is negative, and the fixed extras hold views that are no parts.
                        let is_named = || weak || vm::plain_number(l, key.index).is_some_and(|name| name < 0.0);
                        let part = if only_pinned { Some(key) } else { is_named().then_some(value) };
                        if let Some(part) = part.and_then(ViewSlot::new) {
                            count += 1;
                            part.slot.push_copy();
                            ffi::lua_rawseti(l, 2, count.into());
                        }
                        ffi::lua_pop(l, 1);
                    }
                }
                vm::truncate(l, 2);
                ffi::lua_replace(l, 1);
            })?;
        }
        Ok((count > 0).then(|| Parts { list: self.last(), count }))
    }
}

/// A list of views, on the stack.
#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    list: Slot<'a>,
    count: c_int,
}

impl Parts<'_> {
    /// What `visit` leaves on the stack is dropped.
    pub(super) fn each(self, mut visit: impl FnMut(ViewSlot<'_>) -> Outcome<()>) -> Outcome<()> {
        let (stack, top) = (self.list.stack, self.list.stack.top());
        stack.reserve(8)?;
        for place in 1..=self.count {
            // SAFETY: the list is a table, and there is room.
            unsafe { vm::fetch(stack.l, self.list.index, place) };
            ViewSlot::new(stack.last()).map_or(Ok(()), &mut visit)?;
            stack.truncate(top);
        }
        Ok(())
    }
}
