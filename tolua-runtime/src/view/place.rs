//! Assigning to a *place*: a fixed array, or a field or array element of an object class.
//!
//! Its view stays and shows the new value, as in tolua++. The old value goes to a hidden view, for the views of parts
//! that are values, and for the rest of a multiple assignment, which has read all its places before it writes any.

use std::ffi::c_int;

use super::identity::{Parts, Site};
use super::writes::Stamp;
use super::{Object, Pending, ViewSlot, memo};
use crate::descriptor::Storage;
use crate::raw::peer::extra;
use crate::raw::{Flags, Outcome, Temporary};

/// Luau gives each target of a multiple assignment its own line. Two halves of a swap are at most this far apart.
const SWAP_LINES: u32 = 3;

/// How a place was last overwritten.
#[derive(Clone, Copy)]
pub(super) struct Displacement {
    /// The address of the view that was assigned.
    source: usize,
    source_stamp: Option<Stamp>,
    stamp: Stamp,
    /// The counts of edits of the place and of that view.
    edits: [u8; 2],
    line: c_int,
}

/// What is to keep a place's old value.
#[derive(Clone, Copy)]
pub(super) struct Keepers<'a> {
    memo: Object<'a>,
    hidden: ViewSlot<'a>,
    parts: Option<Parts<'a>>,
}

impl<'a> Keepers<'a> {
    /// None if nothing can ask for the old value.
    pub(super) fn find(place: ViewSlot<'a>, storage: &'static Storage, may_swap: bool) -> Outcome<Option<Self>> {
        let stack = place.slot.stack;
        let parts = if place.view.height.get() > 0 { stack.list_parts(place.object(), false)? } else { None };
        if parts.is_none() && !may_swap {
            return Ok(None);
        }
        let memo = stack.push_memo(Some(storage))?;
        let site = Site::detached(stack, Some(memo), place.view.index_base);
        Ok(Some(Self { memo, hidden: stack.push_new_view(&site, place.view.storage, false)?, parts }))
    }
}

/// `source` is the view that was assigned, if any, and the line that did so.
pub(super) fn overwritten(
    place: ViewSlot<'_>,
    keepers: Option<Keepers<'_>>,
    old: Option<Temporary>,
    source: Option<(ViewSlot<'_>, c_int)>,
) -> Outcome<()> {
    let (stack, writes) = (place.slot.stack, &place.slot.stack.state.writes);
    place.set_pending(Pending::None, None);
    place.view.count_edit();
    let Some(Keepers { memo, hidden, parts }) = keepers else { return Ok(()) };
    memo::fill(stack, memo.instance, old)?;
    parts.map_or(Ok(()), |parts| hand_over(parts, place, hidden))?;
    if let Some((source, line)) = source
        && let Some(stamp) = writes.observe_statement(place.instance, line)
    {
        let edits = [place, source].map(|it| it.view.edits.get());
        let (source_stamp, source) = (writes.observe_statement(source.instance, line), source.address());
        place.set_pending(Pending::Displaced(Displacement { source, source_stamp, stamp, edits, line }), Some(hidden));
    }
    Ok(())
}

/// Moves the views of values from below `place` to the same sites below `heir`, which is of the same type.
fn hand_over(parts: Parts<'_>, place: ViewSlot<'_>, heir: ViewSlot<'_>) -> Outcome<()> {
    let stack = heir.slot.stack;
    parts.each(|part| {
        if !part.view.owner().is_some_and(|owner| owner.is(place.instance)) {
            return Ok(());
        }
        let site = Site { owner: Some(heir.object()), ..Site::of(part) };
        if !site.is_place {
            return stack.move_view(part, &site).map(drop);
        }
        part.set_pending(Pending::None, None);
        let Some(inner) = stack.list_parts(part.object(), false)? else { return Ok(()) };
        hand_over(inner, part, stack.push_new_view(&site, part.view.storage, part.instance.head.has(Flags::CONST))?)
    })
}

/// The value that `source` had when this statement began, if the statement has overwritten it since.
pub(super) fn displaced<'a>(source: ViewSlot<'a>, target: Option<ViewSlot<'_>>, line: c_int) -> Option<ViewSlot<'a>> {
    let Pending::Displaced(earlier) = source.view.pending.get() else { return None };
    let stamp = |it: ViewSlot<'_>| source.slot.stack.state.writes.current(it.instance).map(|period| period.statement);
    let is_same_statement = match target.filter(|target| target.address() == earlier.source) {
        Some(target) => {
            let is_unchanged = stamp(target) == earlier.source_stamp && target.view.edits.get() == earlier.edits[1];
            is_unchanged && line.abs_diff(earlier.line) <= SWAP_LINES
        }
        None => line == earlier.line,
    };
    let hidden = ViewSlot::new(source.push_extra(extra::PENDING));
    source.set_pending(Pending::None, None);
    let is_unchanged = stamp(source) == Some(earlier.stamp) && source.view.edits.get() == earlier.edits[0];
    hidden.filter(|_| is_same_statement && is_unchanged)
}

impl ViewSlot<'_> {
    fn address(self) -> usize {
        self.instance.head.0.addr().get()
    }
}
