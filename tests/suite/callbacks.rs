//! `Callback` and `lend`.

use tolua_runtime::cocos::drain_pool;
use tolua_runtime::lend;
use tolua_runtime::prelude::*;

use crate::engine::{Event, Node, Widget, collect, engine};
use crate::support::{run, with};

fn failure<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn takes_several_arguments_and_gives_several_results() {
    let lua = engine();
    let divide: Callback<(i32, i32), (i32, Option<String>)> =
        lua.load("function(a, b) return a / b end").eval().unwrap();
    collect(&lua);
    assert_eq!(divide.call((7, 2)).unwrap(), (3, None));
    assert!(failure(divide.call((1, 0))).contains("returned a wrong result: value is invalid"));
}

#[test]
fn holds_a_rust_closure_or_a_callable_table() {
    let lua = engine();
    assert_eq!(Callback::new(|n: i32| Ok(n + 1)).call(1).unwrap(), 2);
    let table: Callback<i32, i32> =
        lua.load("setmetatable({}, { __call = function(_, n) return -n end })").eval().unwrap();
    assert_eq!(table.call(1).unwrap(), -1);
    assert!(failure(lua.load("Widget().onClick = {}").exec()).contains("value is 'table'; 'function' expected"));
}

#[test]
fn reads_back_as_the_same_function() {
    engine().load("local w, f = Widget(), function() end w.onClick = f assert(w.onClick == f)").exec().unwrap();
}

#[test]
fn works_after_its_coroutine_has_ended_and_from_inside_another() {
    let lua = engine();
    lua.load("w = Widget() coroutine.wrap(function() w.onClick = function() return 7 end end)()").exec().unwrap();
    collect(&lua);
    assert_eq!(lua.load("return coroutine.wrap(function() return w:click() end)()").eval::<i32>().unwrap(), 7);
}

#[derive(LuaClass)]
struct Relay {
    callback: Callback,
    function: mlua::Function,
}

#[lua_methods]
impl Relay {
    pub fn new(callback: Callback, function: mlua::Function) -> Self {
        Self { callback, function }
    }

    pub fn callback(&self) -> Result<()> {
        self.callback.call(())
    }

    pub fn function(&self) -> Result<()> {
        self.function.call(())
    }

    #[lua(get)]
    fn property(&self) -> Result<bool> {
        self.callback.call(()).map(|()| true)
    }

    #[lua(virtual)]
    pub fn step(_this: &Obj<Self>) {}

    pub fn overridden(this: &Obj<Self>) -> Result<()> {
        this.step()
    }
}

const WAYS_TO_CALL: &str = "ways = {
    function(f) Relay(f, f):callback() end,
    function(f) Relay['function'](Relay(f, f)) end,
    function(f) return Relay(f, f).property end,
    function(f) local relay = Relay(f, f) relay.step = f relay:overridden() end }";

#[test]
fn runs_on_the_coroutine_that_called_rust() {
    let lua = with::<Relay>();
    run(&lua, WAYS_TO_CALL);
    run(
        &lua,
        "
        local function check(way, depth)
          local caller, calls = coroutine.running(), 0
          way(function()
            if depth > 0 then coroutine.wrap(check)(way, depth - 1) end
            way(function() calls = calls + 1 eq(coroutine.running(), caller) end)
          end)
          eq(calls, 1)
        end
        for _, way in ipairs(ways) do check(way, 3) end
        ",
    );
    assert!(lua.inspect_stack(0, |_| ()).is_none(), "mlua is back on the idle main thread");
}

/// Luau has one interrupt for the whole state, and no hook for a coroutine.
#[test]
#[cfg(not(feature = "luau"))]
fn obeys_the_hook_of_that_coroutine() {
    let lua = with::<Relay>();
    run(&lua, WAYS_TO_CALL);
    run(&lua, "if jit then jit.off() end");
    for way in 1..=4 {
        let body = lua.load(format!("ways[{way}](function() for _ = 1, 1e6 do end end)")).into_function().unwrap();
        let thread = lua.create_thread(body).unwrap();
        let every = mlua::HookTriggers::new().every_nth_instruction(10_000);
        thread.set_hook(every, |_, _| Err(mlua::Error::runtime("out of time"))).unwrap();
        assert!(failure(thread.resume::<()>(())).contains("out of time"));
    }
}

#[test]
fn a_hundred_thousand_can_be_alive() {
    let lua = engine();
    let script = "local all, sum = {}, 0
        for i = 1, 100000 do all[i] = Widget() all[i].onClick = function() return i end end
        collectgarbage()
        for _, widget in ipairs(all) do sum = sum + widget:click() end
        return sum";
    assert_eq!(lua.load(script).eval::<i64>().unwrap(), 5_000_050_000);
}

