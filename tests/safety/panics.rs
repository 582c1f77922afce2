//! A panic is a Lua error wherever a script is waiting, and never aborts the process.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tolua_runtime::cocos::drain_pool;

use crate::specimen::{at_both_paces, check, tokens};
use crate::support::run;

#[test]
fn in_a_method_or_a_conversion() {
    check(
        r#"
        local item = Item("panic on clone")
        fails(function() item:explode("a") end, "in a method")
        fails(function() return item.token end, "in a clone")
        fails(function() item:echo("a", "b", { label = "c", branches = { { label = "panic" } } }) end, "in a conversion")
        fails(function() item:echo("a", "b", { branches = { { label = "panic on return" } } }) end, "in a conversion")
        fails(function() item:echo("panic on return", "b", {}) end, "in a conversion")
        item.token = "whole"
        eq(item:ask(), "whole")
        "#,
    );
}

#[test]
fn in_a_destructor_by_every_route() {
    check(
        r#"
        local item, parent, counted = Item("bomb"), Item(), Counted:create("bomb")
        fails(function() item:delete() end, "in a destructor")
        item = Item("bomb")
        fails(function() item:reading(function() item:delete() end) end, "in a destructor")
        fails(function() Item("bomb").token = "defused" end, "in a destructor")
        Item("bomb")
        parent.children = { Item("bomb"), Item("bomb"), parent }
        parent = nil
        gc()
        Item:new("bomb") Item:new("bomb") counted:retain()
        "#,
    );
}

#[test]
fn in_several_destructors_at_once() {
    at_both_paces(|lua| {
        run(lua, "for _ = 1, 3 do Counted:create('bomb') end");
        assert!(catch_unwind(AssertUnwindSafe(|| drain_pool(lua))).is_err());
        assert_eq!(tokens(), 0);
    });
}

#[test]
fn in_a_destructor_while_another_panic_unwinds() {
    check(
        r#"
        local item = Item("bomb")
        fails(function() item:reading(function() item:delete() return Item():explode("a") end) end, "panicked")
        "#,
    );
}

#[test]
fn in_every_destructor_of_a_long_chain() {
    let script = "local top = Item('bomb')
        for _ = 1, 500 do local next = Item('bomb') next.children = { top, Item('bomb') } top = next end
        gc() top.children[3] = top top = nil gc()";
    run(&crate::specimen::specimens(), script);
    assert_eq!(tokens(), 0);
}
