//! A call from Rust into a script that may wait.

use mlua::{Function, Lua, MultiValue, Value};

use super::errors;
use crate::convert::{Push, Returned};
use crate::gc::HeldValue;
use crate::raw::{Outcome, Slot, Stack};

/// The registry key of what `call_async.lua` returns.
const CATCH: &str = "tolua_runtime.call_async";

/// The function through which such calls are made. It keeps the globals that it needs from the first time on.
pub(crate) fn catcher(lua: &Lua) -> mlua::Result<Function> {
    if let Some(catch) = lua.named_registry_value(CATCH)? {
        return Ok(catch);
    }
    // SAFETY: the function takes any arguments, and owns nothing.
    let report = unsafe { lua.create_c_function(errors::report) }?;
    let source = lua.load(include_str!("call_async.lua")).set_name("=tolua");
    let catch: Function = source.call((report, !cfg!(feature = "lua51")))?;
    lua.set_named_registry_value(CATCH, &catch)?;
    Ok(catch)
}

/// Holds no strong reference to the state while it waits, since the state may own this future.
pub(crate) async fn call<A: Push<M>, R: Returned<N>, M, N>(function: &HeldValue, arguments: A) -> mlua::Result<R> {
    let waiting = function.enter(|stack| {
        let first = stack.top() + 1;
        function.push(stack)?;
        arguments.spread(stack)?;
        let values = <MultiValue as Returned<()>>::gather(Slot { stack, index: first })?;
        Ok(catcher(&stack.state.lua()?)?.call_async::<(bool, MultiValue)>(values))
    })?;
    let (succeeded, values) = waiting.await?;
    Ok(function.enter(|stack| if succeeded { results(stack, values) } else { failure(stack, values) })?)
}

fn results<R: Returned<N>, N>(stack: &Stack<'_>, mut values: MultiValue) -> Outcome<R> {
    let first = Slot { stack, index: stack.top() + 1 };
    if let Ok(width) = usize::try_from(R::WIDTH) {
        values.resize(width, Value::Nil);
    }
    values.spread(stack)?;
    crate::convert::gather_results(first)
}

fn failure<R>(stack: &Stack<'_>, mut values: MultiValue) -> Outcome<R> {
    stack.push_mlua(values.pop_front())?;
    let report = values.front().and_then(Value::as_string).map(mlua::LuaString::to_string_lossy);
    Err(stack.pop_reported_error(report))
}
