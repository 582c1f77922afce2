//! Cycles through both heaps are freed, and nothing that is alive loses anything.

use tolua_runtime::cocos::drain_pool;
use tolua_runtime::memory::{collect_cycles, set_automatic_cycle_collection};
use tolua_runtime::prelude::*;

use crate::engine::{Widget, WidgetExt, alive, collect, engine, logged};

/// Each makes a cycle through `a`.
const CYCLES: [&str; 9] = [
    "a.onClick = function() return a end",
    "local b = Widget() a:addChild(b) b.onClick = function() return a end",
    "local b = Widget() a:addChild(b) b.parent = a",
    "local b = Widget() a.named.b = b b.parent = a",
    "a:behave(function() return a end)",
    "a:addHelper(function() return a end)",
    "a:addChild(a)",
    "local b = Widget() a:addChild(b) b:addChild(a)",
    "local b, c = Widget(), Widget() c:addChild(b) b:addChild(a) a.onClick = function() return c end",
];

#[test]
fn are_freed_by_ordinary_collections() {
    for cycle in CYCLES {
        let lua = engine();
        lua.load(format!("local a = Widget() {cycle}")).exec().unwrap();
        collect(&lua);
        assert_eq!(alive("Widget"), 0, "{cycle}");
    }
}

#[test]
fn live_while_a_script_or_rust_holds_them_and_no_longer() {
    for cycle in CYCLES {
        let lua = engine();
        lua.load(format!("local a = Widget() a.mark = 1 {cycle} held = a")).exec().unwrap();
        let count = alive("Widget");
        collect(&lua);
        let handle: Obj<Widget> = lua.load("local a = held held = nil return a").eval().unwrap();
        collect(&lua);
        handle.borrow_mut().name.clear();
        collect(&lua);
        assert_eq!(alive("Widget"), count, "{cycle}");
        assert_eq!(lua.load("return (...).mark").call::<i32>(handle).unwrap(), 1, "{cycle}");
        collect(&lua);
        assert_eq!(alive("Widget"), 0, "{cycle}");
    }
}

#[test]
fn are_freed_when_the_state_closes() {
    for cycle in CYCLES {
        engine().load(format!("local a = Widget() {cycle} held = a")).exec().unwrap();
        assert_eq!(alive("Widget"), 0, "{cycle}");
    }
}

#[test]
fn counted_objects_on_a_cycle_are_freed_too() {
    let lua = engine();
    lua.load("local a, b = cc.Node:create(), cc.Node:create() a:addChild(b) b:addChild(a) b.onTouch = function() return a end").exec().unwrap();
    drain_pool(&lua);
    collect(&lua);
    assert_eq!(alive("cc.Node"), 0);
}

#[test]
fn a_handle_or_callback_cloned_out_of_a_published_object_keeps_what_it_needs() {
    let lua = engine();
    let script = "local a, b = Widget(), Widget() a:addChild(b) b.hp = 5 b.onClick = function() return b.hp end
        a.onClick = function() return 6 end return a";
    let parent: Obj<Widget> = lua.load(script).eval().unwrap();
    collect(&lua);
    let (child, callback) = (parent.borrow().children[0].clone(), parent.borrow().on_click.clone().unwrap());
    drop(parent);
    collect(&lua);
    assert_eq!((alive("Widget"), child.click().unwrap(), callback.call(()).unwrap()), (1, Some(5), 6));
}

#[test]
fn what_tracing_cannot_see_counts_as_held() {
    let lua = engine();
    let widget: Obj<Widget> =
        lua.load("local a = Widget() a.hp = 3 a:hide(function() return a.hp end) return a").eval().unwrap();
    let weak = widget.downgrade();
    drop(widget);
    collect(&lua);
    assert_eq!(weak.upgrade().unwrap().click().unwrap(), Some(3));
}

#[test]
fn a_parent_is_dropped_first_and_its_destructor_finds_everything_alive() {
    for order in ["local a, b = Widget('a'), Widget('b')", "local b, a = Widget('b'), Widget('a')"] {
        let lua = engine();
        let script =
            "a:addChild(b) b.parent = a b.onClick = function() return 4 end a.onDrop = function() seen = b:click() end";
        lua.load(format!("{order} {script}")).exec().unwrap();
        collect(&lua);
        assert_eq!(logged(), "drop a with 1, drop b with 0");
        assert_eq!(lua.globals().get::<i32>("seen").unwrap(), 4);
    }
}

#[test]
fn a_child_that_a_destructor_hands_on_lives_with_its_peer() {
    let lua = engine();
    let script = "home = Widget() local a, b = Widget(), Widget() a:addChild(b) b.hp = 2 a.onDrop = function() home:addChild(b) end";
    lua.load(script).exec().unwrap();
    (0..2).for_each(|_| collect(&lua));
    assert_eq!(lua.load("return home.children[1].hp").eval::<i32>().unwrap(), 2);
    lua.load("home = nil").exec().unwrap();
    (0..2).for_each(|_| collect(&lua));
    assert_eq!(alive("Widget"), 0);
}

#[test]
fn an_object_that_no_script_has_seen_still_dies_with_its_last_handle() {
    let lua = engine();
    let widget: Obj<Widget> =
        lua.load("local a = Widget() a:addHelper(function() return 1 end) return a").eval().unwrap();
    collect(&lua);
    widget.borrow_mut().children.clear();
    assert_eq!(alive("Widget"), 1);
}

#[test]
fn an_engine_can_choose_the_moment() {
    let lua = engine();
    set_automatic_cycle_collection(&lua, false).unwrap();
    lua.load(CYCLES.map(|cycle| format!("do local a = Widget() {cycle} end")).join("\n")).exec().unwrap();
    let count = alive("Widget");
    collect(&lua);
    assert_eq!(alive("Widget"), count);
    collect_cycles(&lua).unwrap();
    assert_eq!(alive("Widget"), 0);
}

#[test]
fn making_and_dropping_cycles_keeps_memory_flat() {
    let batches = if cfg!(debug_assertions) { 30 } else { 1000 };
    for cycle in CYCLES {
        let lua = engine();
        let churn = lua.load(format!("for _ = 1, 1000 do local a = Widget() {cycle} end")).into_function().unwrap();
        for batch in 0..batches {
            churn.call::<()>(()).unwrap();
            let (objects, bytes) = (alive("Widget"), lua.used_memory());
            assert!(
                objects < 15_000 && bytes < 6_000_000,
                "{objects} objects, {bytes} bytes in batch {batch} of {cycle}"
            );
        }
    }
}

#[test]
fn a_chain_of_a_hundred_thousand_is_dropped_without_overflowing_the_stack() {
    let lua = engine();
    lua.load("local top = Widget() for _ = 1, 100000 do local next = Widget() next:addChild(top) top = next end")
        .exec()
        .unwrap();
    collect(&lua);
    assert_eq!(alive("Widget"), 0);
    let mut top = Obj::<Widget>::default();
    for _ in 0..100_000 {
        let next = Obj::<Widget>::default();
        next.borrow_mut().children.push(top);
        top = next;
    }
    drop(top);
    assert_eq!(alive("Widget"), 0);
}
