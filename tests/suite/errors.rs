//! Errors keep their identity on the way through Rust, in both directions.

use std::collections::HashMap;
use std::error::Error as _;
use std::num::ParseIntError;
use std::{fmt, io};

use tolua_runtime::mlua::{Error, ErrorContext, Function, MultiValue, Table, Value};
use tolua_runtime::prelude::*;
use tolua_runtime::{BorrowError, Thrown, recover_error};

use crate::support::{eval, run, with};

#[derive(Debug)]
enum GameError {
    Load(io::Error),
    Script(Error),
}

impl fmt::Display for GameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(_) => f.write_str("cannot load the level"),
            Self::Script(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for GameError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Load(error) = self { Some(error) } else { None }
    }
}

/// The box that mlua's error can hold.
#[cfg(any(feature = "anyhow", feature = "send"))]
type AnyError = Box<dyn std::error::Error + Send + Sync>;
#[cfg(not(any(feature = "anyhow", feature = "send")))]
type AnyError = Box<dyn std::error::Error>;

type GameResult<T> = Result<T, GameError>;

fn no_level() -> GameError {
    GameError::Load(io::Error::new(io::ErrorKind::NotFound, "no such file"))
}

#[derive(LuaClass, Clone)]
#[lua(table)]
struct Order {
    pub amount: i32,
}

/// Crosses by mlua's trait alone.
struct Parcel(Order);

impl mlua::FromLua for Parcel {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        lua.unpack(value).map(Self)
    }
}

#[derive(LuaClass, Default)]
struct Game {
    #[lua(on_change = Game::changed)]
    pub score: i32,
    pub job: Option<Callback>,
}

#[lua_methods]
impl Game {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn run(job: Callback) -> Result<()> {
        job.call(())
    }

    pub fn run_function(job: Function) -> Result<()> {
        job.call(())
    }

    pub fn run_boxed(job: Callback) -> Result<(), Box<dyn std::error::Error>> {
        Ok(job.call(())?)
    }

    pub fn run_wrapped(job: Callback) -> GameResult<()> {
        job.call(()).map_err(GameError::Script)
    }

    #[cfg(feature = "anyhow")]
    pub fn run_anyhow(job: Callback, step: Option<String>) -> anyhow::Result<()> {
        let outcome = job.call(());
        if let Some(step) = step { anyhow::Context::context(outcome, step) } else { Ok(outcome?) }
    }

    #[cfg(feature = "anyhow")]
    pub fn load_anyhow() -> anyhow::Result<()> {
        Err(no_level().into())
    }

    pub fn run_printed(job: Callback) -> Result<(), String> {
        job.call(()).map_err(|error| error.to_string())
    }

    pub fn run_in_step(job: Callback, step: &str) -> Result<()> {
        job.call(()).context(step)
    }

    /// Another error comes and goes before the first is passed on.
    pub fn run_both(job: Callback, clean_up: Callback) -> Result<()> {
        let outcome = job.call(());
        clean_up.call(()).unwrap_err();
        outcome
    }

    pub fn run_each(job: Callback) -> impl Iterator<Item = Result<bool>> {
        std::iter::once_with(move || job.call(()).map(|()| true))
    }

    pub fn run_for_order(job: Callback<(), Order>) -> Result<i32> {
        Ok(job.call(())?.amount)
    }

    pub fn take(order: Order) -> i32 {
        order.amount
    }

    pub fn take_foreign(parcel: Parcel) -> i32 {
        parcel.0.amount
    }

    pub fn take_map(map: HashMap<String, i32>) -> usize {
        map.len()
    }

    #[lua(get)]
    fn outcome(&self) -> Result<bool> {
        self.job.as_ref().map_or(Ok(()), |job| job.call(())).map(|()| true)
    }

    fn changed(&mut self) -> Result<()> {
        self.job.as_ref().map_or(Ok(()), |job| job.call(()))
    }

    #[lua(virtual)]
    pub fn update(_this: &Obj<Self>) -> Result<(), GameError> {
        Err(no_level())
    }

    pub fn tick(this: &Obj<Self>) -> Result<()> {
        this.update()
    }

    pub fn load() -> GameResult<()> {
        Err(no_level())
    }

    pub fn load_external() -> Result<()> {
        Err(Error::external(no_level()))
    }

    pub fn load_boxed() -> Result<(), AnyError> {
        Err(no_level().into())
    }

    pub fn parse(digits: &str) -> Result<i32, ParseIntError> {
        digits.parse()
    }

    pub fn reborrow(this: &Obj<Self>) -> Result<()> {
        let _reader = this.try_borrow()?;
        Ok(this.try_borrow_mut().map(drop)?)
    }
}

