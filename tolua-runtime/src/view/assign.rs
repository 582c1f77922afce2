//! What an assignment does to views, so that values behave as Lua tables do.
//!
//! - The view of the old value is detached, and takes that value with it.
//! - A detached view that is assigned moves in, with its Lua fields.
//! - Any other value is copied. Lua moves an element by copying it and then overwriting the original, so a view that
//!   is copied leaves a placeholder at the copy, and goes there if its own place is overwritten next.

use std::ptr::NonNull;

use super::identity::Site;
use super::{Object, Pending, Reading, Step, View, ViewSlot, memo, place};
use crate::descriptor::{Element, Storage};
use crate::object::Mode;
use crate::raw::peer::extra;
use crate::raw::{Flags, Instance, Outcome, Slot, Stack, Temporary, vm};

/// Puts a value in its place, and leaves the old one. None stands for an element that is not there. On failure nothing
/// has changed.
pub(super) type Exchange<'a> = &'a dyn Fn(&mut Option<Temporary>) -> Outcome<()>;

pub(super) struct Assignment<'a> {
    pub(super) site: Site<'a>,
    /// The place's type, with any `Option` or `Box`.
    pub(super) storage: &'static Storage,
    /// None removes the element.
    pub(super) value: Option<Slot<'a>>,
    pub(super) exchange: Exchange<'a>,
}

