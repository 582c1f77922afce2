//! What the model test has found: objects that are used after the collector has given them up.

use tolua_runtime::prelude::*;

use crate::specimen::{Item, check, specimens, tokens};
use crate::support::{eval, run};

/// Runs `body` in a finalizer that comes before those of `parent` and `child`, which are on a cycle.
fn before_their_finalizers(body: &str, afterwards: &str) {
    check(&format!(
        r"
        local outcome, dropped
        coroutine.wrap(function()
          local parent, child = Item(), Item()
          parent.children[1], child.parent, child.hp = child, parent, 5
          parent.on_event = function() return parent.token end
          parent.on_drop = function() dropped = true end
          gc()
          child.ghost = on_collect(function() outcome = {{ pcall(function() {body} end) }} end)
        end)()
        gc()
        eq(outcome, {{ true }})
        {afterwards}
        "
    ));
}

#[test]
fn a_finalizer_finds_the_callbacks_of_garbage() {
    before_their_finalizers("eq(parent:fire(), 'token')", "");
    before_their_finalizers("eq(parent.on_event(), 'token')", "");
}

#[test]
fn a_finalizer_finds_the_children_of_garbage() {
    before_their_finalizers("assert(rawequal(parent.children[1], child) and child.hp == 5)", "");
}

#[test]
fn garbage_that_a_finalizer_deletes_has_its_callbacks_in_its_destructor() {
    before_their_finalizers("parent:delete() assert(dropped)", "");
}

#[test]
fn garbage_that_a_finalizer_hands_to_rust_keeps_everything() {
    let intact = "gc() local parent = home.children[1] eq({ parent:fire(), parent.children[1].hp }, { 'token', 5 })";
    before_their_finalizers("home = Item() home.children[1] = parent", intact);
}

/// The child is woken while its parent, whose finalizer comes later, still looks like a holder from outside.
#[test]
fn a_cycle_goes_when_a_finalizer_has_used_one_part_of_it() {
    let lua = specimens();
    let script = "coroutine.wrap(function()
          local parent, child = Item(), Item()
          parent.children[1], child.children[1] = child, child
          gc()
          child.ghost = on_collect(function() child:fire() end)
        end)()
        gc() gc()";
    run(&lua, script);
    assert_eq!(tokens(), 0);
}

#[test]
fn a_weak_handle_reaches_a_resurrected_object_that_only_scripts_hold() {
    let lua = specimens();
    let script = "home = Item()
        coroutine.wrap(function()
          local item = Item()
          item.hp = 5
          on_collect(function() back, home.children[1] = item, item end)
        end)()
        gc()
        return back";
    let weak = eval::<Obj<Item>>(&lua, script).downgrade();
    run(&lua, "home.children[1] = nil gc()");
    lua.globals().set("found", weak.upgrade()).unwrap();
    run(&lua, "assert(rawequal(found, back) and found.hp == 5) found, back = nil gc()");
    assert!(weak.upgrade().is_none());
}
