//! Rust iterators as the callable that a generic `for` steps.

use std::ffi::c_int;

use mlua::ffi;

use super::call::Call;
use super::fault::Outcome;
use super::objects::Terms;
use super::stack::Stack;
use super::userdata::Flags;
use super::{peer, vm};
use crate::descriptor::{Entry, Role};
use crate::object::{AnyObj, Mode, Ownership, TypeInfo};

/// Pushes the next item's values, or none at the end.
type Stepper = Box<dyn FnMut(&Call<'_>) -> Outcome<c_int>>;

/// The hidden class of iterators.
pub(crate) static ITERATOR: TypeInfo = TypeInfo::new::<Stepper>("iterator", Ownership::Shared, None);

pub(crate) static ITERATOR_STEP: Entry = Entry::builtin("__call", Role::Call, Some(&ITERATOR), |call| {
    let guard = call.lock_this(Mode::Write)?;
    // SAFETY: the guard is on an `ITERATOR`.
    (unsafe { guard.data.cast::<Stepper>().as_mut() })(call)
})
.labelled("for iterator");

/// How many values wait on the stack for one protected call to store them.
const BATCH: c_int = 128;

impl Stack<'_> {
    pub(crate) fn push_stepper(&self, stepper: Stepper) -> Outcome<()> {
        // SAFETY: `ITERATOR` describes this type.
        self.push_object(&unsafe { AnyObj::new(stepper, &ITERATOR) }, Terms::Given)
    }

    /// Runs an iterator that cannot outlive this call to its end, and pushes one that replays its values.
    pub(crate) fn push_replay(&self, mut spread_next: impl FnMut() -> Outcome<Option<c_int>>) -> Outcome<()> {
        let l = self.l;
        // SAFETY: the closure only allocates.
        unsafe { self.protect(0, 1, || ffi::lua_newtable(l)) }?;
        let (table, mut stored, mut widths, mut ended) = (self.last(), 0, Vec::new(), false);
        while !ended {
            self.reserve(2 * BATCH as usize)?;
            while !ended && self.top() < table.index + BATCH {
                let values = spread_next()?;
                self.spend(1)?;
                ended = values.is_none();
                widths.extend(values);
            }
            let waiting = self.top() - table.index;
            // SAFETY: the closure owns nothing, and is given the table at 1 and then the values.
            unsafe {
                self.protect(waiting + 1, 1, || {
                    (1..=waiting).rev().for_each(|n| ffi::lua_rawseti(l, 1, (stored + n).into()));
                })
            }?;
            stored += waiting;
        }
        let (mut next, mut widths) = (1, widths.into_iter());
        self.push_stepper(Box::new(move |call| {
            let Some(width) = widths.next().filter(|_| call.this().head.has(Flags::PEER)) else { return Ok(0) };
            call.stack.reserve(width.unsigned_abs() as usize)?;
            // SAFETY: the iterator has a peer, which is a table, and room has been made.
            unsafe {
                peer::push_peer(call.stack.l, call.this_slot().index, &call.this().head);
                (0..width).for_each(|place| vm::fetch(call.stack.l, -1 - place, next + place));
            }
            next += width;
            Ok(width)
        }))?;
        let iterator = self.last();
        if let Some(instance) = iterator.instance() {
            iterator.push_copy();
            table.push_copy();
            // SAFETY: the closure owns nothing, and is given the instance and then the table.
            unsafe { self.protect(2, 0, || peer::set_peer(l, self.state, vm::top(l) - 1, &instance.head)) }?;
        }
        Ok(())
    }
}