/// Each of `ways` runs a function below a Rust frame.
fn game() -> Lua {
    let lua = with::<Game>();
    run(
        &lua,
        "
        local function proxy(f) return setmetatable({}, { __index = function() f() end }) end
        ways = {
          Game.run, Game.run_boxed, Game.run_wrapped, Game.run_printed,
          function(f) Game.run_both(f, function() error({}) end) end,
          function(f) for _ in Game.run_each(f) do end end,
          function(f) local game = Game() game.job = f return game.outcome end,
          function(f) local game = Game() game.job = f game.score = 1 end,
          function(f) local game = Game() game.update = f game:tick() end,
          function(f) local game = Game() tolua.setpeer(game, proxy(f)) game:tick() end,
          function(f) Game.take(proxy(f)) end,
          function(f) Game.take_foreign(proxy(f)) end,
          function(f) Game.take_map(setmetatable({}, { __pairs = function() f() end })) end,
          function(f) Game.run_for_order(function() return proxy(f) end) end,
          Game.run_anyhow,
        }
        function nest(way, depth, f)
          if depth == 0 then f() else way(function() nest(way, depth - 1, f) end) end
        end
        function passes(way, value)
          for _, depth in ipairs({ 1, 4 }) do
            local ok, caught = pcall(nest, way, depth, function() error(value, 0) end)
            eq(ok, false)
            if not rawequal(caught, value) then error('caught ' .. tostring(caught)) end
          end
        end
        strings = { '', 'cancelled', 'two\\nlines\\n', 'nul\\0byte' }
        ",
    );
    lua
}

fn each_way(lua: &Lua) -> Vec<Function> {
    eval::<Vec<Function>>(lua, "return ways")
}

fn script(lua: &Lua, source: &str) -> Function {
    lua.load(source).set_name("=game.lua").into_function().unwrap()
}

fn callback(lua: &Lua, source: &str) -> Callback {
    lua.convert(script(lua, source)).unwrap()
}

#[test]
fn a_thrown_value_of_any_type_passes_through_unchanged() {
    run(
        &game(),
        r#"
        local broken = setmetatable({}, { __tostring = function() error("no text") end })
        local values = { {}, broken, true, false, print, Game(), coroutine.create(function() end), "\255\254",
          "runtime error: quoted", "own\nstack traceback:\n\tframes" }
        -- Lua 5.1's `error` makes a number a string at any level.
        for _, number in ipairs({ 7, 0.5 }) do values[#values + 1] = select(2, pcall(error, number, 0)) end
        for _, way in ipairs(ways) do
          for _, value in ipairs(strings) do passes(way, value) end
          for _, value in ipairs(values) do passes(way, value) end
          passes(way, (select(2, pcall(error))))
          coroutine.wrap(function() passes(way, {}) end)()
        end
        "#,
    );
}

#[test]
fn a_string_passes_through_a_call_of_mluas() {
    run(
        &game(),
        "for _, value in ipairs(strings) do if not value:find('%z') then passes(Game.run_function, value) end end",
    );
}

#[test]
fn a_games_message_handler_does_not_change_what_is_thrown() {
    run(
        &game(),
        "
        function __G__TRACKBACK__(message) return 'LUA ERROR: ' .. tostring(message) end
        passes(Game.run, 'cancelled')
        passes(Game.run, {})
        ",
    );
}

#[test]
fn an_uncaught_error_shows_every_frame_once() {
    let lua = game();
    let source = "local way, value = ...
        local function inner() error(value, 0) end
        local function middle() way(function() inner() end) end
        way(function()
          middle()
        end)";
    let table = lua.load("setmetatable({}, { __tostring = function() return 'boom' end })").eval::<Value>().unwrap();
    let string = lua.pack("boom").unwrap();
    let ways = each_way(&lua).into_iter().flat_map(|way| [(way.clone(), &table), (way, &string)]);
    for (place, arguments) in ways.chain([(eval(&lua, "return Game.run_function"), &string)]).enumerate() {
        let text = script(&lua, source).call::<()>(arguments).unwrap_err().to_string();
        assert!(text.starts_with("runtime error: boom\nstack traceback:"), "{place}: {text}");
        let places =
            ["game.lua:2:", "game.lua:5:", "game.lua:4:"].map(|line| text.match_indices(line).collect::<Vec<_>>());
        assert!(places.iter().all(|found| found.len() == 1) && places.is_sorted(), "{place}: {text}");
    }
}

#[test]
fn the_host_can_read_a_thrown_value_but_only_in_its_state() {
    let (lua, other) = (game(), game());
    let error = callback(&lua, "Game.run(function() error({ code = 7 }) end)").call(()).unwrap_err();
    run(&lua, "pcall(Game.run, function() error({}) end) gc()");
    let thrown = error.downcast_ref::<Thrown>().unwrap();
    assert_eq!(lua.unpack::<Table>(thrown.value(&lua).unwrap()).unwrap().get::<i32>("code").unwrap(), 7);
    assert!(thrown.value(&other).unwrap_err().to_string().contains("another Lua state"));
    drop(lua);
    assert!(error.to_string().contains("game.lua:1:"));
}

#[test]
fn errors_that_are_caught_leave_nothing_behind() {
    let lua = game();
    run(
        &lua,
        "
        watch = setmetatable({}, { __mode = 'k' })
        function fail(times)
          for _ = 1, times do
            pcall(Game.run, function() local value = {} watch[value] = true error(value) end)
            pcall(Game.parse, 'ten')
          end
          gc()
          eq(next(watch), nil)
        end
        fail(100)
        ",
    );
    let before = lua.used_memory();
    run(&lua, "fail(2000)");
    assert!(lua.used_memory() < before + 40_000, "{before} bytes, then {}", lua.used_memory());
}

#[test]
fn a_rust_error_is_a_string_that_names_its_sources() {
    run(
        &game(),
        r#"
        local _, direct = pcall(function() Game.load() end)
        assert(direct:find("errors.rs:%d+: error in function 'load'.\n     cannot load the level: no such file$"), direct)
        for _, way in ipairs(ways) do
          local seen
          local _, caught = pcall(nest, way, 3, function() seen = select(2, pcall(Game.load)) Game.load() end)
          eq(caught:match("error in.*"), seen:match("error in.*"))
        end
        "#,
    );
}

#[track_caller]
fn assert_is_no_level(error: &Error) {
    assert!(matches!(error.downcast_ref(), Some(GameError::Load(_))), "{error:?}");
    assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::NotFound);
}

