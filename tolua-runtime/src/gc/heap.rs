//! Keeps track of the memory that objects own in Rust's heap, and drives Lua's collector as that grows.
//!
//! Writes are not checked. An object is measured when the next one is made, by when it has most likely been filled.
//! Later growth is found by *scans*, which are paid for by new objects and by the growth that is found. In case
//! neither comes, a few objects are *armed*: the next write to one has it measured.

use std::cell::Cell;
use std::ptr::NonNull;

use mlua::ffi::lua_State;

use super::Collector;
use super::pressure::Pressure;
use crate::object::{Header, Mark, Meter, Mode, RoughSize, Stage, TypeInfo};
use crate::raw::{Outcome, Stack, vm};

/// Scanning, in about what it costs to look at one element of a collection.
type Work = isize;

/// What looking at an object costs, beside its elements.
const VISIT: Work = 8;
/// What arming one costs, for the slow write that may follow.
const ARMING: Work = 2 * VISIT;
/// What each of the collector's steps pays for.
const PER_STEP: Work = 8 * VISIT;
/// So many bytes of late growth pay for one unit.
const BYTES_PER_UNIT: u64 = 64;
const MAX_CREDIT: Work = 1 << 19;
/// The least and the most that one scan takes of the credit, beside measuring one object.
const MIN_SCAN: Work = 128 * VISIT;
const MAX_SCAN: Work = 4096 * VISIT;
/// Half of a scan goes to the newest objects, but to no more of each list than these.
const NEWEST: usize = 64;
/// One measurement in so many arms its object. A prime does not fall in step with a script's loop.
const ARM_EVERY: u8 = 31;

/// The lists in which objects may be alive.
const STAGES: [Stage; 3] = [Stage::Untraced, Stage::Unpublished, Stage::Published];

#[derive(Default)]
pub(super) struct HeapWatch {
    pressure: Pressure,
    /// The object that was last made or was armed and written to, and the one before it. Both are linked.
    latest: Cell<Option<NonNull<Header>>>,
    previous: Cell<Option<NonNull<Header>>>,
    /// Whether there is anything for [`Collector::tend_heap`] to do.
    is_due: Cell<bool>,
    is_running: Cell<bool>,
    /// Whether any object that can own memory has been linked.
    is_needed: Cell<bool>,
    /// Scanning that has been paid for. Measuring a large object overdraws it.
    credit: Cell<Work>,
    /// Where the last scan ended, counting through the lists of `STAGES`.
    cursor: Cell<usize>,
    until_arming: Cell<u8>,
}

impl HeapWatch {
    #[inline]
    pub(super) fn is_due(&self) -> bool {
        self.is_due.get()
    }

    /// Has a linked object measured when the next one comes here.
    #[inline]
    pub(super) fn expect_growth(&self, cell: NonNull<Header>) {
        self.previous.set(self.latest.replace(Some(cell)));
        self.is_needed.set(true);
        self.is_due.set(true);
    }

    /// For an object that has died or is losing its link.
    #[inline]
    pub(super) fn forget(&self, header: &Header) {
        if header.info.is_measured() {
            for place in [&self.latest, &self.previous] {
                place.set(place.get().filter(|&cell| cell != header.into()));
            }
            self.record(header, RoughSize::default());
        }
    }

    /// Gives by how much the object has grown.
    #[inline(always)]
    fn record(&self, header: &Header, size: RoughSize) -> u64 {
        if header.heap_size.get() == size { 0 } else { self.resize(header, size) }
    }

    #[inline(never)]
    fn resize(&self, header: &Header, size: RoughSize) -> u64 {
        let (old, new) = (header.heap_size.replace(size).bytes(), size.bytes());
        if new > old {
            self.pressure.grow(new - old);
        } else {
            self.pressure.shrink(old - new);
        }
        new.saturating_sub(old)
    }

    pub(super) fn count_step(&self) {
        if self.is_needed.get() {
            self.earn(PER_STEP);
            self.is_due.set(true);
        }
    }

    fn earn(&self, work: Work) {
        self.credit.set(self.credit.get().saturating_add(work).min(MAX_CREDIT));
    }

    fn count_late_growth(&self, bytes: u64) {
        self.earn(Work::try_from(bytes / BYTES_PER_UNIT).unwrap_or(Work::MAX));
    }

    #[inline]
    fn is_time_to_arm(&self) -> bool {
        let left = self.until_arming.get();
        self.until_arming.set(left.checked_sub(1).unwrap_or(ARM_EVERY - 1));
        left == 0
    }
}

/// What measuring an object has found.
#[derive(Default)]
struct Measured {
    growth: u64,
    cost: Work,
}

impl Collector {
    /// Measures what is due, and has Lua's collector work for it. Never raises.
    ///
    /// # Safety
    /// Scripts may run on the thread.
    #[inline(never)]
    pub(super) unsafe fn tend_heap(&self, l: *mut lua_State) {
        // SAFETY: the thread can be called on, and whatever uses it makes its own room.
        self.guarded(&unsafe { Stack::new(l, self.state()) }, || {
            if let Some(cell) = self.heap.previous.take() {
                self.measure(cell, false);
            }
        });
    }

