//! Which lock guards an object's header, when handles may be on any thread.
//!
//! An object that a state has admitted is guarded by that state's lock, so the state's own thread pays nothing to use
//! it. Any other is guarded by one of a few short locks, under which no code of the user's runs and no other is taken.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering, fence};

use parking_lot::{Mutex, MutexGuard, ReentrantMutex};

/// Runs the work under the state's lock, unless the state has begun to close.
pub(crate) type Lock = Box<dyn Fn(&mut dyn FnMut()) + Send + Sync>;

/// The way to one state's objects. It outlasts the state.
pub(crate) struct Gate {
    lock: Lock,
    /// Takes the place of a closing state's lock, which nobody can reach.
    closing: ReentrantMutex<()>,
    /// Whether the thread that closes the state has taken `closing`, to keep until the end.
    is_claimed: AtomicBool,
    is_closed: AtomicBool,
    /// Shows `ThreadSanitizer`, which cannot see a fence, the order that the one in [`Gate::pass`] gives.
    was_used: AtomicBool,
}

thread_local! {
    /// A gate whose lock this thread is known to hold.
    static HELD: Cell<*const Gate> = const { Cell::new(ptr::null()) };
}

impl Gate {
    pub(crate) fn new(lock: Lock) -> Arc<Self> {
        let [is_claimed, is_closed, was_used] = [false; 3].map(AtomicBool::new);
        Arc::new(Self { lock, closing: ReentrantMutex::new(()), is_claimed, is_closed, was_used })
    }

    /// Spares `work` the lock, which the caller holds.
    #[inline]
    pub(crate) fn holding<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore<'a>(&'a Gate, *const Gate);
        impl Drop for Restore<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.was_used.store(true, Ordering::Release);
                HELD.set(self.1);
            }
        }
        let _restore = Restore(self, HELD.replace(self));
        work()
    }

    /// Runs `work` under the lock, unless the gate has closed.
    fn pass(&self, work: &mut dyn FnMut()) {
        let mut passed = false;
        (self.lock)(&mut || {
            passed = true;
            self.holding(&mut *work);
        });
        if !passed {
            // Finding a state gone does not by itself order this after its last user.
            fence(Ordering::Acquire);
            self.was_used.load(Ordering::Acquire);
            let _closing = self.closing.lock();
            if !self.is_closed() {
                self.holding(work);
            }
        }
    }

    /// The thread that closes the state comes here before it touches any object.
    #[cold]
    pub(crate) fn claim(&self) {
        if !self.is_claimed.load(Ordering::Relaxed) {
            std::mem::forget(self.closing.lock());
            self.is_claimed.store(true, Ordering::Relaxed);
        }
    }

    /// Hands the objects back to the short locks.
    pub(crate) fn close(&self) {
        self.claim();
        if !self.is_closed.swap(true, Ordering::Release) {
            // SAFETY: this is the hold that `claim` kept, and one thread does all of a state's closing.
            unsafe { self.closing.force_unlock() };
        }
    }

    #[inline]
    fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Acquire)
    }
}

/// An object's gate, of which it owns one count. It changes only from none or a closed one, under the short lock.
#[derive(Default)]
pub(crate) struct Home(AtomicPtr<Gate>);

impl Home {
    /// Runs `work` with the header to itself. If the object may have no link, `work` runs no code of the user's and
    /// takes no other object's lock.
    #[inline]
    pub(crate) fn locked<R>(&self, work: impl FnOnce() -> R) -> R {
        let held = HELD.get();
        // SAFETY: whoever set it has a reference to the gate.
        if unsafe { held.as_ref() }.is_some_and(|gate| self.is_at(gate) && !gate.is_closed()) {
            return work();
        }
        let (mut work, mut result) = (Some(work), None);
        while work.is_some() {
            self.try_locked(&mut || result = work.take().map(|work| work()));
        }
        result.expect("the work has been done")
    }

    /// Does nothing if the gate closes meanwhile.
    fn try_locked(&self, work: &mut dyn FnMut()) {
        match self.open_gate() {
            (_short_lock, None) => work(),
            (short_lock, Some(gate)) => {
                drop(short_lock);
                gate.pass(work);
            }
        }
    }

    /// Takes the short lock, and finds the gate if that is open.
    fn open_gate(&self) -> (MutexGuard<'static, ()>, Option<Arc<Gate>>) {
        /// Each has a cache line to itself.
        #[repr(align(64))]
        struct ShortLock(Mutex<()>);
        static SHORT_LOCKS: [ShortLock; 61] = [const { ShortLock(Mutex::new(())) }; 61];

        let short_lock = SHORT_LOCKS[ptr::from_ref(self).addr() % SHORT_LOCKS.len()].0.lock();
        (short_lock, self.gate().filter(|gate| !gate.is_closed()).map(|gate| Arc::clone(&gate)))
    }

    /// Only for the holder of the short lock, or of the gate's while it is open.
    fn gate(&self) -> Option<ManuallyDrop<Arc<Gate>>> {
        let gate = self.0.load(Ordering::Acquire);
        // SAFETY: it came from `Arc::into_raw`, and either lock keeps it from being replaced.
        (!gate.is_null()).then(|| ManuallyDrop::new(unsafe { Arc::from_raw(gate) }))
    }

    #[inline]
    fn is_at(&self, gate: *const Gate) -> bool {
        ptr::eq(self.0.load(Ordering::Acquire), gate)
    }

    /// Puts the object behind `gate`, whose lock the caller holds. False if it is behind another that is open.
    #[inline]
    pub(crate) fn move_to(&self, gate: &Arc<Gate>) -> bool {
        self.is_at(Arc::as_ptr(gate)) || {
            let (_short_lock, present) = self.open_gate();
            if present.is_none() {
                drop(Self(AtomicPtr::new(self.0.swap(Arc::into_raw(Arc::clone(gate)).cast_mut(), Ordering::AcqRel))));
            }
            present.is_none()
        }
    }

    /// Whether the lock of `holder`, which the caller holds, guards this object too. If it `may_move`, it is made to.
    #[inline]
    pub(crate) fn is_beside(&self, holder: &Self, may_move: impl FnOnce() -> bool) -> bool {
        holder.gate().is_some_and(|gate| self.is_at(Arc::as_ptr(&gate)) || (may_move() && self.move_to(&gate)))
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        drop(self.gate().map(ManuallyDrop::into_inner));
    }
}
