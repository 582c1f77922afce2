//! Counts this thread's live objects by class.

use std::cell::{Cell, RefCell};
use std::ptr;

use super::info::TypeInfo;

type Tally = (&'static TypeInfo, isize);

thread_local! {
    /// Sorted by the class's address.
    static COUNTS: RefCell<Vec<Tally>> = const { RefCell::new(Vec::new()) };
    /// The change that has yet to be added to them. Objects come and go in runs of one class.
    static LATEST: Cell<Option<Tally>> = const { Cell::new(None) };
}

#[inline]
pub(super) fn count(class: &'static TypeInfo, is_birth: bool) {
    let change = if is_birth { 1 } else { -1 };
    match LATEST.get() {
        Some((latest, so_far)) if ptr::eq(latest, class) => LATEST.set(Some((class, so_far + change))),
        _ => add(LATEST.replace(Some((class, change)))),
    }
}

fn add(tally: Option<Tally>) {
    let Some((class, change)) = tally else { return };
    // While the thread ends, nobody is left to ask.
    let _ = COUNTS.try_with(|counts| {
        let mut counts = counts.borrow_mut();
        match counts.binary_search_by_key(&ptr::from_ref(class), |(class, _)| ptr::from_ref(*class)) {
            Ok(place) => counts[place].1 += change,
            Err(place) => counts.insert(place, (class, change)),
        }
    });
}

/// The classes that have live objects, and how many.
pub(crate) fn alive() -> Vec<(&'static TypeInfo, usize)> {
    add(LATEST.take());
    let living = |&(class, count): &Tally| (count > 0).then_some((class, count.unsigned_abs()));
    COUNTS.with_borrow(|counts| counts.iter().filter_map(living).collect())
}