/// What becomes of the view of the old value.
#[derive(Clone, Copy)]
enum Fate<'a> {
    /// It is a placeholder, which nobody will miss.
    Discarded,
    /// It goes to this placeholder's site.
    Moves(ViewSlot<'a>),
    /// It takes the old value, in this memo if it needs one.
    Detached(Option<Object<'a>>),
    /// It is a place, and these are to keep the old value.
    Stays(Option<place::Keepers<'a>>),
}

impl Assignment<'_> {
    pub(super) fn run(self, stack: &Stack<'_>) -> Outcome<()> {
        self.run_then(stack, &|| Ok(()))
    }

    /// `then` runs if the value has been stored, even if a hook has failed since.
    pub(super) fn run_then(mut self, stack: &Stack<'_>, then: &dyn Fn() -> Outcome<()>) -> Outcome<()> {
        stack.reserve(32)?;
        let (writes, owner) = (&stack.state.writes, self.site.owner().expect("only a property has no owner"));
        let (mut source, mut line) = (self.value.and_then(ViewSlot::new), None);
        if self.site.is_place || source.is_some_and(|source| source.view.is_place.get()) {
            // SAFETY: the thread is running a native function.
            line = unsafe { vm::calling_line(stack.l) };
            // The table library moves an array's elements as it does a list's, and keeps one as its pivot meanwhile.
            self.site.is_place &= line.is_some() || !matches!(self.site.step, Step::Position(_));
        }
        if let Some(given) = source {
            let target = stack.find_view(&self.site);
            if target.is_some_and(|target| target.is(given)) && !given.instance.head.has(Flags::CONST) {
                // Nothing changes, but a hook or a setter is still told.
                stack.before_plain_assignment(owner);
                return given.instance.lock(stack, 0, Mode::Write).and_then(|_| then());
            }
            if let Some(displaced) = line.and_then(|line| place::displaced(given, target, line)) {
                (source, self.value) = (Some(displaced), Some(displaced.slot));
            }
        }
        let arriving = source.filter(|source| source.view.is_detached() && self.suits(*source));
        let is_in_property = owner.is_in_property();
        // A setter may refuse the value, which would then be lost.
        let mut value = arriving.filter(|_| !is_in_property).and_then(|arriving| arriving.take_value(self.storage));
        let taken_from = arriving.filter(|_| value.is_some());
        if let (None, Some(slot)) = (&value, self.value) {
            value = Some((self.storage.read)(slot)?);
        }

        let (target, hooks) = (stack.find_view(&self.site), writes.hooks());
        let prepared = target.map(|target| self.fate(target, source, arriving)).transpose().and_then(|fate| {
            let period = writes.before_assignment(owner);
            (self.exchange)(&mut value).map(|()| (fate, period))
        });
        let (fate, period) = match prepared {
            Ok(prepared) => prepared,
            Err(fault) => return taken_from.map_or(Ok(()), |from| from.give_back(value, self.storage)).and(Err(fault)),
        };
        let mut outcome = stack.conclude(Ok(()));
        if outcome.is_err() && is_in_property {
            return outcome;
        }

        if let (Some(target), Some(Fate::Moves(copy))) = (target, fate) {
            outcome = outcome.and(target.replace_copy(copy, &mut value, self.storage));
        }
        if let Some(period) = period {
            // A value that moves in may be a step of a rotation.
            writes.resume(stack, owner, if arriving.is_some() { period.prolonged() } else { period });
        }
        let mut detached = None;
        if let Some((target, fate)) = target.zip(fate) {
            self.settle(target, fate, value, source.zip(line))?;
            detached = Some(target).filter(|target| target.view.is_detached());
        }
        match (arriving, source) {
            (Some(arriving), _) => self.move_in(arriving, detached)?,
            (None, Some(source)) => self.note_copy(source, detached, hooks)?,
            (None, None) => {}
        }
        then().and(outcome)
    }

    /// Whether the view could stand for this place.
    fn suits(&self, source: ViewSlot<'_>) -> bool {
        let ViewSlot { view, instance, .. } = source;
        !self.site.is_place
            && !instance.head.has(Flags::CONST)
            && view.storage.is(self.storage.innermost())
            && (view.container().is_none() || view.index_base == self.site.index_base)
            && self.site.admits(instance, view)
    }

    /// Decides this, and allocates what it needs, before anything changes.
    fn fate<'a>(
        &self,
        target: ViewSlot<'a>,
        source: Option<ViewSlot<'a>>,
        arriving: Option<ViewSlot<'a>>,
    ) -> Outcome<Fate<'a>> {
        Ok(if target.view.pending.get().is_unseen_placeholder() {
            Fate::Discarded
        } else if self.site.is_place {
            Fate::Stays(place::Keepers::find(target, self.storage, source.is_some())?)
        } else if let Some(copy) = target.last_copy(arriving) {
            Fate::Moves(copy)
        } else {
            Fate::Detached(target.push_memo(self.storage)?)
        })
    }

    fn settle(
        &self,
        target: ViewSlot<'_>,
        fate: Fate<'_>,
        old: Option<Temporary>,
        source: Option<(ViewSlot<'_>, std::ffi::c_int)>,
    ) -> Outcome<()> {
        let stack = target.slot.stack;
        // A hook or a finalizer may have moved it meanwhile.
        if !stack.find_view(&self.site).is_some_and(|found| found.is(target)) {
            return Ok(());
        }
        stack.state.writes.end_move(target.instance);
        match fate {
            Fate::Discarded => target.detach(None, None, self.storage),
            Fate::Detached(memo) => target.detach(old, memo, self.storage),
            Fate::Stays(keepers) => place::overwritten(target, keepers, old, source),
            Fate::Moves(copy) => {
                stack.state.writes.end_move(copy.instance);
                let is_unseen = copy.view.pending.replace(Pending::None).is_unseen_placeholder();
                if is_unseen && stack.move_view(target, &Site::of(copy))? {
                    return Ok(());
                }
                target.pass_lua_fields_to(copy)?;
                target.detach(old, target.push_memo(self.storage)?, self.storage)
            }
        }
    }

    fn move_in(&self, arriving: ViewSlot<'_>, detached: Option<ViewSlot<'_>>) -> Outcome<()> {
        // In a rotation each value that is displaced hands the first one's placeholder on to the next.
        if let Some(detached) = detached {
            detached.set_pending(Pending::None, ViewSlot::new(arriving.push_extra(extra::PENDING)));
        }
        arriving.slot.stack.move_view(arriving, &self.site).map(drop)
    }

    /// Within a collection the source keeps the placeholder. Elsewhere only a swap counts as a move, so the value that
    /// was displaced keeps it, and one object does not keep another alive for having been copied to it.
    fn note_copy(&self, source: ViewSlot<'_>, displaced: Option<ViewSlot<'_>>, hooks: u32) -> Outcome<()> {
        let (stack, view) = (source.slot.stack, source.view);
        let is_sibling = view.step.get().is_element()
            && self.site.owner().is_some_and(|owner| owner.collection().is(source.instance.collection()));
        let keeper = if is_sibling { Some(source) } else { displaced };
        let Some(keeper) = keeper.filter(|_| self.suits(source)) else { return Ok(()) };
        // A hook may have looked at the copy already.
        if stack.find_view(&self.site).is_some() {
            return Ok(());
        }
        let copy = stack.push_new_view(&self.site, view.storage, false)?;
        let writes = &stack.state.writes;
        writes.end_move(source.instance);
        let periods = writes.observe(source.instance).zip(writes.begin_move(copy.instance, is_sibling));
        let (Some((its, own)), id) = (periods, writes.next_serial()) else { return Ok(()) };
        keeper.set_pending(Pending::None, Some(copy));
        let has_more = is_sibling && (view.is_pinned.get() || view.container().is_some());
        let reading = if has_more { Reading::LeavesIt } else { Reading::EndsIt };
        view.pending.set(Pending::Copied { id, stamp: its.for_move(is_sibling) });
        copy.view.pending.set(Pending::Placeholder { id, stamp: own.for_move(is_sibling), hooks, reading });
        if is_sibling {
            [source, copy].iter().flat_map(|it| it.instance.path().skip(1)).for_each(|it| it.has_had_copies.set(true));
            // A container is copied by way of a table, which lacks skipped fields. Only its view can move those.
            if view.container().is_some() && !source.instance.is_in_property() {
                source.keep_until_moved()?;
            }
        }
        Ok(())
    }
}