#[test]
fn the_host_gets_a_rust_error_back_with_its_type_and_sources() {
    let lua = game();
    let loads = [
        "load",
        "load_external",
        "load_boxed",
        #[cfg(feature = "anyhow")]
        "load_anyhow",
    ];
    for load in loads {
        assert_is_no_level(&callback(&lua, &format!("Game.{load}()")).call(()).unwrap_err());
    }
    for way in each_way(&lua).into_iter().chain([eval(&lua, "return Game.run_function")]) {
        lua.globals().set("way", way).unwrap();
        let source = "nest(way, 3, function()\n Game.load()\n end)";
        let plain = script(&lua, source).call::<()>(()).unwrap_err();
        for error in [recover_error(&lua, plain), callback(&lua, source).call(()).unwrap_err()] {
            assert_is_no_level(&error);
            let text = error.to_string();
            assert!(text.starts_with("runtime error: game.lua:2: error in function 'load'"), "{text}");
            assert!(text.contains("stack traceback:") && text.contains("game.lua:1:"), "{text}");
        }
    }
    let error = callback(&lua, "Game():reborrow()").call(()).unwrap_err();
    assert!(!error.downcast_ref::<BorrowError>().unwrap().is_dead());
}

#[test]
fn a_virtual_call_gives_the_rust_error_of_either_version() {
    let lua = game();
    for source in ["return Game()", "local game = Game() function game:update() Game.update(self) end return game"] {
        assert_is_no_level(&eval::<Obj<Game>>(&lua, source).update().unwrap_err());
    }
}

#[test]
fn a_rust_error_is_found_after_a_script_has_caught_it_and_only_then() {
    let lua = game();
    let caught = "local _, why = pcall(Game.load) pcall(Game.parse, 'ten')";
    for rethrow in ["error(why, 0)", "error('level 3: ' .. why)", "coroutine.wrap(function() Game.load() end)()"] {
        assert_is_no_level(&callback(&lua, &format!("{caught} {rethrow}")).call(()).unwrap_err());
    }
    let error = callback(&lua, &format!("{caught} error('my own')")).call(()).unwrap_err();
    assert!(matches!(recover_error(&lua, error), Error::RuntimeError(_)));
}

#[test]
fn added_context_reaches_the_script_and_keeps_the_cause() {
    let lua = game();
    let runners = [
        "run_in_step",
        #[cfg(feature = "anyhow")]
        "run_anyhow",
    ];
    for runner in runners {
        run(
            &lua,
            &format!("fails(function() Game.{runner}(function() error('boom') end, 'saving') end, 'saving', 'boom')"),
        );
    }
    let error = callback(&lua, "Game.run_in_step(function()\n Game.load() end, 'saving')").call(()).unwrap_err();
    assert_is_no_level(&error);
    assert!(error.to_string().contains("saving") && error.to_string().contains("game.lua:2:"), "{error}");
}

