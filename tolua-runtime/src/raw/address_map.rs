//! A map from addresses to small values, for the lookups that every call makes.
//!
//! Open addressing with no removal takes a third of the instructions of a general hash map. Values are copied out, so
//! the map can grow while a call that read it is still running.

use std::cell::{Cell, UnsafeCell};

use super::rarely;

type Bucket<V> = (usize, Option<V>);

/// No table or function lives there, so it marks a free bucket; and looking it up finds nothing.
const FREE: usize = 0;

pub(crate) struct AddressMap<V: 'static> {
    /// The start of `buckets`, or one free bucket while that is empty, so that a lookup needs no test for it.
    first: Cell<*const Bucket<V>>,
    /// The place of the last bucket, which is also a mask.
    last: Cell<usize>,
    /// A power of two long; at most a quarter full.
    buckets: UnsafeCell<Vec<Bucket<V>>>,
    used: Cell<usize>,
}

impl<V: Copy> Default for AddressMap<V> {
    fn default() -> Self {
        Self { first: Cell::new(Self::NONE), last: Cell::new(0), buckets: UnsafeCell::default(), used: Cell::new(0) }
    }
}

impl<V: Copy> AddressMap<V> {
    const NONE: &Bucket<V> = &(FREE, None);

    /// The bucket that holds `address`, or the free one where it belongs.
    #[inline(always)]
    fn probe(&self, address: usize) -> *const Bucket<V> {
        let mut place = address.wrapping_mul(0x7F4A_7C15) >> 24;
        loop {
            place &= self.last.get();
            // SAFETY: the mask leaves the place of a bucket.
            let (bucket, key) = unsafe {
                let bucket = self.first.get().add(place);
                (bucket, (*bucket).0)
            };
            if key == address {
                return bucket;
            }
            rarely();
            if key == FREE {
                return bucket;
            }
            place += 1;
        }
    }

    #[inline(always)]
    pub(crate) fn get<T>(&self, address: *const T) -> Option<V> {
        // SAFETY: nothing has changed the buckets since the probe.
        unsafe { (*self.probe(address.addr())).1 }
    }

    pub(crate) fn insert<T>(&self, address: *const T, value: V) {
        let mut arrivals = Vec::new();
        let count = self.last.get() + 1;
        if self.used.get() >= count / 4 {
            arrivals = self.replace(vec![(FREE, None); (count * 2).max(64)]);
        }
        self.used.set(self.used.get() + 1);
        for bucket in arrivals.into_iter().chain([(address.addr(), Some(value))]).filter(|bucket| bucket.0 != FREE) {
            // SAFETY: the map has buckets of its own by now, and nothing refers to them.
            unsafe { self.probe(bucket.0).cast_mut().write(bucket) };
        }
    }

    /// Forgets everything and frees the memory.
    pub(crate) fn clear(&self) {
        self.replace(Vec::new());
        self.used.set(0);
    }

    fn replace(&self, buckets: Vec<Bucket<V>>) -> Vec<Bucket<V>> {
        // SAFETY: the map is not `Sync`, and no method calls out or lets a reference escape.
        let own = unsafe { &mut *self.buckets.get() };
        let old = std::mem::replace(own, buckets);
        self.first.set(if own.is_empty() { Self::NONE } else { own.as_mut_ptr() });
        self.last.set(own.len().saturating_sub(1));
        old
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
        (1..5000_u32).for_each(|n| map.insert(address::<u8>(n as usize * 64), n));
        let has = |n: u32| map.get(address::<u8>(n as usize * 64)) == Some(n);
        assert!((1..5000).all(|n| has(n) && map.get(address::<u8>(n as usize * 64 + 8)).is_none()));
        map.clear();
        assert_eq!(map.get(address::<u8>(64)), None);
    }
}
