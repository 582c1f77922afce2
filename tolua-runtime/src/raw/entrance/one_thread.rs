//! What stands in for `threads.rs` without the `send` feature.

#![expect(clippy::unused_self, reason = "the signatures are the real ones'")]

use mlua::Lua;

use crate::object::Header;

#[derive(Default)]
pub(crate) struct Entrance(());

#[inline(always)]
pub(crate) fn locked<R>(_: &Lua, work: impl FnOnce() -> R) -> R {
    work()
}

impl Entrance {
    pub(crate) fn open(&self, _: &Lua) {}

    #[inline(always)]
    pub(crate) fn enter(&self) {}

    #[inline(always)]
    pub(crate) fn holding<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    pub(crate) fn admit(&self, _: &Header) -> bool {
        true
    }

    pub(crate) fn close(&self) {}
}

// Any crate can turn on mlua's feature, and a state could then move to another thread and leave its handles behind.
const _: fn() = || {
    fn with_the_send_feature_of_mlua_turn_on_that_of_tolua_runtime_too<T: mlua::MaybeSend>() {}
    with_the_send_feature_of_mlua_turn_on_that_of_tolua_runtime_too::<std::rc::Rc<()>>();
};
