//! Bounds the C stack that nested calls use.
//!
//! Counting the calls is not enough. Each may convert a deep table, and `LuaJIT` does not count C calls at all.

use std::cell::Cell;

use super::fault::{Fault, Outcome};

/// Half of what Rust gives a new thread.
const BUDGET: usize = 1 << 20;
/// A frame further away than this is on another stack, such as a fiber's.
const ELSEWHERE: usize = 4 * BUDGET;

/// From this depth on, every call is checked, and not only those that convert a table or run a callback.
pub(super) const DEEP: u32 = 32;

thread_local! {
    /// The address of the outermost frame that has been checked, or 0.
    static MARK: Cell<usize> = const { Cell::new(0) };
}

/// `depth` is how many calls between the languages are running.
#[inline]
pub(super) fn check(depth: u32) -> Outcome<()> {
    if depth < 2 {
        MARK.set(0);
        return Ok(());
    }
    check_nested()
}

#[inline(never)]
fn check_nested() -> Outcome<()> {
    let marker = 0_u8;
    let here = (&raw const marker).addr();
    match MARK.get().checked_sub(here) {
        Some(used) if used <= BUDGET => {}
        Some(used) if used <= ELSEWHERE => {
            return Err(Fault::failed("stack overflow: calls between Lua and Rust have used 1 MiB of the C stack"));
        }
        _ => MARK.set(here),
    }
    Ok(())
}
