//! Counts this thread's live objects by class.

use std::cell::RefCell;
use std::ptr;

use super::info::TypeInfo;

thread_local! {
    /// Sorted by the class's address.
    static COUNTS: RefCell<Vec<(&'static TypeInfo, usize)>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub(super) fn count(class: &'static TypeInfo, is_birth: bool) {
    // While the thread ends, nobody is left to ask.
    let _ = COUNTS.try_with(|counts| {
        let mut counts = counts.borrow_mut();
        match counts.binary_search_by_key(&ptr::from_ref(class), |(class, _)| ptr::from_ref(*class)) {
            Ok(place) => counts[place].1 = counts[place].1.wrapping_add_signed(if is_birth { 1 } else { -1 }),
            Err(place) => counts.insert(place, (class, usize::from(is_birth))),
        }
    });
}

/// The classes that have live objects, and how many.
pub(crate) fn alive() -> Vec<(&'static TypeInfo, usize)> {
    COUNTS.with_borrow(|counts| counts.iter().copied().filter(|&(_, count)| count > 0).collect())
}
