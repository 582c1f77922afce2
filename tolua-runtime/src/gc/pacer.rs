//! Decides how much to publish, and when Lua's collector needs a push. It only counts.
//!
//! Garbage that is not yet published looks alive, and so does garbage that has just been finalized, to most VMs. Either
//! would raise the threshold for the next cycle, which would then leave more of both. So publishing is paid for by
//! what can make a cycle, and a heap that has grown over a cycle with finalizers is measured again by another at once.

use std::cell::Cell;

use super::publish::Publisher;

/// An amount of publishing, in about what it costs to trace one edge.
pub(super) type Work = isize;

/// The most that one step publishes, beside tracing one object.
pub(super) const STEP: Work = 512 * Publisher::VISIT;
/// What a new reference pays for. Every cycle has one, so the unpublished garbage stays a fraction of the rest.
const PER_REFERENCE: Work = 4 * Publisher::VISIT;
/// A cycle may hold much else, so this many bytes of Lua's heap pay for one unit more.
const BYTES_PER_UNIT: usize = 128;
/// Steps come at least this many objects apart, unless Lua's heap grows by more than `STEP_BYTES` between them.
const INTERVAL: usize = 32;
const STEP_BYTES: usize = 64 << 10;
/// How many bytes from outside Lua's heap its collector is told of at a time.
const REPORT_AT: usize = 8 << 10;
/// The collector's books shrink once they have held at least this many objects, and `SHRINK_BY` times too many.
const SHRINK_FROM: usize = 2048;
const SHRINK_BY: usize = 8;

/// What a step is to do.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Orders {
    /// Bytes for Lua's collector to count as allocated.
    pub(super) report: usize,
    /// Whether it must not pause.
    pub(super) hurry: bool,
    pub(super) publish: Work,
}

#[derive(Default)]
pub(super) struct Pacer {
    /// New objects and values until the next step, out of `interval`.
    countdown: Cell<usize>,
    interval: Cell<usize>,
    unreported: Cell<usize>,
    /// Publishing that has been paid for. Tracing a large object overdraws it.
    credit: Cell<Work>,
    /// Since the last step that had any: new references, and the growth of Lua's heap.
    references: Cell<Work>,
    growth: Cell<usize>,
    /// The size of Lua's heap at the last step.
    heap: Cell<usize>,
    /// The same when it last held little garbage.
    baseline: Cell<usize>,
    is_hurrying: Cell<bool>,
    /// Since the last step.
    has_ended_cycle: Cell<bool>,
    /// Since the heap was last compared with the baseline.
    has_finalized: Cell<bool>,
    /// Whether the program has made, held or written an object since the last cycle.
    is_active: Cell<bool>,
    /// The most objects since the last cycle, and since the books last shrank.
    recent_peak: Cell<usize>,
    peak: Cell<usize>,
}

impl Pacer {
    /// Counts a new object or value, which holds these bytes outside Lua's heap.
    #[inline]
    pub(super) fn count_new(&self, bytes: usize) {
        self.countdown.set(self.countdown.get().saturating_sub(1));
        self.is_active.set(true);
        self.count_bytes(bytes);
    }

    /// Counts memory outside Lua's heap that a collection may free.
    #[inline]
    pub(super) fn count_bytes(&self, bytes: usize) {
        self.unreported.set(self.unreported.get().saturating_add(bytes));
    }

    #[inline]
    pub(super) fn count_references(&self, change: isize) {
        self.references.set((self.references.get() + change).max(0));
        if change > 0 {
            self.is_active.set(true);
        }
    }

    #[inline]
    pub(super) fn count_write(&self) {
        self.is_active.set(true);
    }

    #[inline]
    pub(super) fn count_finalized(&self) {
        self.has_finalized.set(true);
    }

    #[inline]
    pub(super) fn is_step_due(&self) -> bool {
        self.countdown.get() == 0 || self.unreported.get() >= REPORT_AT
    }

