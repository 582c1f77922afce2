//! Keeps some freed cells for the next objects. Lua's collector frees them in batches, which overflow the allocator's
//! own cache and go to its slow path.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

/// Blocks come in multiples of this size, and have this alignment.
const GRAIN: usize = 8;
const MAX_SIZE: usize = 512;
/// How many bytes a thread keeps. A debug build keeps none, so that a sanitizer sees every use after a free.
const BUDGET: usize = if cfg!(debug_assertions) { 0 } else { 256 << 10 };

/// A free block begins with the address of the next.
type Next = Option<NonNull<u8>>;

struct Pool {
    by_size: [Cell<Next>; MAX_SIZE / GRAIN + 1],
    bytes_left: Cell<usize>,
}

thread_local!(static POOL: Pool = const { Pool::new(BUDGET) });

impl Pool {
    const fn new(budget: usize) -> Self {
        Self { by_size: [const { Cell::new(None) }; _], bytes_left: Cell::new(budget) }
    }

    #[inline(always)]
    fn list(&self, layout: Layout) -> Option<&Cell<Next>> {
        let is_pooled = layout.align() == GRAIN && layout.size() != 0 && layout.size().is_multiple_of(GRAIN);
        self.by_size.get(layout.size() / GRAIN).filter(|_| is_pooled)
    }

    #[inline(always)]
    fn take(&self, layout: Layout) -> Next {
        let list = self.list(layout)?;
        let block = list.get()?;
        // SAFETY: `keep` wrote this.
        list.set(unsafe { block.cast::<Next>().read() });
        self.bytes_left.set(self.bytes_left.get() + layout.size());
        Some(block)
    }

    /// # Safety
    /// The block was allocated with this layout, and is not used again unless this gives none.
    #[inline(always)]
    unsafe fn keep(&self, block: NonNull<u8>, layout: Layout) -> Option<()> {
        let list = self.list(layout)?;
        self.bytes_left.set(self.bytes_left.get().checked_sub(layout.size())?);
        // SAFETY: a pooled block has the size and the alignment for an address.
        unsafe { block.cast::<Next>().write(list.replace(Some(block))) };
        Some(())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for layout in (GRAIN..=MAX_SIZE).step_by(GRAIN).filter_map(|size| Layout::from_size_align(size, GRAIN).ok()) {
            while let Some(block) = self.take(layout) {
                // SAFETY: its list is for this layout.
                unsafe { alloc::dealloc(block.as_ptr(), layout) };
            }
        }
    }
}

/// Gives memory for a `T`, from the global allocator.
#[inline(always)]
pub(super) fn allocate<T>() -> NonNull<T> {
    let pooled = POOL.try_with(|pool| pool.take(Layout::new::<T>())).ok().flatten();
    pooled.map_or_else(|| NonNull::from(Box::leak(Box::<T>::new_uninit())).cast(), NonNull::cast)
}

/// # Safety
/// [`allocate`] gave the block, on any thread, and it is not used again. `T` is not empty.
#[inline(always)]
pub(super) unsafe fn free<T>(block: NonNull<T>) {
    let layout = Layout::new::<T>();
    // SAFETY: every block is the global allocator's, with its type's layout.
    unsafe {
        if POOL.try_with(|pool| pool.keep(block.cast(), layout)).ok().flatten().is_none() {
            alloc::dealloc(block.as_ptr().cast(), layout);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_reused_only_for_its_own_layout_and_within_the_budget() {
        let (pool, layout) = (Pool::new(100), Layout::from_size_align(48, GRAIN).unwrap());
        // SAFETY: the layout is not empty.
        let blocks = [(); 3].map(|()| NonNull::new(unsafe { alloc::alloc(layout) }).unwrap());
        // SAFETY: each was allocated with this layout.
        assert_eq!(blocks.map(|block| unsafe { pool.keep(block, layout) }), [Some(()), Some(()), None]);
        assert_eq!(pool.take(Layout::from_size_align(56, GRAIN).unwrap()), None);
        assert_eq!(pool.take(Layout::from_size_align(48, 16).unwrap()), None);
        assert_eq!(pool.take(layout), Some(blocks[1]));
        // SAFETY: the pool has only the first, which it frees itself.
        blocks[1..].iter().for_each(|block| unsafe { alloc::dealloc(block.as_ptr(), layout) });
    }
}
