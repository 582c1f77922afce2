//! Finding leaks, and choosing when cycles are collected.
//!
//! An object whose callback captures it, or whose child's peer refers to it, is on a cycle through both heaps. Those
//! are collected along with Lua's own garbage, with no call from anybody. The collector sees the `Obj` and `Callback`
//! fields of a class, also inside `Option`, `Box`, tuples, the standard collections, and types that derive `LuaClass`
//! or `LuaTrace`. Anything else, such as a `RefCell`, an `Rc` or a Rust closure, counts as holding from outside.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use mlua::Lua;

use crate::Result;
use crate::raw::{State, locked, with_stack};

/// How many objects of each class are alive on this thread, by type name. Values and views are not objects.
///
/// With the `send` feature objects belong to no thread, and this counts the whole process's.
#[must_use]
pub fn live_objects() -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    for (class, count) in crate::object::alive() {
        *counts.entry(class.name).or_default() += count;
    }
    counts
}

/// Drops the objects that the collector has given up. Only Luau leaves any: there they wait for the next native call
/// or new object, or for this.
///
/// # Errors
/// If Lua runs out of memory.
pub fn run_finalizers(lua: &Lua) -> Result<()> {
    let Some(state) = State::of(lua) else { return Ok(()) };
    Ok(with_stack(lua, state, |stack| {
        stack.run_finalizers();
        Ok(())
    })?)
}

/// Runs a full garbage collection that also frees every cycle, now.
///
/// # Errors
/// If Lua runs out of memory.
pub fn collect_cycles(lua: &Lua) -> Result<()> {
    let state = State::get_or_create(lua)?;
    // The first collection ends any that is under way, so that no finalizer is still to come.
    for _ in 0..2 {
        lua.gc_collect()?;
        run_finalizers(lua)?;
        with_stack(lua, state, |stack| state.gc.settle(stack))?;
    }
    Ok(())
}

/// Collects in small steps until `budget` has been spent, or until a cycle of the collector ends, which gives true.
///
/// Call it between frames with the time that is left: work that is done here is not done in the middle of a frame. It
/// takes at least one step, and also works while the collector is stopped. One step of Lua's in each cycle, the end of
/// marking, cannot be divided and may overrun the budget.
///
/// # Errors
/// If Lua runs out of memory, or if a finalizer raises on a VM that passes that on.
pub fn collect_for(lua: &Lua, budget: Duration) -> Result<bool> {
    let (deadline, state) = (Instant::now().checked_add(budget), State::get_or_create(lua)?);
    Ok(with_stack(lua, state, |stack| state.gc.collect_until(stack, deadline))?)
}

/// With `false`, cycles are looked for only in [`collect_cycles`] and [`collect_for`], for an engine that wants to
/// choose the moment.
///
/// # Errors
/// If Lua runs out of memory.
pub fn set_automatic_cycle_collection(lua: &Lua, automatic: bool) -> Result<()> {
    let state = State::get_or_create(lua)?;
    locked(lua, || state.gc.set_manual(!automatic));
    Ok(())
}
