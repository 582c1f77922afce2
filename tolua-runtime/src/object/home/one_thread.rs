//! What stands in for `threads.rs` when handles stay on their thread.

#![expect(clippy::unused_self, reason = "the signatures are the real ones'")]

#[derive(Default)]
pub(crate) struct Home(());

impl Home {
    #[inline(always)]
    pub(crate) fn locked<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    pub(crate) fn is_beside(&self, _holder: &Self, _may_move: impl FnOnce() -> bool) -> bool {
        true
    }
}
