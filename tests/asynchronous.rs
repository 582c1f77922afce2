//! `async fn`s, awaited from Lua on tokio.

use std::cell::Cell;
use std::task::{Context, Waker};

use mlua::{Function, LuaOptions, StdLib};
use tokio::task::yield_now;
use tolua_runtime::prelude::*;

thread_local! {
    static DROPS: Cell<u32> = const { Cell::new(0) };
}

/// Counts its drops, and then panics if told to.
struct Witness(bool);

impl Drop for Witness {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
        assert!(!self.0, "dropped");
    }
}

#[derive(LuaClass, Clone, Default)]
struct Store {
    pub total: i32,
}

#[lua_methods]
impl Store {
    pub fn new() -> Self {
        Self::default()
    }

    pub async fn open(total: i32) -> Self {
        yield_now().await;
        Self { total }
    }

    pub async fn add(this: Obj<Self>, #[lua(default = 1)] amount: i32) -> Result<i32> {
        yield_now().await;
        let mut store = this.try_borrow_mut()?;
        store.total += amount;
        Ok(store.total)
    }

    #[lua(name = "add")]
    async fn add_store(this: Obj<Self>, other: Obj<Self>) -> Result<i32> {
        let amount = other.try_borrow()?.total;
        this.add(amount).await
    }

    pub async fn describe(this: &Obj<Self>, prefix: String) -> (String, Option<i32>, Obj<Self>) {
        yield_now().await;
        (format!("{prefix}{}", this.borrow().total), None, this.clone())
    }

    #[lua(chain)]
    async fn clear(this: Obj<Self>) {
        yield_now().await;
        this.borrow_mut().total = 0;
    }

    pub async fn snapshot(self) -> i32 {
        yield_now().await;
        self.total
    }

    /// With `send` the compiler refuses this.
    #[cfg(not(feature = "send"))]
    pub async fn hoard(this: Obj<Self>) {
        let mut store = this.borrow_mut();
        yield_now().await;
        store.total += 1;
    }

    pub async fn label(&self, prefix: &str, #[lua(default = "!")] end: &str, extra: Option<&[i32]>) -> String {
        yield_now().await;
        format!("{prefix}{}{end}", self.total + extra.unwrap_or_default().iter().sum::<i32>())
    }

    pub async fn double(&mut self) {
        yield_now().await;
        self.total *= 2;
    }

    pub fn add_now(this: &Obj<Self>, #[lua(default = 1)] amount: i32) {
        this.borrow_mut().total += amount;
    }
}

#[derive(LuaClass, Default)]
struct Depot {
    #[lua(base)]
    store: Store,
}

#[lua_module]
mod jobs {
    use tolua_runtime::prelude::*;

    use super::{Witness, yield_now};

    pub async fn ready() -> &'static str {
        "ready"
    }

    pub async fn count(to: u32) -> impl Iterator<Item = u32> {
        yield_now().await;
        1..=to
    }

    pub async fn fail() -> Result<(), String> {
        yield_now().await;
        Err("no route".into())
    }

    pub async fn explode() {
        let _witness = Witness(false);
        yield_now().await;
        panic!("boom");
    }

    pub async fn too_large() -> u128 {
        u128::MAX
    }

    pub async fn hang(#[lua(default)] panics: bool) {
        let _witness = Witness(panics);
        std::future::pending::<()>().await;
    }

    pub async fn relay(job: Callback<i32, Variadic<i32>>) -> Result<Variadic<i32>> {
        job.call_async(1).await
    }

    pub async fn parse(digits: String) -> Result<i32, std::num::ParseIntError> {
        yield_now().await;
        digits.parse()
    }

    pub async fn ask(lua: &Lua, question: i32) -> Result<i32> {
        lua.yield_with(question).await
    }

    pub async fn run(lua: &Lua, name: String) -> Result<mlua::Value> {
        lua.globals().get::<mlua::Function>(name)?.call_async(()).await
    }
}

fn bindings() -> Bindings {
    Bindings::new().class::<Depot>().module::<jobs::LuaModule>()
}

