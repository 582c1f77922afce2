//! The three steps of calling an `async fn`, which `install/await.lua` takes in turn.
//!
//! The function's own native converts the arguments and gives a [`Started`]. One mlua async function polls that and
//! gives a [`Finished`], which [`FINISH`] turns into results or an error. Each is moved out of its userdata when used.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use mlua::{AnyUserData, Function, Lua, MaybeSend, UserData, WeakLua};

use super::call::{Call, MAX_DEPTH, too_deep};
use super::fault::{Contained, Fault, Outcome, Results};
use super::state::State;
use crate::descriptor::{Entry, Role};

/// Gives a future's output as a call's results.
type Delivery = Box<dyn Deliver>;

trait Deliver: FnOnce(&Call<'_>) -> Results + MaybeSend {}
impl<F: FnOnce(&Call<'_>) -> Results + MaybeSend> Deliver for F {}

trait Pending: Future<Output = Delivery> + MaybeSend {}
impl<F: Future<Output = Delivery> + MaybeSend> Pending for F {}

struct Started {
    entry: &'static Entry,
    future: Contained<Pin<Box<dyn Pending>>>,
}

struct Finished {
    entry: &'static Entry,
    outcome: Contained<Outcome<Delivery>>,
}

// SAFETY: nothing is done with a shared reference to one.
unsafe impl Sync for Started {}
// SAFETY: nothing is done with a shared reference to one.
unsafe impl Sync for Finished {}

impl UserData for Started {}
impl UserData for Finished {}

impl Call<'_> {
    /// Gives an `async fn`'s future, for whose output `give` will make the results.
    ///
    /// # Errors
    /// If Lua has no memory for it.
    pub fn give_future<T: MaybeSend + 'static>(
        &self,
        future: impl Future<Output = T> + MaybeSend + 'static,
        give: fn(&Call<'_>, T) -> Results,
    ) -> Results {
        let future = Box::pin(async move {
            let output = future.await;
            Box::new(move |call: &Call<'_>| give(call, output)) as Delivery
        });
        self.stack.push_mlua(Started { entry: self.entry, future: Contained(Some(future)) }).map(|()| 1)
    }
}

/// The async function that takes a [`Started`], and whether the caller can yield.
pub(crate) fn waiter(lua: &Lua) -> mlua::Result<Function> {
    lua.create_async_function(|lua, (started, can_yield): (AnyUserData, bool)| {
        // The state owns this future, so a strong reference would keep it open for ever.
        let (lua, started) = (lua.weak(), started.take::<Started>());
        async move {
            let mut started = started?;
            let outcome = std::future::poll_fn(|context| match started.poll(&lua, context) {
                Poll::Pending if !can_yield => Poll::Ready(Err(Fault::failed(CANNOT_WAIT))),
                polled => polled,
            });
            let outcome = Contained(Some(outcome.await));
            Ok(Finished { entry: started.entry, outcome })
        }
    })
}

const CANNOT_WAIT: &str = "an async function cannot wait here; call it from a script that Rust runs with `call_async` \
                           or `exec_async`, and not from inside `Callback::call` or a metamethod";

/// How many nested native calls a poll counts as. A future may await a script that starts another, and each such
/// round takes several times the C stack of a plain call.
const POLL_DEPTH: u32 = 4;

impl Started {
    fn poll(&mut self, lua: &WeakLua, context: &mut Context<'_>) -> Poll<Outcome<Delivery>> {
        let lua = lua.try_upgrade();
        let (Some(state), Some(future)) = (lua.as_ref().and_then(State::of), &mut self.future.0) else {
            return Poll::Ready(Err(Fault::failed("the Lua state is closing")));
        };
        let depth = state.depth.get();
        if depth >= MAX_DEPTH {
            return Poll::Ready(Err(too_deep()));
        }
        state.depth.set(depth + POLL_DEPTH);
        let polled = catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context)));
        state.depth.set(depth);
        polled.map_or_else(|payload| Poll::Ready(Err(Fault::panicked(payload))), |polled| polled.map(Ok))
    }
}

/// Takes the first argument of the original call, which `chain` returns, and then a [`Finished`].
pub(crate) static FINISH: Entry = Entry::builtin("await", Role::Call, None, finish);

fn finish(call: &Call<'_>) -> Results {
    let finished = call.arguments().last().ok_or_else(|| Fault::failed("there is nothing to finish"))?;
    let Finished { entry, mut outcome } = finished.to_mlua::<AnyUserData>()?.take()?;
    let results = call.stack.contain(|| outcome.0.take().expect("only dropping it leaves it empty")?(call));
    results.map_err(|fault| fault.awaited_in(entry))
}