#[test]
fn a_memory_error_stays_one() {
    let lua = game();
    run(&lua, "function hoard() local all = {} for i = 1, 1e7 do all[i] = ('x'):rep(1000) .. i end end");
    lua.set_memory_limit(lua.used_memory() + 500_000).unwrap();
    for way in each_way(&lua).into_iter().chain([eval(&lua, "return Game.run_function")]) {
        lua.globals().set("way", way).unwrap();
        let (plain, typed) = (script(&lua, "nest(way, 2, hoard)"), callback(&lua, "nest(way, 2, hoard)"));
        for call in [&(|| plain.call(())) as &dyn Fn() -> Result<()>, &|| typed.call(())] {
            let error = call().unwrap_err();
            assert!(matches!(error, Error::MemoryError(_)), "{error:?}");
            lua.gc_collect().unwrap();
        }
    }
}

#[test]
fn the_error_of_an_mlua_function_keeps_its_type() {
    let lua = game();
    let plain = lua.create_function(|_, ()| Err::<(), _>(Error::external(no_level()))).unwrap();
    lua.globals().set("plain", plain).unwrap();
    for source in ["plain()", "Game.run(plain)", "Game.run_function(plain)"] {
        let error = callback(&lua, source).call(()).unwrap_err();
        assert!(matches!(error.downcast_ref(), Some(GameError::Load(_))), "{error:?}");
    }
}

#[test]
fn a_rust_error_is_found_behind_an_mlua_function() {
    let lua = game();
    lua.globals().set("relay", lua.create_function(|_, job: Function| job.call::<()>(())).unwrap()).unwrap();
    let source = "relay(function() Game.load() end)";
    assert_is_no_level(&callback(&lua, source).call(()).unwrap_err());
    assert_is_no_level(&recover_error(&lua, lua.load(source).exec().unwrap_err()));
}

#[test]
fn a_callback_can_take_and_give_any_number_of_values() {
    let lua = game();
    let echo = script(&lua, "return ...");
    let numbers: Callback<Variadic<i32>, Variadic<i32>> = lua.convert(&echo).unwrap();
    for count in [0, 1, 500] {
        assert_eq!(*numbers.call((0..count).collect()).unwrap(), (0..count).collect::<Vec<_>>());
    }
    let split: Callback<MultiValue, (Option<String>, MultiValue)> = lua.convert(&echo).unwrap();
    let (first, rest) = split.call(lua.pack_multi(("a", Value::Nil, true)).unwrap()).unwrap();
    assert_eq!((first.as_deref(), rest.into_vec()), (Some("a"), vec![Value::Nil, Value::Boolean(true)]));
    let (first, rest) = split.call(MultiValue::new()).unwrap();
    assert_eq!((first, rest.len()), (None, 0));
    assert_eq!(lua.convert::<Function>(&split).unwrap(), echo);
}

/// What a function made by mlua's `create_function` can do with its `&Lua`.
#[lua_module]
mod host {
    use tolua_runtime::mlua::{Function, Table, Thread};
    use tolua_runtime::prelude::*;

    pub fn scoped(lua: &Lua, job: Callback<Function>) -> Result<i32> {
        let mut calls = 0;
        lua.scope(|scope| {
            job.call(scope.create_function_mut(|_, ()| {
                calls += 1;
                Ok(())
            })?)
        })?;
        Ok(calls)
    }

    pub fn current(lua: &Lua) -> Thread {
        lua.current_thread()
    }

    pub fn resume(lua: &Lua, body: Function) -> Result<(i32, i32)> {
        let thread = lua.create_thread(body)?;
        Ok((thread.resume(1)?, thread.resume(2)?))
    }

    pub fn count(lua: &Lua) -> Option<u32> {
        let before = lua.remove_app_data::<u32>();
        lua.set_app_data(before.unwrap_or(0) + 1);
        before
    }

    #[expect(clippy::redundant_closure_for_method_calls, reason = "the method is tied to one lifetime")]
    pub fn caller_line(lua: &Lua) -> Option<usize> {
        lua.inspect_stack(1, |frame| frame.current_line()).flatten()
    }

    pub fn evaluate(lua: &Lua, source: &str, environment: Table) -> Result<mlua::MultiValue> {
        lua.gc_collect()?;
        lua.load(source).set_environment(environment).eval()
    }
}

#[test]
fn a_bound_function_can_use_the_state_as_one_of_mluas_can() {
    let lua = with::<host::LuaModule>();
    let source = "coroutine.wrap(function()
          eq(host.caller_line(), 2)
          eq(host.current(), (coroutine.running()))
          local kept
          eq(host.scoped(function(f) kept = f f() f() end), 2)
          eq(pcall(kept), false)
          eq({ host.resume(function(a) return coroutine.yield(a + host.scoped(function(f) f() end)) * 10 end) }, { 2, 20 })
          eq({ host.count(), host.count() }, { nil, 1 })
          eq({ host.evaluate('x, nil, 3', { x = 1 }) }, { 1, nil, 3 })
        end)()";
    script(&lua, source).call::<()>(()).unwrap();
}
