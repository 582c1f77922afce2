//! Keeps the stack shallow when one object's destructor drops another's last handle, and so on down a long chain.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::cell::Doomed;

/// Destructors nest this deep; deeper ones wait for the outermost to end.
const MAX_NESTING: u32 = 64;

struct Queue {
    nesting: Cell<u32>,
    // With no destructor of its own, the queue still works while other thread-locals are dropped.
    waiting: RefCell<ManuallyDrop<VecDeque<Doomed>>>,
}

impl Queue {
    #[cold]
    fn drain(&self) {
        // If a waiting destructor panics, this second level drains the rest.
        let _rest = Level(self);
        while let Some(doomed) = self.next() {
            destruct(doomed);
        }
    }

    fn next(&self) -> Option<Doomed> {
        let mut waiting = self.waiting.borrow_mut();
        let next = waiting.pop_front();
        if waiting.is_empty() {
            // Nothing else would free its memory.
            **waiting = VecDeque::new();
        }
        next
    }
}

thread_local! {
    static QUEUE: Queue = const { Queue { nesting: Cell::new(0), waiting: RefCell::new(ManuallyDrop::new(VecDeque::new())) } };
}

pub(super) fn run(doomed: Doomed) {
    QUEUE.with(|queue| {
        if queue.nesting.get() == MAX_NESTING {
            queue.waiting.borrow_mut().push_back(doomed);
        } else {
            queue.nesting.set(queue.nesting.get() + 1);
            let _level = Level(queue);
            destruct(doomed);
        }
    });
}

/// A second panic that left a destructor would abort the process, and scripts choose what is dropped together.
#[inline]
fn destruct(doomed: Doomed) {
    if !std::thread::panicking() {
        drop(doomed);
    } else if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(doomed))) {
        catch_unwind(AssertUnwindSafe(|| drop(payload))).unwrap_or_else(std::mem::forget);
    }
}

struct Level<'a>(&'a Queue);

impl Drop for Level<'_> {
    #[inline]
    fn drop(&mut self) {
        let queue = self.0;
        if queue.nesting.get() == 1 && !queue.waiting.borrow().is_empty() {
            queue.drain();
        } else {
            queue.nesting.set(queue.nesting.get() - 1);
        }
    }
}