impl<'a> ViewSlot<'a> {
    /// The placeholder of its value's last copy, if neither has changed since.
    fn last_copy(self, arriving: Option<Self>) -> Option<Self> {
        let writes = &self.slot.stack.state.writes;
        let lasts = |it: Instance<'_>, stamp| writes.current(it).is_some_and(|period| period.still_has(stamp));
        let Pending::Copied { id, stamp } = self.view.pending.get() else { return None };
        let is_its_copy = |copy: &Self| match copy.view.pending.get() {
            // The ids wrap around, so they do not prove the type.
            Pending::Placeholder { id: its, stamp, .. } => {
                its == id && lasts(copy.instance, stamp) && copy.view.storage.is(self.view.storage)
            }
            _ => false,
        };
        let keepers = [Some(self), arriving].into_iter().flatten().filter(|_| lasts(self.instance, stamp));
        let copy = keepers.filter_map(|keeper| ViewSlot::new(keeper.push_extra(extra::PENDING))).find(is_its_copy);
        // Lua fields of its own are a change too.
        copy.filter(|copy| !copy.view.is_pinned.get())
    }

    /// Puts the original where its copy is, since a conversion or a `Clone` may leave something out.
    fn replace_copy(self, copy: Self, original: &mut Option<Temporary>, storage: &'static Storage) -> Outcome<()> {
        let stack = self.slot.stack;
        let Some(original) = self.view.opened(original.as_ref(), storage) else { return Ok(()) };
        let Pending::Placeholder { hooks, .. } = copy.view.pending.get() else { return Ok(()) };
        if self.view.has_room_for_value() || copy.instance.is_in_property() {
            return Ok(());
        }
        // After a hook or a setter, what is there may be another value. A class cannot be compared, and keeps its clone.
        // SAFETY: the original is of the view's type, and nothing else points to it.
        let is_alike = || self.view.container().is_some() && unsafe { copy.looks_like(original) }.unwrap_or(false);
        if hooks != stack.state.writes.hooks() && !is_alike() {
            return Ok(());
        }
        let period = stack.state.writes.current(copy.instance);
        // A finalizer may have removed the copy.
        let Ok(guard) = copy.instance.lock(stack, 0, Mode::Write) else { return Ok(()) };
        // SAFETY: both are of the view's type; one is guarded, and nothing else points to the other.
        unsafe { std::ptr::swap_nonoverlapping(guard.data.as_ptr(), original.as_ptr(), self.view.storage.size) };
        drop(guard);
        let outcome = stack.conclude(Ok(()));
        period.inspect(|&period| stack.state.writes.resume(stack, copy.instance, period));
        outcome
    }

    /// Pushes the memo that it needs to be detached, if it needs one.
    pub(super) fn push_memo(self, storage: &'static Storage) -> Outcome<Option<Object<'a>>> {
        (!self.view.has_room_for_value()).then(|| self.slot.stack.push_memo(Some(storage))).transpose()
    }

    /// Takes it from its owner, with `value`, which is of the type that `storage` describes.
    pub(super) fn detach(
        self,
        value: Option<Temporary>,
        memo: Option<Object<'_>>,
        storage: &'static Storage,
    ) -> Outcome<()> {
        let (stack, view) = (self.slot.stack, self.view);
        if !view.is_detached() && !stack.rewire(self, &Site::detached(stack, memo, view.index_base)) {
            return Ok(());
        }
        if let Some(memo) = memo {
            return memo::fill(stack, memo.instance, value);
        }
        if let Some(data) = view.opened(value.as_ref(), storage).filter(|_| view.has_room_for_value()) {
            // SAFETY: it has been detached, and `opened` has checked the type.
            unsafe { self.keep_inline(data) };
        }
        Ok(())
    }

    /// The value of a detached view as this type, if its memo has one and is free.
    fn take_value(self, storage: &Storage) -> Option<Temporary> {
        let take = |value: &mut Option<Temporary>, its: Option<&'static Storage>| {
            self.view.opened(value.as_ref(), its?)?;
            storage.rewrap(value.take()?, its?)
        };
        memo::change(self.slot.stack, self.view.owner()?, take).ok()?
    }

    fn give_back(self, value: Option<Temporary>, storage: &Storage) -> Outcome<()> {
        let put = |place: &mut Option<Temporary>, its: Option<&Storage>| {
            std::mem::replace(place, value.and_then(|value| its?.rewrap(value, storage)))
        };
        let memo = self.view.owner().filter(|_| self.view.is_detached());
        memo.map_or(Ok(()), |memo| memo::change(self.slot.stack, memo, put).map(drop))
    }
}

impl View {
    /// What is inside `value`'s `Option` or `Box`, if that is of this view's type.
    fn opened(&self, value: Option<&Temporary>, storage: &'static Storage) -> Option<NonNull<u8>> {
        let data = value.filter(|value| value.is_of(storage))?.data();
        // SAFETY: the storage describes the value, to which nothing else points.
        let element = unsafe { Element { data, storage }.opened(Mode::Write) }?;
        element.storage.is(self.storage).then_some(element.data)
    }
}
