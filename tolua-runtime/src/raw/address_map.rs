//! A map from addresses to small values, for the lookups that every call makes.
//!
//! Open addressing with no removal takes half the instructions of a general hash map. Values are copied out, so the
//! map can grow while a call that read it is still running.

use std::cell::UnsafeCell;

pub(crate) struct AddressMap<V>(UnsafeCell<Table<V>>);

/// No table or function lives there, so it marks a free bucket; and looking it up finds nothing.
const FREE: usize = 0;

struct Table<V> {
    /// A power of two long, or empty; at most a quarter full.
    buckets: Vec<(usize, Option<V>)>,
    used: usize,
}

impl<V> Default for AddressMap<V> {
    fn default() -> Self {
        Self(UnsafeCell::new(Table { buckets: Vec::new(), used: 0 }))
    }
}

impl<V: Copy> Table<V> {
    /// The bucket that holds `address`, or the free one where it belongs.
    #[inline(always)]
    fn probe(&self, address: usize) -> Option<usize> {
        let mask = self.buckets.len().checked_sub(1)?;
        let mut place = address.wrapping_mul(0x7F4A_7C15) >> 24 & mask;
        while self.buckets[place].0 != address && self.buckets[place].0 != FREE {
            place = (place + 1) & mask;
        }
        Some(place)
    }
}

impl<V: Copy> AddressMap<V> {
    #[inline(always)]
    pub(crate) fn get<T>(&self, address: *const T) -> Option<V> {
        // SAFETY: the map is not `Sync`, and no method calls out or lets a reference escape.
        let table = unsafe { &*self.0.get() };
        table.buckets[table.probe(address.addr())?].1
    }

    pub(crate) fn insert<T>(&self, address: *const T, value: V) {
        // SAFETY: as in `get`.
        let table = unsafe { &mut *self.0.get() };
        let mut arrivals = Vec::new();
        if table.used * 4 >= table.buckets.len() {
            let larger = vec![(FREE, None); (table.buckets.len() * 2).max(64)];
            arrivals = std::mem::replace(&mut table.buckets, larger);
        }
        table.used += 1;
        for bucket in arrivals.into_iter().chain([(address.addr(), Some(value))]).filter(|bucket| bucket.0 != FREE) {
            if let Some(place) = table.probe(bucket.0) {
                table.buckets[place] = bucket;
            }
        }
    }

    /// Forgets everything and frees the memory.
    pub(crate) fn clear(&self) {
        // SAFETY: as in `get`.
        unsafe { *self.0.get() = Table { buckets: Vec::new(), used: 0 } };
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::without_provenance as address;

    use super::AddressMap;

    #[test]
    fn finds_what_it_was_given_across_growth_and_nothing_after_clearing() {
        let map = AddressMap::default();
        assert_eq!(map.get(address::<u8>(0)), None);
        (1..5000).for_each(|n| map.insert(address::<u8>(n * 64), n));
        assert!(
            (1..5000)
                .all(|n| map.get(address::<u8>(n * 64)) == Some(n) && map.get(address::<u8>(n * 64 + 8)).is_none())
        );
        map.clear();
        assert_eq!(map.get(address::<u8>(64)), None);
    }
}
