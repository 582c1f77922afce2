//! Each stated limit is an error, under a cap on Lua's memory and on a thread with a small stack.

use crate::specimen::{specimens, tokens};
use crate::support::run;

/// A sanitizer's frames are several times as large, so `.ci/sanitize` sets this.
fn stack_size() -> usize {
    std::env::var("RUST_MIN_STACK").map_or(2 << 20, |size| size.parse().unwrap())
}

/// `script` must raise an error that holds `text`, and leave the state working.
fn is_refused(script: &str, text: &str) {
    let test = || {
        let lua = specimens();
        lua.set_memory_limit(16 << 20).unwrap();
        run(&lua, &format!("local item = Item() fails(function() {script} end, {text:?}) eq(Item():ask(), 'token')"));
        drop(lua);
        assert_eq!(tokens(), 0);
    };
    let thread = std::thread::Builder::new().name(script.to_owned()).stack_size(stack_size());
    std::thread::scope(|scope| thread.spawn_scoped(scope, test).unwrap().join().unwrap());
}

/// Each calls `again` by way of Rust.
const ROUTES: [&str; 15] = [
    "item:reading(again)",
    "Item.through_mlua('a', again)",
    "Item.lend(again)",
    "item.describe = again item:ask()",
    "local it = Item() it.on_event = again it.path[1] = it.at",
    "item:echo('a', 'b', setmetatable({}, { __index = again }))",
    "Item['.get'].deep = again local _ = item.deep",
    "Item['.set'].deep = again item.deep = 1",
    "Item['.geti'] = again local _ = item[1]",
    "Item['.add'] = again local _ = item + 1",
    "Item['.call'] = again Item()",
    "tolua.setpeer(item, setmetatable({}, { __index = again })) local _ = item.deep",
    "tolua.setpeer(item, setmetatable({}, { __newindex = again })) item.deep = 1",
    "local it = Item() it.on_drop = function() if not failure then pcall(again) end end
        failure = select(2, pcall(it.delete, it)) or failure or 'stack overflow' error(failure, 0)",
    "local tree = setmetatable({}, { __index = again }) for _ = 1, 45 do tree = { branches = { tree } } end
        item:echo('a', 'b', tree)",
];

fn recursion(route: &str, wrap: &str) -> String {
    // The constructor is put back, for the check that the state still works.
    format!(
        "local call, again = Item['.call'] local function once() {route} end again = function() {wrap} end
        local _, error_text = pcall(again) Item['.call'] = call error(error_text, 0)"
    )
}

#[test]
fn endless_recursion_through_rust() {
    ROUTES.iter().for_each(|route| is_refused(&recursion(route, "once()"), "stack overflow"));
}

#[test]
fn endless_recursion_through_rust_and_coroutines() {
    // With the JIT on some routes are all Lua, and `LuaJIT` puts no bound on coroutines that resume each other.
    for route in ROUTES {
        let script = format!("if jit then jit.off() gc() end {}", recursion(route, "coroutine.wrap(once)()"));
        is_refused(&script, "stack overflow");
    }
}

/// A callback runs on the main thread, where Lua 5.4 counts C calls afresh.
#[test]
fn endless_recursion_with_many_c_calls_between_callbacks() {
    let wrap = "local function dive(depth)
          if depth == 0 then return once() end
          string.gsub('a', 'a', function() dive(depth - 1) end)
        end
        coroutine.wrap(dive)(20)";
    is_refused(&recursion(ROUTES[0], wrap), "stack overflow");
}

#[test]
fn cyclic_and_deep_tables() {
    is_refused("local tree = { branches = {} } tree.branches[1] = tree item.tree = tree", "nest at most");
    is_refused(
        "local tree = {} for _ = 1, 10000 do tree = { branches = { tree } } end item.tree = tree",
        "nest at most",
    );
    let grow = "local tree = item.tree while true do tree.branches[1] = {} tree = tree.branches[1] end";
    is_refused(grow, "nest at most");
}

#[test]
fn a_small_table_that_expands_without_bound() {
    let shared = "local row, rows = {}, {} for index = 1, 5000 do row[index], rows['k' .. index] = 1, row end";
    // The first list spends most of the allowance cheaply.
    is_refused(&format!("{shared} Item.lengths({{}}, {{ n = 2^24 - 20000 }}, rows)"), "at most 16777216");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow; .ci/run runs it in release")]
fn at_full_size_tables_that_are_shared_exponentially() {
    is_refused("local tree = {} for _ = 1, 40 do tree = { branches = { tree, tree } } end Item.weigh(tree)", "at most");
}

#[test]
fn absurd_lengths() {
    is_refused("Item.lengths({}, { n = 2^53 }, {})", "at most 16777216");
    is_refused("Item.lengths({}, { [2^40] = 1 }, {})", "at most 16777216");
    // Its border is found by doubling, so `#` gives a billion.
    let sparse = "local list = { [1] = 1, [2] = 1 } for power = 29, 2, -1 do list[2^power] = 1 end
        if #list < 2^24 then error('at most 16777216') end";
    is_refused(&format!("{sparse} Item.lengths(list, {{}}, {{}})"), "at most 16777216");
    is_refused("item.path[2^40] = item.at", "out of range");
    is_refused("Item.spread('a', 2000000)", "no room");
    is_refused("local _, text = pcall(item.endless, item) collectgarbage() error(text, 0)", "memory");
}

#[test]
fn circular_chains() {
    for access in ["local _ = sword.missing", "sword.missing = 1", "local _ = sword[1]", "local _ = sword + 1"] {
        let script = format!(
            "local sword, base = game.Sword(), getmetatable(Item) setmetatable(Item, game.Sword)
            local _, text = pcall(function() {access} end) setmetatable(Item, base) error(text, 0)"
        );
        is_refused(&script, "circular");
    }
    is_refused("tolua.setpeer(item, setmetatable({}, { __index = item })) local _ = item.missing", "stack overflow");
    is_refused("local peer = {} peer.__index = peer tolua.setpeer(item, setmetatable(peer, peer)) item:ask()", "loop");
    is_refused("local proxy = {} proxy['.c_instance'] = proxy Item.fire(proxy)", "fire");
}
