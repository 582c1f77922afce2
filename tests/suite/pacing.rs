//! The collector's work comes in bounded steps, at moments that an engine can choose, and its books shrink again.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tolua_runtime::memory::{collect_cycles, collect_for, set_automatic_cycle_collection};
use tolua_runtime::prelude::*;

use crate::engine::{Widget, alive, collect, engine};
use crate::support::{eval, run, run_cases, state};

const CYCLES: &str = "for _ = 1, 3000 do local a = Widget() a.onClick = function() return a end end";

/// Calls `collect_for` until a cycle ends, and gives how many calls that took.
fn finish_cycle(lua: &Lua, budget: Duration) -> usize {
    (1..1_000_000).find(|_| collect_for(lua, budget).unwrap()).expect("the cycle ends")
}

#[test]
fn memory_cases_pass() {
    let lua = state(&crate::faults::bindings());
    let live = lua.create_function(|lua, class: String| {
        // On Luau they wait for the next bound call, which a case that only counts never makes.
        tolua_runtime::memory::run_finalizers(lua).map(|()| alive(&class))
    });
    lua.globals().set("live", live.unwrap()).unwrap();
    lua.globals().set("collect_cycles", lua.create_function(|lua, ()| collect_cycles(lua)).unwrap()).unwrap();
    run_cases(&lua, "faults/memory.lua");
}

#[test]
fn a_budget_alone_frees_cycles_while_the_collector_stays_stopped() {
    let lua = engine();
    set_automatic_cycle_collection(&lua, false).unwrap();
    lua.gc_collect().unwrap();
    lua.gc_stop();
    run(&lua, CYCLES);
    assert_eq!(alive("Widget"), 3000);
    assert!(finish_cycle(&lua, Duration::ZERO) > 5, "the work comes in steps");
    assert_eq!(alive("Widget"), 0);
    // Through the C API, Lua 5.1 does not tell that it was stopped.
    if cfg!(not(all(feature = "lua51", feature = "c-api-only"))) {
        run(&lua, "for _ = 1, 20000 do Widget() end");
        assert_eq!(alive("Widget"), 20_000);
    }
}

#[test]
fn an_ample_budget_ends_with_the_cycle() {
    for budget in [Duration::from_secs(3600), Duration::MAX] {
        let lua = engine();
        run(&lua, CYCLES);
        assert_eq!([(); 3].map(|()| finish_cycle(&lua, budget)), [1; 3]);
        assert_eq!(alive("Widget"), 0);
    }
}

#[cfg(any(feature = "lua54", feature = "lua55"))]
#[test]
fn a_budget_alone_keeps_up_with_garbage_that_has_grown_old() {
    let lua = engine();
    run(&lua, "collectgarbage('generational') collectgarbage('stop') ring = {}");
    for frame in 0..400 {
        run(&lua, &format!("local row = {{}} for i = 1, 50 do row[i] = Widget() end ring[{}] = row", frame % 10));
        assert_eq!(finish_cycle(&lua, Duration::MAX), 1);
        assert!(alive("Widget") < 5000);
    }
}

#[test]
fn a_destructor_may_ask_for_a_budget() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let lua = engine();
    let spend = lua.create_function(|lua, ()| collect_for(lua, Duration::MAX).map(|_| _ = CALLS.fetch_add(1, Relaxed)));
    lua.globals().set("spend", spend.unwrap()).unwrap();
    run(&lua, "for _ = 1, 10 do Widget().onDrop = spend end");
    collect(&lua);
    assert_eq!((CALLS.load(Relaxed), alive("Widget")), (10, 0));
}

#[test]
fn collections_in_a_row_free_any_number_of_objects_that_were_written_to() {
    let lua = engine();
    let script = "local all = {}
        for i = 1, 10000 do local a = Widget() a.onClick = function() return a end all[i] = a end
        for _, a in ipairs(all) do a.name = '' end";
    run(&lua, &format!("coroutine.wrap(function() {script} end)() if jit then jit.flush() end"));
    collect(&lua);
    assert_eq!(alive("Widget"), 0);
}

#[test]
fn a_large_parent_keeps_its_children_through_any_change_and_loses_those_it_drops() {
    let lua = engine();
    let add = "return function(parent, from, to)
          for i = from, to do
            local child = Widget()
            child.number, child.parent, child.onClick = i, parent, function() return child.number end
            parent:addChild(child)
          end
        end";
    let (parent, add) = (Obj::<Widget>::default(), eval::<mlua::Function>(&lua, add));
    let mut numbers = Vec::new();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..40 {
        let added = round * 1000..round * 1000 + random.i32(..600);
        add.call::<()>((&parent, added.start, added.end - 1)).unwrap();
        numbers.extend(added);
        for _ in 0..random.usize(..4) {
            collect_for(&lua, Duration::ZERO).unwrap();
        }
        let start = random.usize(..=numbers.len());
        let removed = start..random.usize(start..=numbers.len());
        parent.borrow_mut().children.drain(removed.clone());
        numbers.drain(removed);
        if random.bool() {
            run(&lua, "if jit then jit.flush() end");
            collect_cycles(&lua).unwrap();
            assert_eq!(alive("Widget"), numbers.len() + 1);
        }
        let clicks = parent.borrow().children.iter().map(|child| Widget::click(child).unwrap()).collect();
        assert_eq!(Some(&numbers), Option::as_ref(&clicks));
    }
    drop((parent, add));
    run(&lua, "if jit then jit.flush() end");
    collect(&lua);
    assert_eq!(alive("Widget"), 0);
}

#[test]
fn the_identity_map_still_serves_after_it_has_shrunk() {
    let lua = engine();
    run(&lua, "kept, sprite, before = Widget(), cc.Sprite:create(), Widget.tolua_ubox");
    run(&lua, "local all = {} for i = 1, 5000 do all[i] = Widget() end");
    collect_cycles(&lua).unwrap();
    let script = "assert(Widget.tolua_ubox ~= before and cc.Sprite.tolua_ubox == cc.Ref.tolua_ubox)
        local new, found = Widget(), 0
        for address, object in pairs(Widget.tolua_ubox) do
          assert((object == kept or object == new) and tolua.cast(address, 'Widget') == object)
          found = found + 1
        end
        return found";
    assert_eq!(eval::<i32>(&lua, script), 2);
}