fn state() -> Lua {
    let lua = new_lua();
    bindings().install(&lua).unwrap();
    lua
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

fn run(lua: &Lua, script: &str) {
    block_on(lua.load(script).exec_async()).unwrap();
}

/// The error's text, without the traceback.
fn failure(lua: &Lua, script: &str) -> String {
    let error = block_on(lua.load(script).set_name("=script").exec_async()).unwrap_err().to_string();
    error.split("stack traceback").next().unwrap().trim().trim_start_matches("runtime error: ").to_owned()
}

/// Runs the script until it first waits.
fn suspend(lua: &Lua, script: &str) -> impl Future<Output = Result<()>> + use<> {
    let mut future = Box::pin(lua.load(script).into_function().unwrap().call_async::<()>(()));
    assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    future
}

fn collect(lua: &Lua) {
    (0..3).for_each(|_| lua.gc_collect().unwrap());
}

#[test]
fn methods_take_defaults_and_overloads() {
    let lua = state();
    lua.globals().set("depot", Depot::default()).unwrap();
    run(&lua, "local s = Store() assert(s:add() == 1 and s:add('4') == 5 and s:add(s) == 10 and s.total == 10)");
    run(&lua, "assert(depot:add(2) == 2 and depot.total == 2)");
}

#[test]
fn static_and_module_functions_are_awaited() {
    run(&state(), "assert(Store.open(3).total == 3 and Store:open(4).total == 4 and jobs.ready() == 'ready')");
}

#[test]
fn results_convert_as_for_a_plain_function() {
    let script = "
        local store = Store.open(7)
        local text, nothing, same = store:describe('#')
        assert(text == '#7' and nothing == nil and rawequal(same, store) and tolua.type(store) == 'Store')
        assert(rawequal(store:clear(), store) and store.total == 0)
        local sum = 0
        for n in jobs.count(4) do sum = sum + n end
        assert(sum == 10)";
    run(&state(), script);
}

#[test]
fn bad_arguments_get_the_ordinary_texts() {
    let lua = state();
    for call in ["Store.NAME(nil)", "Store.NAME(5)", "Store():NAME(print)", "local s = Store:new() s:delete() s:NAME()"]
    {
        let plain = failure(&lua, &call.replace("NAME", "add_now")).replace("add_now", "add");
        let awaited = failure(&lua, &call.replace("NAME", "add"));
        assert_eq!(awaited.lines().take(2).collect::<Vec<_>>(), plain.lines().take(2).collect::<Vec<_>>());
    }
    assert_eq!(
        failure(&lua, "\nStore.open('many')"),
        "script:2: error in function 'open'.\n     argument #1 is 'string'; 'number' expected.\n     the parameter \
         is 'total'."
    );
}

#[test]
fn failures_name_the_function_and_leave_the_state_usable() {
    let lua = state();
    assert_eq!(failure(&lua, "jobs.fail()"), "script:1: error in function 'fail'.\n     no route");
    assert_eq!(failure(&lua, "jobs.explode()"), "script:1: error in function 'explode'.\n     Rust panicked: boom");
    assert_eq!(DROPS.get(), 1);
    assert!(
        failure(&lua, "jobs.too_large()").starts_with("script:1: error in function 'too_large'.\n     the integer")
    );
    run(&lua, "assert(Store():add() == 1)");
}

#[test]
#[cfg(not(feature = "lua51"))]
fn a_script_can_catch_a_failure() {
    run(&state(), "local ok, why = pcall(jobs.fail) assert(not ok and why:find('no route') and Store():add() == 1)");
}

#[test]
fn the_object_is_free_while_a_method_waits() {
    let lua = state();
    let waiting = suspend(&lua, "store = Store() assert(store:add(1) == 12)");
    run(&lua, "store.total = 10 assert(store:add(1) == 11)");
    block_on(waiting).unwrap();
}

#[test]
fn the_object_may_be_destroyed_while_a_method_waits() {
    let lua = state();
    let waiting = [suspend(&lua, "store = Store:new() store:add()"), suspend(&lua, "store:describe('')")];
    run(&lua, "store:delete() store = nil");
    collect(&lua);
    for (future, name) in waiting.into_iter().zip(["'add'", "'describe'"]) {
        let error = block_on(future).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("destroyed"), "{error}");
    }
}

