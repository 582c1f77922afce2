//! Keeps the stack shallow when one object's destructor drops another's last handle, and so on down a long chain.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use super::cell::Doomed;

/// Destructors nest this deep; deeper ones wait for the outermost to end.
const MAX_NESTING: u32 = 64;

struct Queue {
    nesting: Cell<u32>,
    // With no destructor of its own, the queue still works while other thread-locals are dropped.
    waiting: RefCell<ManuallyDrop<Vec<Doomed>>>,
}

thread_local! {
    static QUEUE: Queue = const { Queue { nesting: Cell::new(0), waiting: RefCell::new(ManuallyDrop::new(Vec::new())) } };
}

pub(super) fn run(doomed: Doomed) {
    QUEUE.with(|queue| {
        if queue.nesting.get() == MAX_NESTING {
            queue.waiting.borrow_mut().push(doomed);
        } else {
            queue.nesting.set(queue.nesting.get() + 1);
            let _level = Level(queue);
            drop(doomed);
        }
    });
}

struct Level<'a>(&'a Queue);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        let queue = self.0;
        if queue.nesting.get() == 1 && !queue.waiting.borrow().is_empty() {
            // If a waiting destructor panics, this second level drains the rest.
            let _rest = Level(queue);
            loop {
                let batch = std::mem::take(&mut **queue.waiting.borrow_mut());
                if batch.is_empty() {
                    break;
                }
            }
        } else {
            queue.nesting.set(queue.nesting.get() - 1);
        }
    }
}