    /// `heap` is the size of Lua's, where it can be asked.
    pub(super) fn begin_step(&self, heap: Option<usize>, objects: usize) -> Orders {
        self.recent_peak.set(self.recent_peak.get().max(objects));
        let growth = heap.map_or(0, |heap| heap.saturating_sub(self.heap.replace(heap)));
        let interval = if growth > STEP_BYTES { self.interval.get() / 2 } else { self.interval.get() + 1 };
        self.interval.set(interval.clamp(1, INTERVAL));
        self.countdown.set(self.interval.get());

        self.growth.set(self.growth.get().saturating_add(growth));
        if let references @ 1.. = self.references.take() {
            let earned = references * PER_REFERENCE + (self.growth.take() / BYTES_PER_UNIT).cast_signed();
            self.credit.set(self.credit.get().saturating_add(earned));
        }
        if let Some(heap) = heap
            && self.has_ended_cycle.take()
        {
            self.judge(heap);
        }
        let report = if self.unreported.get() >= REPORT_AT { self.unreported.take() } else { 0 };
        Orders { report, hurry: self.is_hurrying.get() && heap.is_some(), publish: self.credit.get().min(STEP) }
    }

    /// Compares the heap after a cycle with the baseline.
    fn judge(&self, heap: usize) {
        let (baseline, has_finalized) = (self.baseline.get(), self.has_finalized.take());
        if self.is_hurrying.take() || heap < baseline {
            self.baseline.set(heap);
        } else {
            self.is_hurrying.set(has_finalized && heap > baseline + baseline / 2 + STEP_BYTES);
        }
    }

    /// Credit does not outlast a pass, or it would be spent on visiting the same objects again.
    pub(super) fn end_step(&self, spent: Work, has_ended_pass: bool) {
        let left = self.credit.get().saturating_sub(spent);
        self.credit.set(if has_ended_pass { left.min(0) } else { left });
    }

    /// Notes the end of one of Lua's cycles, and gives how much of the `unpublished` objects to publish now.
    ///
    /// None means all. A cycle in which the program did nothing is most likely one of several that it has asked for in
    /// a row, and it then expects all garbage to go.
    pub(super) fn end_cycle(&self, unpublished: usize) -> Option<Work> {
        self.has_ended_cycle.set(true);
        self.countdown.set(0);
        self.is_active.get().then(|| (unpublished.cast_signed() / 16 * Publisher::VISIT).max(4 * STEP))
    }

    /// Forgets the activity so far, such as the collector's own.
    pub(super) fn rest(&self) {
        self.is_active.set(false);
    }

    /// Asked once in each cycle: whether the books have had far more room than objects for the whole of it, or
    /// with `at_once` whether they have now.
    pub(super) fn should_shrink(&self, objects: usize, at_once: bool) -> bool {
        let recent = self.recent_peak.take().max(objects);
        let (peak, recent) = (self.peak.get().max(recent), if at_once { objects } else { recent });
        let is_oversized = peak >= SHRINK_FROM && recent < peak / SHRINK_BY;
        self.peak.set(if is_oversized { recent } else { peak });
        is_oversized
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    /// Whether the pacer hurries after a cycle that leaves this heap.
    fn hurries_after(pacer: &Pacer, heap: usize, has_finalized: bool) -> bool {
        if has_finalized {
            pacer.count_finalized();
        }
        pacer.end_cycle(0);
        pacer.begin_step(Some(heap), 0).hurry
    }

    #[test]
    fn only_growth_over_a_cycle_with_finalizers_is_measured_again_and_only_once() {
        let pacer = Pacer::default();
        let cycles = [(10, true), (10, true), (14, true), (20, false), (20, true), (20, true), (25, true)];
        let hurried = cycles.map(|(heap, has_finalized)| hurries_after(&pacer, heap * MIB, has_finalized));
        assert_eq!(hurried, [true, false, false, false, true, false, false]);
    }

    #[test]
    fn a_step_is_bounded_and_the_rest_is_owed() {
        let pacer = Pacer::default();
        assert_eq!(pacer.begin_step(Some(100 * MIB), 0).publish, 0, "no reference, so no cycle");
        pacer.count_references(1);
        for _ in 0..10 {
            assert_eq!(pacer.begin_step(Some(100 * MIB), 0).publish, STEP);
            pacer.end_step(STEP, false);
        }
        pacer.end_step(0, true);
        assert_eq!(pacer.begin_step(Some(100 * MIB), 0).publish, 0);
    }

    #[test]
    fn the_books_shrink_after_a_burst_and_not_between_waves() {
        let pacer = Pacer::default();
        for _ in 0..3 {
            pacer.begin_step(None, 100_000);
            assert!(!pacer.should_shrink(10, false));
        }
        assert_eq!([pacer.should_shrink(10, false), pacer.should_shrink(10, false)], [true, false]);
    }
}