#[test]
fn self_by_reference_is_borrowed_until_the_future_ends() {
    let lua = state();
    let reading =
        suspend(&lua, "store = Store.new() store.total = 3 assert(store:label('#' .. 1, nil, { 1, 2 }) == '#16!')");
    run(&lua, "assert(store:label('', '?') == '3?')");
    assert!(failure(&lua, "store:double()").contains("already borrowed"));
    collect(&lua);
    block_on(reading).unwrap();
    let cancelled = suspend(&lua, "store:double()");
    assert!(failure(&lua, "return store.total").contains("already borrowed"));
    drop(cancelled);
    run(&lua, "store:double() assert(store.total == 6)");
    let outliving = suspend(&lua, "assert(store:label('') == '6!')");
    run(&lua, "store:delete()");
    block_on(outliving).unwrap();
    lua.globals().set("fixed", Obj::new(Store::default()).to_const()).unwrap();
    assert!(failure(&lua, "assert(fixed:label('') == '0!') fixed:double()").contains("const Store"));
}

#[test]
fn self_by_value_is_a_copy() {
    let lua = state();
    let waiting = suspend(&lua, "store = Store:new() store.total = 6 assert(store:snapshot() == 6)");
    run(&lua, "store.total = 7 store:delete()");
    block_on(waiting).unwrap();
}

#[cfg(not(feature = "send"))]
#[test]
fn a_guard_kept_across_a_wait_shuts_scripts_out_until_it_is_dropped() {
    let lua = state();
    let waiting = suspend(&lua, "store = Store() store:hoard()");
    assert!(failure(&lua, "store.total = 5").contains("already borrowed"));
    drop(waiting);
    run(&lua, "assert(store.total == 0)");
}

#[test]
fn a_waiting_method_keeps_its_object_from_the_collector() {
    let lua = state();
    let waiting = suspend(&lua, "assert(Store():add(3) == 3)");
    collect(&lua);
    block_on(waiting).unwrap();
}

#[test]
fn outside_a_coroutine_only_a_wait_is_refused() {
    let lua = state();
    assert_eq!(lua.load("jobs.ready()").eval::<String>().unwrap(), "ready");
    let error = lua.load("jobs.hang()").exec().unwrap_err().to_string();
    assert!(error.contains("error in function 'hang'") && error.contains("cannot wait here"), "{error}");
    assert_eq!(DROPS.get(), 1);
}

#[test]
fn a_game_loop_can_resume_a_waiting_script_with_no_executor() {
    let lua = state();
    let thread = lua.create_thread(lua.load("return Store():add(5)").into_function().unwrap()).unwrap();
    assert_eq!(thread.resume::<mlua::LightUserData>(()).unwrap(), Lua::poll_pending());
    assert_eq!(thread.resume::<i32>(()).unwrap(), 5);
}

#[test]
fn a_function_can_yield_values_of_its_own() {
    let script = "local talk = coroutine.wrap(function() return jobs.ask(jobs.ask(1) + 1) end)
        assert(talk() == 1 and talk(10) == 11 and talk(20) == 20)";
    state().load(script).exec().unwrap();
}

#[test]
fn a_callback_can_wait() {
    let lua = state();
    run(&lua, "local a, b = jobs.relay(function(n) return Store.open(n):add(), 7 end) assert(a == 2 and b == 7)");
    run(&lua, "assert(select('#', jobs.relay(function() end)) == 0)");
    assert!(failure(&lua, "jobs.relay(function() return {} end)").contains("returned a wrong result"));
    let pair: Callback<Store, (i32, Option<i32>)> = lua.load("function(s) return s:add() end").eval().unwrap();
    assert_eq!(block_on(pair.call_async(Store { total: 2 })).unwrap(), (3, None));
    assert_eq!(block_on(Callback::new(|n: i32| Ok(-n)).call_async(1)).unwrap(), -1);
}

