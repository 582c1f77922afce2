//! Finding leaks, and choosing when cycles are collected.
//!
//! An object whose callback captures it, or whose child's peer refers to it, is on a cycle through both heaps. Those
//! are collected along with Lua's own garbage, with no call from anybody. The collector sees the `Obj` and `Callback`
//! fields of a class, also inside `Option`, `Box`, tuples, the standard collections, and types that derive `LuaClass`
//! or `LuaTrace`. Anything else, such as a `RefCell`, an `Rc` or a Rust closure, counts as holding from outside.

use std::collections::BTreeMap;

use mlua::Lua;

use crate::Result;
use crate::raw::{State, with_stack};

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
        state.settle_cycles(lua)?;
    }
    Ok(())
}

/// With `false`, cycles are looked for only in [`collect_cycles`], for an engine that wants to choose the moment.
///
/// # Errors
/// If Lua runs out of memory.
pub fn set_automatic_cycle_collection(lua: &Lua, automatic: bool) -> Result<()> {
    Ok(State::get_or_create(lua)?.set_manual_cycles(lua, !automatic)?)
}
