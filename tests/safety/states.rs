//! Handles that outlive their state and the reverse, objects between states, and states on several threads.

use std::cell::RefCell;

use tolua_runtime::memory::live_objects;
use tolua_runtime::prelude::*;

use crate::specimen::{Item, ItemExt, at_both_paces, specimens, tokens};
use crate::support::{eval, run};

const FAMILY: &str = "local item = Item() item.children[1], item.mark = Item(), 1
    item.on_event = function() return item.token end function item:describe() return 'scripted' end gc() return item";

#[test]
fn handles_and_callbacks_outlive_their_state_and_meet_a_new_one() {
    let item: Obj<Item> = eval(&specimens(), FAMILY);
    let callback = item.borrow().on_event.clone().unwrap();
    assert_eq!(item.describe().unwrap(), "token");
    // A new state may well have the old one's address.
    let lua = specimens();
    assert!(callback.call(()).unwrap_err().to_string().contains("closed"));
    lua.globals().set("item", item).unwrap();
    run(
        &lua,
        "gc() eq({ item.mark, #item.children }, { nil, 1 }) fails(function() return item.on_event end, 'another')",
    );
    drop((lua, callback));
    assert_eq!(tokens(), 0);
}

#[test]
fn a_state_outlives_every_handle() {
    at_both_paces(|lua| {
        let item: Obj<Item> = eval(lua, FAMILY);
        lua.globals().set("item", &item).unwrap();
        let weak = item.downgrade();
        drop(item);
        run(lua, "gc() eq(item:fire(), 'token') item = nil gc()");
        assert!(weak.upgrade().is_none());
    });
}

#[test]
fn a_state_may_close_during_a_borrow_or_inside_its_own_callback() {
    thread_local! {
        static OWNER: RefCell<Option<Lua>> = const { RefCell::new(None) };
    }
    let lua = specimens();
    let item: Obj<Item> = eval(&lua, FAMILY);
    let mut borrow = item.borrow_mut();
    drop(lua);
    borrow.children.clear();

    let lua = specimens();
    lua.globals().set("close", lua.create_function(|_, ()| Ok(OWNER.take().is_some())).unwrap()).unwrap();
    let callback: Callback<(), String> = eval(&lua, "return function() assert(close()) return Item().token end");
    OWNER.set(Some(lua));
    assert_eq!(callback.call(()).unwrap(), "token");
    assert!(callback.call(()).is_err());
}

/// Before Lua 5.4, that runs the state's own finalizer inside the one that collects.
#[test]
fn a_finalizer_may_collect_garbage_while_the_state_closes() {
    for script in [
        "Item['.collector'] = function() collectgarbage() end first, second = Item(), Item()",
        "local item = Item()
        local list = setmetatable({}, { __index = function() collectgarbage() end })
        Item['.collector'] = function() pcall(function() item.children = { list } end) end
        last = Item()",
        "local write = Item.__newindex
        Item['.collector'] = function() local at = Item:new().at collectgarbage() pcall(write, at, 'x', 8) end
        last = Item()",
    ] {
        run(&specimens(), script);
        assert_eq!((tokens(), live_objects()), (0, [].into()));
    }
}

/// With the C stack full, Lua takes each finalizer off its list and then fails to call it.
#[test]
fn a_handle_stays_usable_if_a_script_starves_the_states_finalizer() {
    let lua = specimens();
    let item: Obj<Item> = eval(&lua, FAMILY);
    run(
        &lua,
        "local done
        local function dive(depth)
            if depth < 250 then pcall(dive, depth + 1) end
            for _ = 1, 200 do done = done or pcall(collectgarbage) end
        end
        Item['.collector'] = function() dive(1) end
        last = Item()",
    );
    drop(lua);
    let child = item.borrow_mut().children.pop().unwrap();
    assert_eq!((item.describe().unwrap().as_str(), child.clone().is_alive()), ("token", true));
    item.destroy();
    assert!(item.try_borrow().is_err());
}

#[test]
fn an_object_belongs_to_one_state_even_as_a_child_in_another() {
    at_both_paces(|first| {
        let second = specimens();
        let (ours, theirs): (Obj<Item>, Obj<Item>) = (eval(first, FAMILY), eval(&second, FAMILY));
        assert!(second.globals().set("item", &ours).unwrap_err().to_string().contains("another Lua state"));
        theirs.borrow_mut().children.push(ours.clone());
        theirs.borrow_mut().on_event.clone_from(&ours.borrow().on_event);
        second.globals().set("item", theirs).unwrap();
        drop(ours);
        run(first, "gc()");
        run(&second, "gc() fails(function() return item.children[2] end, 'another Lua state')");
        run(first, "gc()");
        run(&second, "eq(item:fire(), 'token')");
    });
}

#[test]
fn states_on_several_threads_share_nothing() {
    let work = || {
        let lua = specimens();
        (0..20).for_each(|_| run(&lua, FAMILY));
        let _kept: Obj<Item> = eval(&lua, FAMILY);
        run(&lua, "gc()");
        assert_eq!(tokens(), 4, "two items, with two each");
        // With `send` it would count the other threads' objects too.
        #[cfg(not(feature = "send"))]
        assert_eq!(live_objects(), [("Item", 2)].into());
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    assert_eq!(live_objects(), [].into());
}

#[derive(LuaClass, Default)]
struct Link {
    pub next: Option<Obj<Link>>,
}

#[test]
fn a_state_and_its_handles_may_be_dropped_as_their_thread_ends() {
    thread_local! {
        static KEPT: RefCell<Option<(Lua, Obj<Link>)>> = const { RefCell::new(None) };
    }
    let work = || {
        // Touched first, so that it is dropped after the runtime's own thread-locals.
        KEPT.take();
        let lua = crate::support::with::<Link>();
        let chain = (0..200).fold(Obj::default(), |next, _| Obj::new(Link { next: Some(next) }));
        lua.globals().set("chain", &chain).unwrap();
        KEPT.set(Some((lua, chain)));
    };
    std::thread::spawn(work).join().unwrap();
}