#[test]
fn is_freed_when_replaced_or_when_its_owner_dies() {
    let lua = engine();
    let script = "watch = setmetatable({}, { __mode = 'k' })
        local function watched() local state = {} watch[state] = true return function() return state end end
        w = Widget() w.onClick = watched() w.onClick = print
        node = cc.Node:create() node.onTouch = watched()";
    lua.load(script).exec().unwrap();
    drain_pool(&lua);
    collect(&lua);
    lua.load("assert(next(watch) == nil)").exec().unwrap();
}

#[test]
fn fails_once_the_state_is_closed_and_in_another_state() {
    let (lua, other) = (engine(), engine());
    let widget: Obj<Widget> =
        lua.load("local w = Widget() w.onClick = function() return 1 end return w").eval().unwrap();
    let callback = widget.borrow().on_click.clone().unwrap();
    let stranger = Obj::new(Widget::default());
    stranger.borrow_mut().on_click = Some(callback.clone());
    other.globals().set("stranger", &stranger).unwrap();
    assert!(failure(other.load("return stranger.onClick").exec()).contains("belongs to another Lua state"));
    assert_eq!(other.load("collectgarbage() return stranger:click()").eval::<i32>().unwrap(), 1);
    drop(lua);
    assert!(failure(callback.call(())).contains("the callback's Lua state has been closed"));
}

#[test]
fn an_error_comes_with_its_traceback() {
    let lua = engine();
    let chunk =
        lua.load("local function inner() error('boom') end\nreturn function() inner() end").set_name("=game.lua");
    let error = failure(chunk.eval::<Callback>().unwrap().call(()));
    assert!(error.contains("game.lua:1: boom\nstack traceback:") && error.contains("game.lua:2:"), "{error}");
    let table: Callback = lua
        .load("function() error(setmetatable({}, { __tostring = function() return 'odd' end })) end")
        .eval()
        .unwrap();
    assert!(failure(table.call(())).contains("odd\nstack traceback:"));
}

#[test]
fn the_games_message_handler_sees_the_error_first() {
    let lua = engine();
    let callback: Callback = lua.load("function() error('boom', 0) end").eval().unwrap();
    lua.load("function __G__TRACKBACK__(message) seen = message return 'LUA ERROR: ' .. message end").exec().unwrap();
    assert!(failure(callback.call(())).contains("LUA ERROR: boom\nstack traceback:"));
    assert_eq!(lua.globals().get::<String>("seen").unwrap(), "boom");
    for handler in ["function() end", "function() error('worse') end"] {
        lua.load(format!("__G__TRACKBACK__ = {handler}")).exec().unwrap();
        assert!(failure(callback.call(())).contains("boom\nstack traceback:"));
    }
}

#[test]
fn a_lent_event_is_changed_in_place_and_is_dead_afterwards() {
    let lua = engine();
    let script = "local node = cc.Node:create()
        node.onTouch = function(event) kept, notes = event, event.notes event.mine = 1 notes[1] = 'hit' return event.x > 1 end
        return node";
    let node: Obj<Node> = lua.load(script).eval().unwrap();
    let (listener, mut event) = (node.borrow().on_touch.clone().unwrap(), Event { x: 2.0, notes: Vec::new() });
    let escaped = lend(&mut event, |event| {
        assert!(listener.call(event.clone()).unwrap());
        event.with_mut(|event| event.x = 3.0).unwrap();
        event
    });
    assert_eq!((event.x, event.notes), (3.0, vec!["hit".to_owned()]));
    assert!(escaped.with(|_| ()).unwrap_err().is_dead());
    assert!(failure(listener.call(escaped)).contains("the loan of this 'Event' has ended"));
    assert!(failure(lua.load("return kept.x").exec()).contains("invalid 'self' in accessing variable 'x'"));
    assert!(failure(lua.load("return notes[1]").exec()).contains("has been destroyed"));
    lua.load("assert(tolua.isnull(kept) and kept.mine == nil)").exec().unwrap();
}

#[test]
fn a_lent_object_cannot_be_kept_or_destroyed_and_survives_a_panic() {
    let lua = engine();
    let script = "function(widget) getmetatable(widget).__gc(widget) assert(not tolua.takeownership(widget))
        widget.name = 'changed'
        return select(2, pcall(widget.delete, widget)) .. select(2, pcall(Widget().addChild, Widget(), widget)) end";
    let (listener, mut widget) =
        (lua.load(script).eval::<Callback<Lent<Widget>, String>>().unwrap(), Widget::default());
    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        lend(&mut widget, |widget| std::panic::resume_unwind(Box::new(listener.call(widget).unwrap())))
    }));
    let errors = unwound.unwrap_err().downcast::<String>().unwrap();
    assert!(errors.contains("so it cannot be deleted") && errors.contains("so it cannot be held"), "{errors}");
    assert_eq!(widget.name, "changed");
}
