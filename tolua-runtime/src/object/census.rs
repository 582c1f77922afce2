//! Counts the live objects by class: this thread's, or with `send` the process's.

use std::ptr;

use super::info::TypeInfo;

type Tally = (&'static TypeInfo, isize);

struct Census {
    /// Sorted by the class's address.
    counts: Vec<Tally>,
    /// The change that has yet to be added to them. Objects come and go in runs of one class.
    latest: Option<Tally>,
}

impl Census {
    const EMPTY: Self = Self { counts: Vec::new(), latest: None };

    /// None while the thread ends, when nobody is left to ask.
    #[cfg(not(feature = "send"))]
    #[inline]
    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        thread_local!(static CENSUS: std::cell::RefCell<Census> = const { std::cell::RefCell::new(Census::EMPTY) });
        CENSUS.try_with(|census| work(&mut census.borrow_mut())).ok()
    }

    #[cfg(feature = "send")]
    #[expect(clippy::unnecessary_wraps, reason = "a thread's own can be gone")]
    fn with<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        static CENSUS: parking_lot::Mutex<Census> = parking_lot::Mutex::new(Census::EMPTY);
        Some(work(&mut CENSUS.lock()))
    }

    fn start_run(&mut self, next: Option<Tally>) {
        let Some((class, change)) = std::mem::replace(&mut self.latest, next) else { return };
        match self.counts.binary_search_by_key(&ptr::from_ref(class), |(class, _)| ptr::from_ref(*class)) {
            Ok(place) => self.counts[place].1 += change,
            Err(place) => self.counts.insert(place, (class, change)),
        }
    }
}

#[inline]
pub(super) fn count(class: &'static TypeInfo, is_birth: bool) {
    let change = if is_birth { 1 } else { -1 };
    Census::with(|census| match &mut census.latest {
        Some((latest, so_far)) if ptr::eq(*latest, class) => *so_far += change,
        _ => census.start_run(Some((class, change))),
    });
}

/// The classes that have live objects, and how many.
pub(crate) fn alive() -> Vec<(&'static TypeInfo, usize)> {
    let living = |&(class, count): &Tally| (count > 0).then_some((class, count.unsigned_abs()));
    let list = |census: &mut Census| {
        census.start_run(None);
        census.counts.iter().filter_map(living).collect()
    };
    Census::with(list).unwrap_or_default()
}
