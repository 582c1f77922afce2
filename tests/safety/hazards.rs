//! The ways in which a binding over the C API goes wrong, each with the collector at both paces.

use tolua_runtime::mlua::{AnyUserData, Table, ffi};
use tolua_runtime::prelude::*;

use crate::specimen::{Item, at_both_paces, bindings, check, collect_at_every_chance, specimens, tokens};
use crate::support::{eval, run};

#[test]
fn the_eager_collector_does_run_at_every_chance() {
    let lua = specimens();
    collect_at_every_chance(&lua);
    let script = "local cycles = 0
        local function arm() on_collect(function() cycles = cycles + 1 arm() end) end
        arm() for _ = 1, 100 do Item() end return cycles";
    assert!(eval::<u32>(&lua, script) >= 50);
}

#[test]
fn an_error_jumps_over_no_frame_that_owns_something() {
    check(
        r#"
        local item, trap = Item(), setmetatable({}, { __index = function() error("trapped") end })
        fails(function() item:echo("a", "b", trap) end, "trapped")
        fails(function() item:echo("a", "b", { label = "c", branches = { { label = "d" }, trap } }) end, "trapped")
        fails(function() item:echo("a", "b", {}, "surplus") end, "argument #5")
        fails(function() Item.pick("a", true) end, "pick")
        fails(function() Item.spread("a", 2000000) end, "no room")
        fails(function() Item.through_mlua("a", function() error("thrown") end) end, "thrown")
        eq(tolua.type(select(2, pcall(Item.lend, error))), "Item")
        item.on_event = function() coroutine.yield() end
        fails(function() item:fire() end, "yield")
        item.on_event = function() error({ code = 7 }) end
        eq({ pcall(function() item.path[1] = { x = 1 } end) }, { false, { code = 7 } })
        eq(#item.path, 1)
        "#,
    );
}

#[test]
fn errors_and_panics_cross_each_others_frames() {
    check(
        r#"
        local item = Item()
        local function nest(depth, innermost)
          if depth == 0 then return innermost() end
          local function deeper() nest(depth - 1, innermost) end
          if depth % 2 == 0 then item:reading(deeper) else Item.through_mlua("a", deeper) end
        end
        fails(function() nest(4, function() Item():explode("a") end) end, "in a method")
        fails(function() nest(4, function() error("innermost") end) end, "innermost")
        item.at.x = 1
        "#,
    );
}

#[test]
fn a_finalizer_may_do_anything_inside_any_allocation() {
    for meddling in [
        "victim:delete()",
        "getmetatable(victim).__gc(victim)",
        "victim.path, victim.prices, victim.children, victim.tree = {}, {}, {}, {}",
        "tolua.setpeer(victim, nil) victim.mark = victim.at",
        "victim.on_event = nil tolua.releaseownership(victim)",
    ] {
        check(&format!(
            r#"
            for delay = 1, 24, 2 do
              local victim, left = Item(), delay
              local function arm()
                on_collect(function()
                  left = left - 1
                  if left > 0 then arm() elseif left == 0 then pcall(function() {meddling} end) end
                end)
              end
              arm()
              pcall(function()
                victim.path, victim.prices.a, victim.children[1] = {{ {{ x = 1 }} }}, {{ x = 2 }}, Item()
                victim.on_event = function() return victim.token end
                victim.path[1].mark = victim.prices.a + victim.path[1]
                victim.tree.branches[1] = select(3, victim:echo("a", "b", victim.tree))
                victim.children[1].parent = victim:fire()
              end)
              left = -1
            end
            "#
        ));
    }
}

#[test]
fn any_function_of_a_class_table_takes_any_values() {
    let script = r#"
        local functions = {}
        for _, class in ipairs({ Item, Item[".get"], Item[".set"], Point, Counted, tolua, getmetatable(Item().path) }) do
          for name, value in next, class do
            if type(value) == "function" and name ~= "endless" then functions[#functions + 1] = value end
          end
        end
        for _, call in ipairs(functions) do
          local dead = Item()
          local orphan = dead.at
          dead:delete()
          local values = { Item(), dead, orphan, Item().path, Item():each_tag(), Counted:create(), io.stdout,
            setmetatable({}, Item), 1, "at" }
          pcall(call)
          for first = 1, #values do
            for second = first % STRIDE + 1, #values, STRIDE do pcall(call, values[first], values[second], values[first]) end
          end
        end
        eq(Item("whole").token, "whole")"#;
    let stride = std::cell::Cell::new(1);
    at_both_paces(|lua| run(lua, &script.replace("STRIDE", &stride.replace(10).to_string())));
}

#[test]
fn a_finalizer_may_be_called_early_twice_or_never() {
    check(
        r#"
        local item, busy, finalize = Item(), Item(), Item.__gc
        local view = item.at
        finalize(item) finalize(item) finalize(view)
        fails(function() return view.x end, "destroyed")
        busy.at.x = 3
        eq(busy:reading(function() finalize(busy) gc() end), 3)
        rawset(Item, "__gc", nil)
        local parent = Item()
        parent.children[1], parent.on_event = Item(), function() return parent end
        parent = nil
        gc()
        "#,
    );
}

#[test]
fn a_resurrected_object_is_dead_and_harmless() {
    check(
        r#"
        local back
        coroutine.wrap(function()
          local both = {}
          both.finalizer = on_collect(function() back = both end)
          both.item = Item()
          both.view = both.item.at
        end)()
        gc()
        fails(function() back.item:fire() end, "destroyed")
        fails(function() return back.view.x end, "destroyed")
        "#,
    );
}

#[test]
fn nothing_that_a_script_writes_to_the_identity_map_is_trusted() {
    check(
        r#"
        local parent, child = Item(), Item("child")
        parent.children[1] = child
        for _, forged in ipairs({ io.stdout, parent, parent.at, 1, Counted:create() }) do
          local addresses = {}
          for address in next, Item.tolua_ubox do addresses[#addresses + 1] = address end
          for _, address in ipairs(addresses) do
            Item.tolua_ubox[address] = forged
            local found = tolua.cast(address, "Item")
            assert(found == nil or rawequal(found, parent))
          end
          gc()
          assert(rawequal(parent.children[1], child))
        end
        "#,
    );
}

#[test]
fn mlua_knows_which_coroutine_is_running() {
    check(
        r#"
        local item = Item()
        item.on_event = coroutine.wrap(function()
          local running = coroutine.running()
          eq(Item.through_mlua("a", function(thread) return thread == running end), { true })
          return (item:echo("from a coroutine", "b", {}))
        end)
        eq(item:fire(), "from a coroutine")
        "#,
    );
}

#[test]
fn objects_and_callbacks_use_none_of_mluas_stack_slots() {
    let lua = specimens();
    let make: Callback<(), Obj<Item>> =
        eval(&lua, "return function() local it = Item() it.on_event, it.n = gc, 1 return it end");
    let held: Vec<_> = (0..10_000).map(|_| make.call(()).unwrap()).collect();
    collect_at_every_chance(&lua);
    assert_eq!(lua.load("return (...).n").call::<i32>(&held[0]).unwrap(), 1);
}

#[test]
fn finalizers_may_use_everything_while_the_state_closes() {
    let script = r#"
        local item = ITEM
        return on_collect(function()
          local item = item or Item()
          for _, use in ipairs({
            function() item.at.x = #item.path end,
            function() item.on_event = print end,
            function() item.children[1] = Item:new() end,
            function() Counted:create():retain() end,
            function() Item.through_mlua("a", tostring) end,
            function() for _ in Item.tokens(2) do end end,
            function() item:ask() item:delete() end,
          }) do pcall(use) end
        end)"#;
    at_both_paces(|lua| {
        for item in ["nil", "Item()"] {
            run(lua, &format!("kept = {{ kept, (function() {} end)() }}", script.replace("ITEM", item)));
        }
    });

    // This one is older than the bindings, so it runs after they have gone.
    let lua = new_lua();
    let early = "local function late() pcall(Item) pcall(function() return item.at.x + view.x end) end
        if newproxy then kept = newproxy(true) getmetatable(kept).__gc = late else kept = setmetatable({}, { __gc = late }) end";
    run(&lua, early);
    bindings().install(&lua).unwrap();
    run(&lua, "item = Item() view = item.at");
    drop(lua);
    assert_eq!(tokens(), 0);
}

#[derive(LuaClass, Clone, Copy)]
#[lua(value)]
#[repr(align(256))]
struct WideValue(pub u8);

#[derive(LuaClass)]
#[repr(align(4096))]
struct WideObject {
    pub inner: WideValue,
}

#[lua_methods]
impl WideValue {
    pub fn new() -> Self {
        Self(0)
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

#[lua_methods]
impl WideObject {
    pub fn new() -> Self {
        Self { inner: WideValue(0) }
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

#[test]
fn values_are_aligned_beyond_what_lua_offers() {
    at_both_paces(|lua| {
        Bindings::new().class::<WideObject>().install(lua).unwrap();
        let script = "for _ = 1, 30 do
              eq({ WideValue():address() % 256, WideObject():address() % 4096, WideObject().inner:address() % 256 }, { 0, 0, 0 })
            end";
        run(lua, script);
    });
}

/// Makes a userdata with these bytes, as another binding in the same state would.
fn foreign(lua: &Lua, bytes: &[u8], metatable: Option<Table>) -> AnyUserData {
    // SAFETY: the userdata has room for the bytes, and a table or nil is at index 1.
    let made = unsafe {
        lua.exec_raw(metatable, |l| {
            bytes.as_ptr().copy_to_nonoverlapping(ffi::lua_newuserdata(l, bytes.len()).cast(), bytes.len());
            ffi::lua_insert(l, 1);
            ffi::lua_setmetatable(l, 1);
        })
    };
    made.unwrap()
}

#[test]
fn foreign_userdata_is_refused_with_our_metatable_or_our_bytes() {
    at_both_paces(|lua| {
        let (item, class): (AnyUserData, Table) = eval(lua, "return Item(), Item");
        // SAFETY: an object's userdata is this large, and `item` keeps it.
        let stolen = unsafe { item.to_pointer().cast::<[u8; 16]>().read() };
        for bytes in [&[][..], &[0xff; 4], &[0; 64], &stolen] {
            for metatable in [None, Some(class.clone())] {
                lua.globals().set("impostor", foreign(lua, bytes, metatable)).unwrap();
                let script = "fails(function() Item.fire(impostor) end, 'fire')
                    fails(function() Item().children[1] = impostor end)
                    pcall(function() return impostor.at end) Item.__gc(impostor) impostor = nil gc()";
                run(lua, script);
            }
        }
    });
}
