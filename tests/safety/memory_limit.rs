//! Every allocation fails in its turn. Each run ends in success or an error, and leaves the state working.

use tolua_runtime::cocos::drain_pool;
use tolua_runtime::memory::collect_cycles;
use tolua_runtime::mlua::{Function, Value};
use tolua_runtime::prelude::*;

use crate::specimen::{bindings, specimens, tokens};
use crate::support::run;

/// `LuaJIT` miscounts its memory when it fails to make a closure with upvalues, and a debug build of it then aborts on
/// closing. So it is spared the last of these, and the others capture nothing.
const FEATURES: [&str; 18] = [
    "local item = Item:new() item.mark = {} tolua.takeownership(item)",
    "local item = game.Sword() item.at.x = (item.at + item.at).x",
    "Item():echo('a', ('b'):rep(300), { label = 'c', branches = { { branches = { {} } } } })",
    "Item.spawn(3)",
    "Item.lengths({ 1 }, { nil, 2 }, { a = { 1 }, b = {} })",
    "Item.grow('a', { 'b' })",
    "Item.count('a', { b = 1 }) Item.count('a', {}, Item.spread('a', 100))",
    "local item = Item() item.tags = { 'a' } item.tags[2] = 'b' for _ in item:each_tag() do end",
    "for _ in Item.tokens(2) do end Item.pick('a', { 'b' })",
    "local item = Item() item.prices.a = { x = 1 } item.prices.a.x = 2",
    "local item = Item() item.order = { kind = 'Say', value = 'a' } item.tree.branches[1] = { label = item.order.value }",
    "item = Item() item.on_event = function() return tolua.type(item) .. 1 end item.path[1] = item.at item:fire()",
    "do local a, b = Item(), Item() a.children[1], b.parent, a.on_drop = b, a, gc end collectgarbage()",
    "Item.through_mlua('a', function() return {} end) Item.lend(function(item) item.at.x, item.tags[1] = 1, 2 end)",
    "local item = Item() function item:describe() return self.token .. 1 end item:ask()",
    "local counted = Counted:create() counted:retain() counted.mark = tolua.type(counted) counted:release()",
    "pcall(Item.fire, 1) pcall(Item.explode, Item(), 'a')",
    "class('Knife', function() return Item() end).new() for _ in Item().prices() do end",
];

pub fn is_about_memory(error: &mlua::Error) -> bool {
    ["memory", "no room", "stack overflow", "error in error handling"]
        .iter()
        .any(|cause| error.to_string().contains(cause))
}

/// Gives `work` a few more bytes each time, until it succeeds.
fn sweep(lua: &Lua, work: &Function) {
    for room in (0..).step_by(136) {
        lua.gc_collect().unwrap();
        lua.set_memory_limit(lua.used_memory() + room).unwrap();
        let outcome = work.call::<()>(());
        lua.set_memory_limit(0).unwrap();
        match outcome {
            Ok(()) => return,
            Err(error) => assert!(is_about_memory(&error) && room < 1 << 16, "with {room} bytes: {error}"),
        }
    }
}

fn sweep_features(wrap: impl Fn(&str) -> String) {
    for &feature in &FEATURES[..FEATURES.len() - usize::from(cfg!(feature = "luajit"))] {
        let lua = specimens();
        sweep(&lua, &lua.load(wrap(feature)).set_name(feature).into_function().unwrap());
        run(&lua, feature);
        drain_pool(&lua);
        collect_cycles(&lua).unwrap();
        drop(lua);
        assert_eq!(tokens(), 0, "{feature}");
    }
}

#[test]
fn every_feature_survives_each_limit() {
    sweep_features(str::to_owned);
}

/// A coroutine's stack is small, so growing it fails too.
#[test]
fn every_feature_survives_each_limit_in_a_coroutine() {
    sweep_features(|feature| format!("coroutine.wrap(function() {feature} end)()"));
}

#[test]
fn installing_survives_each_limit_and_can_be_done_again() {
    for room in (0..).step_by(136) {
        let lua = new_lua();
        lua.gc_collect().unwrap();
        lua.set_memory_limit(lua.used_memory() + room).unwrap();
        let outcome = bindings().install(&lua);
        lua.set_memory_limit(0).unwrap();
        bindings().install(&lua).unwrap_or_else(|error| panic!("after a failure with {room} bytes: {error}"));
        for name in ["game.Sword", "const game.Sword"] {
            assert!(lua.named_registry_value::<Value>(name).unwrap().is_table(), "no '{name}' with {room} bytes");
        }
        run(&lua, &FEATURES.map(|feature| format!("do {feature} end")).join("\n"));
        drop(lua);
        assert_eq!(tokens(), 0);
        match outcome {
            Ok(()) => return,
            Err(error) => assert!(is_about_memory(&error), "with {room} bytes: {error}"),
        }
    }
}

/// The registry and the table of slots grow several times on the way.
#[test]
fn a_failure_to_keep_one_callback_loses_no_other() {
    let lua = specimens();
    let script = "items, count = {}, 0
        for index = 1, 300 do items[index] = Item() items[index].handler = function() return 'from ' .. index end end
        return function() items[count + 1].on_event = items[count + 1].handler count = count + 1 end";
    let keep_next: Function = lua.load(script).eval().unwrap();
    for _ in 0..300 {
        lua.gc_stop();
        for room in (0..).step_by(256) {
            lua.set_memory_limit(lua.used_memory() + room).unwrap();
            let outcome = keep_next.call::<()>(());
            lua.set_memory_limit(0).unwrap();
            run(
                &lua,
                "for index = math.max(count - 30, 1), count do assert(items[index].on_event == items[index].handler) end",
            );
            if outcome.is_ok() {
                break;
            }
        }
    }
    run(&lua, "gc() for index, item in ipairs(items) do eq(item:fire(), 'from ' .. index) end");
}

#[test]
fn collecting_cycles_and_closing_survive_each_limit() {
    for room in (0..2000).step_by(40) {
        let lua = specimens();
        let script = "kept = Item() for _ = 1, 3 do
              local a, b = Item(), Item() a.children[1], b.parent, a.on_drop = b, a, function() b.n = {} end
            end
            kept.children[1], kept.on_event = Item(), function() return kept.children[1].token end";
        run(&lua, script);
        lua.set_memory_limit(lua.used_memory() / 2 + room * 20).unwrap();
        drop(collect_cycles(&lua));
        lua.set_memory_limit(0).unwrap();
        run(&lua, "gc() eq(kept:fire(), 'token')");
        lua.set_memory_limit(lua.used_memory() + room).unwrap();
        drop(lua);
        assert_eq!(tokens(), 0, "with {room} bytes");
    }
}
