//! A map from addresses to small values, for the lookups that every call makes.
//!
//! In front of a hash map it keeps the latest answer for each value of an address's low bits, which takes five
//! instructions to find. Values are copied out, so the map can change while a call that read it is still running.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::rarely;

/// Allocations lie at least this far apart.
const SPACING: usize = 16;

pub(crate) struct AddressMap<V, const RECENT: usize> {
    recent: [Cell<(usize, Option<V>)>; RECENT],
    all: RefCell<FxHashMap<usize, V>>,
}

impl<V: Copy, const RECENT: usize> Default for AddressMap<V, RECENT> {
    fn default() -> Self {
        Self { recent: [const { Cell::new((0, None)) }; RECENT], all: RefCell::default() }
    }
}

impl<V: Copy, const RECENT: usize> AddressMap<V, RECENT> {
    #[inline(always)]
    fn place(&self, address: usize) -> &Cell<(usize, Option<V>)> {
        &self.recent[address / SPACING % RECENT]
    }

    #[inline(always)]
    pub(crate) fn get<T>(&self, address: *const T) -> Option<V> {
        let place = self.place(address.addr());
        if place.get().0 != address.addr() {
            self.bring_forward(address.addr());
        }
        place.get().1
    }

    /// May give none for an address that is in the map, unless that was the last one given to [`AddressMap::get`].
    /// It makes no call, so the caller need save no register.
    #[inline(always)]
    pub(crate) fn get_if_recent<T>(&self, address: *const T) -> Option<V> {
        let (latest, value) = self.place(address.addr()).get();
        if latest != address.addr() {
            rarely();
            return None;
        }
        value
    }

    #[cold]
    #[inline(never)]
    fn bring_forward(&self, address: usize) {
        self.place(address).set((address, self.all.borrow().get(&address).copied()));
    }

    pub(crate) fn insert<T>(&self, address: *const T, value: V) {
        self.all.borrow_mut().insert(address.addr(), value);
        self.place(address.addr()).set((address.addr(), Some(value)));
    }

    pub(crate) fn values(&self) -> Vec<V> {
        self.all.borrow().values().copied().collect()
    }

    /// Forgets everything and frees the memory.
    pub(crate) fn clear(&self) {
        self.all.take();
        self.recent.iter().for_each(|place| place.set((0, None)));
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::without_provenance as address;

    use super::AddressMap;

    #[test]
    fn finds_what_it_was_given_among_rivals_for_a_place_and_nothing_after_clearing() {
        let map = AddressMap::<u32, 8>::default();
        assert_eq!(map.get(address::<u8>(0)), None);
        (1..5000_u32).for_each(|n| map.insert(address::<u8>(n as usize * 64), n));
        let has = |n: u32| {
            let key = address::<u8>(n as usize * 64);
            map.get(key) == Some(n) && map.get_if_recent(key) == Some(n)
        };
        assert!((1..5000).all(|n| has(n) && map.get(address::<u8>(n as usize * 64 + 8)).is_none()));
        assert!(has(1));
        map.clear();
        assert_eq!(map.get(address::<u8>(64)), None);
    }

    #[test]
    fn an_address_that_was_missing_is_found_once_it_is_added() {
        let (map, key) = (AddressMap::<u32, 8>::default(), address::<u8>(64));
        assert_eq!(map.get(key), None);
        map.insert(key, 1);
        assert_eq!(map.get(key), Some(1));
    }
}