    /// The same at the end of a call that has written to an armed object.
    pub(crate) fn after_armed_write(&self, stack: &Stack<'_>) {
        self.guarded(stack, || {
            // The latest stays, as the write that makes it grow may be still to come.
            for place in [&self.heap.previous, &self.heap.latest] {
                if let Some(cell) = place.get() {
                    self.heap.count_late_growth(self.measure(cell, false).growth);
                }
            }
            self.heap.previous.set(None);
        });
    }

    /// Runs `measure` and whatever follows from it. A class's own figure may panic, or come back here through a script.
    #[inline(always)]
    fn guarded(&self, stack: &Stack<'_>, measure: impl FnOnce()) {
        let heap = &self.heap;
        if heap.is_running.replace(true) {
            return;
        }
        heap.is_due.set(false);
        drop(stack.contain(|| {
            measure();
            if heap.credit.get() >= PER_STEP {
                self.scan();
            }
            if heap.pressure.has_grown() { self.drive(stack) } else { Ok(()) }
        }));
        heap.is_running.set(false);
    }

    /// Measures a linked object, unless it is being written to. May run scripts.
    #[inline(always)]
    fn measure(&self, cell: NonNull<Header>, must_arm: bool) -> Measured {
        // SAFETY: the link keeps the cell until it is borrowed, and the borrow from then on.
        let (header, borrow) = unsafe { (cell.as_ref(), Header::borrow(cell, Mode::Read)) };
        // A loan goes back to its owner.
        if borrow.is_err() || header.is(Mark::Lent) {
            return Measured::default();
        }
        let (mut meter, size) = (Meter::new(header), header.info.layout.size());
        meter.add(if size >= TypeInfo::LARGE { size } else { 0 });
        // SAFETY: the value is of the header's class, and is borrowed.
        unsafe { meter.class(Header::value(cell), header.info) };
        if !self.owns(header) || header.flag.is_dead() {
            return Measured::default();
        }
        let has_armed = (self.heap.is_time_to_arm() || must_arm) && header.flag.arm();
        let cost = meter.visits().cast_signed() + if has_armed { ARMING } else { 0 };
        Measured { growth: self.heap.record(header, RoughSize::new(meter.bytes())), cost }
    }

    /// Measures the newest objects again, and then goes on through the others.
    #[cold]
    fn scan(&self) {
        let (heap, credit, objects) = (&self.heap, self.heap.credit.get(), self.objects.total());
        // Enough growth has been found to pay for a slow write to every object.
        let must_arm = credit >= MIN_SCAN && credit / (VISIT + ARMING) >= objects.cast_signed();
        let (budget, spent) = (credit.min(MAX_SCAN), Cell::new(0));
        // It is paid first, in case of a panic.
        let deposit = credit.min(MIN_SCAN);
        heap.earn(-deposit);
        let visit = |cell: Option<NonNull<Header>>| {
            spent.update(|spent| spent + VISIT);
            if let Some(cell) = cell.filter(|_| cell != heap.latest.get())
                // SAFETY: a listed object's link keeps its cell.
                && unsafe { cell.as_ref() }.info.is_measured()
            {
                let Measured { growth, cost } = self.measure(cell, must_arm);
                spent.update(|spent| spent + cost);
                heap.count_late_growth(growth);
            }
        };
        for age in (1..=NEWEST.min(objects)).take_while(|_| spent.get() < budget / 2) {
            for stage in STAGES {
                if let Some(place) = self.objects.count(stage).checked_sub(age) {
                    visit(self.objects.get(stage, place));
                }
            }
        }
        // It goes on even when large new objects have used the budget up.
        let limit = budget.max(spent.get() + budget / 2);
        for _ in (0..objects).take_while(|_| spent.get() < limit) {
            visit(self.next_to_scan());
        }
        heap.earn((deposit - spent.get()).min(0));
        heap.is_due.set(heap.is_due.get() || heap.credit.get() >= MIN_SCAN);
    }

    /// Goes down each list, so that objects that leave make it miss none.
    fn next_to_scan(&self) -> Option<NonNull<Header>> {
        let all: usize = STAGES.iter().map(|&stage| self.objects.count(stage)).sum();
        let mut place = self.heap.cursor.get().min(all).checked_sub(1).or_else(|| all.checked_sub(1))?;
        self.heap.cursor.set(place);
        STAGES.into_iter().find_map(|stage| {
            let cell = self.objects.get(stage, place);
            place = place.saturating_sub(self.objects.count(stage));
            cell
        })
    }

    #[cold]
    fn drive(&self, stack: &Stack<'_>) -> Outcome<()> {
        let (l, pressure) = (stack.l, &self.heap.pressure);
        // SAFETY: asking does not raise.
        let (lua_heap, is_stopped) = unsafe { (vm::heap_size(l), vm::is_stopped(l)) };
        // Where the VM does not tell, an engine that chooses the moments for cycles is taken to have stopped it.
        if is_stopped.unwrap_or(self.is_manual()) || stack.state.is_closing() {
            return Ok(());
        }
        let Some(bytes) = lua_heap.and_then(|size| pressure.take_debt(size, self.cycles())) else { return Ok(()) };
        let mut has_ended = false;
        stack.reserve(0)?;
        // SAFETY: the closure owns nothing.
        unsafe { stack.protect(0, 0, || has_ended = vm::work_for(l, bytes)) }?;
        stack.run_finalizers();
        if has_ended {
            pressure.end_cycle();
        }
        Ok(())
    }
}
