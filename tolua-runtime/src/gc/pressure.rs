//! Decides when the memory that objects own calls for a cycle of Lua's collector. It only counts.
//!
//! A cycle takes time in proportion to Lua's heap, so the total may grow by that much before the next. It may also grow
//! by half of what the last one left, so that a large live total needs few cycles.

use std::cell::Cell;

/// The total may always grow by this much.
const ALLOWANCE: u64 = 8 << 20;
/// The collector is driven for this many bytes at a time, or more.
const DRIVE_AT: u64 = 64 << 10;

#[derive(Default)]
pub(super) struct Pressure {
    total: Cell<u64>,
    /// What the last cycle that was driven has left, or any lower total since.
    baseline: Cell<u64>,
    /// Growth for which the collector has not worked yet.
    unpaid: Cell<u64>,
    /// While a cycle is being driven: how many had ended when that began.
    driven_since: Cell<Option<u64>>,
}

impl Pressure {
    #[inline]
    pub(super) fn grow(&self, bytes: u64) {
        self.total.set(self.total.get().saturating_add(bytes));
        self.unpaid.set(self.unpaid.get().saturating_add(bytes));
    }

    #[inline]
    pub(super) fn shrink(&self, bytes: u64) {
        self.total.set(self.total.get().saturating_sub(bytes));
        // A cycle frees what was there when it began, and what has come since is not known to be alive.
        let freed = if self.driven_since.get().is_some() { bytes } else { 0 };
        self.baseline.set(self.baseline.get().saturating_sub(freed).min(self.total.get()));
    }

    #[inline]
    pub(super) fn has_grown(&self) -> bool {
        self.unpaid.get() >= DRIVE_AT
    }

    /// For how many bytes the collector is to work now, when Lua's heap has this size and so many cycles have ended.
    pub(super) fn take_debt(&self, lua_heap: usize, cycles: u64) -> Option<usize> {
        let (total, baseline) = (self.total.get(), self.baseline.get());
        let unpaid = usize::try_from(self.unpaid.take()).unwrap_or(usize::MAX);
        // Lua's own allocations may have ended the cycle. Its finalizers have all run once the next has ended too.
        if self.driven_since.get().is_none_or(|since| cycles > since + 1) {
            let is_due = total - baseline >= ALLOWANCE.max(baseline / 2 + lua_heap as u64);
            self.driven_since.set(is_due.then_some(cycles));
            is_due.then(|| self.baseline.set(total))?;
        }
        Some(unpaid)
    }

    /// The cycle that was driven has ended.
    pub(super) fn end_cycle(&self) {
        self.driven_since.set(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    /// How many cycles it takes to add 1000 MiB to `live`, if each frees all that has been added or nothing.
    fn cycles(live: u64, lua_heap: usize, frees: bool) -> u64 {
        let (pressure, mut cycles, mut garbage) = (Pressure::default(), 0, 0);
        pressure.grow(live);
        for _ in 0..1000 {
            pressure.grow(MIB);
            garbage += if frees { MIB } else { 0 };
            if pressure.take_debt(lua_heap, cycles).is_some() {
                pressure.shrink(std::mem::take(&mut garbage));
                pressure.end_cycle();
                cycles += 1;
            }
        }
        cycles
    }

    #[test]
    fn the_more_is_alive_in_either_heap_the_fewer_cycles_there_are() {
        assert_eq!([cycles(0, 0, true), cycles(200 * MIB, 0, true), cycles(0, 100 << 20, true)], [125, 10, 10]);
        assert_eq!(cycles(0, 0, false), 12);
    }

    #[test]
    fn memory_that_is_freed_without_the_collector_asks_for_no_cycle() {
        let pressure = Pressure::default();
        for _ in 0..100 {
            pressure.grow(4 * MIB);
            assert_eq!(pressure.take_debt(0, 0), None);
            pressure.shrink(4 * MIB);
        }
    }
}