#[test]
fn a_thrown_value_passes_through_async_functions() {
    let lua = state();
    let script = "local thrown = ({ { code = 7 }, 'cancelled' })[...]
        local function inner() Store():add() error(thrown, 0) end
        function job() jobs.relay(function() jobs.relay(inner) end) end
        return job, thrown";
    let start = |which| lua.load(script).set_name("=script").call::<(Callback, mlua::Value)>(which).unwrap();
    let (job, thrown) = start(1);
    let error = block_on(job.call_async(())).unwrap_err();
    assert_eq!(error.downcast_ref::<tolua_runtime::Thrown>().unwrap().value(&lua).unwrap(), thrown);
    assert!(error.to_string().contains("script:2:"), "{error}");
    start(2);
    let error = block_on(lua.load("jobs.run('job')").exec_async()).unwrap_err().to_string();
    assert!(error.starts_with("runtime error: cancelled\nstack traceback:"), "{error}");
    // LuaJIT unwinds a coroutine down to its outermost C call before mlua takes the traceback.
    assert_eq!(error.contains("script:2:"), !cfg!(feature = "luajit"), "{error}");
}

#[test]
fn the_host_gets_an_async_functions_error_back() {
    let lua = state();
    let job: Function = lua.load("function() jobs.relay(function() jobs.parse('ten') end) end").eval().unwrap();
    let plain = tolua_runtime::recover_error(&lua, block_on(job.call_async::<()>(())).unwrap_err());
    for error in [plain, block_on(lua.convert::<Callback>(job).unwrap().call_async(())).unwrap_err()] {
        assert!(error.downcast_ref::<std::num::ParseIntError>().is_some(), "{error}");
    }
}

#[test]
fn a_waiting_callback_does_not_keep_its_state_open() {
    let lua = state();
    run(&lua, "waiting = coroutine.wrap(jobs.relay) waiting(function() jobs.hang() end)");
    drop(lua);
    assert_eq!(DROPS.get(), 1);
}

#[test]
fn a_call_that_cannot_yield_is_an_error() {
    let error = failure(&state(), "table.sort({1, 2}, function() return jobs.hang() end)");
    let lua_refuses = cfg!(any(feature = "lua51", feature = "lua52"));
    assert!(error.contains(if lua_refuses { "attempt to yield" } else { "cannot wait here" }), "{error}");
}

#[test]
fn a_cancelled_call_drops_its_future_at_once() {
    let lua = state();
    drop(suspend(&lua, "jobs.hang()"));
    assert_eq!(DROPS.get(), 1);
    drop(suspend(&lua, "jobs.hang(true)"));
    run(&lua, "assert(Store():add() == 1)");
    drop(lua);
    assert_eq!(DROPS.get(), 2);
}

#[test]
fn an_abandoned_coroutine_drops_its_future_once() {
    let lua = state();
    run(&lua, "for _, name in ipairs{'a', 'b'} do _G[name] = coroutine.wrap(jobs.hang) _G[name](true) end a = nil");
    collect(&lua);
    assert_eq!(DROPS.get(), 1);
    drop(lua);
    assert_eq!(DROPS.get(), 2);
}

#[test]
fn a_thread_can_be_driven_as_a_future() {
    let lua = state();
    let body: Function = lua.load("return function(n) return Store.open(n):add() end").eval().unwrap();
    assert_eq!(block_on(lua.create_thread(body).unwrap().into_async::<i32>(4).unwrap()).unwrap(), 5);
}

#[test]
fn a_future_can_await_a_script_but_not_without_end() {
    let lua = state();
    run(&lua, "function inner() return Store.open(2).total end assert(jobs.run('inner') == 2)");
    assert!(failure(&lua, "function again() jobs.run('again') end again()").contains("stack overflow"));
}

#[test]
fn a_state_with_no_libraries_can_await() {
    let lua = tolua_runtime::new_lua_with(StdLib::NONE, LuaOptions::default()).unwrap();
    bindings().install(&lua).unwrap();
    run(&lua, "coroutine, xpcall, error = nil assert(jobs.relay(function() return Store():add() end) == 1)");
}

#[test]
fn installing_names_a_global_that_is_missing() {
    let lua = new_lua();
    lua.globals().raw_remove("coroutine").unwrap();
    let error = bindings().install(&lua).unwrap_err().to_string();
    assert!(error.contains("need the global 'coroutine'"), "{error}");
    assert!(!lua.globals().contains_key("Store").unwrap());
}

#[test]
fn stubs_mark_only_async_functions() {
    let stubs = &bindings().stubs().unwrap()["Store.d.lua"];
    let is_marked = |name| stubs.split("\n\n").find(|block| block.contains(name)).unwrap().contains("---@async\n");
    assert!(is_marked("Store:describe(") && !is_marked("Store:add_now("));
}
