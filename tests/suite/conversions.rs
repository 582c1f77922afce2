//! A conversion keeps every entry and every digit, or says why it cannot.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use tolua_runtime::mlua::Table;
use tolua_runtime::prelude::*;

use crate::shapes::Token;
use crate::support::{run, with};

#[lua_module(global)]
mod api {
    use super::{BTreeMap, BTreeSet, Callback, HashMap, LuaClass, Obj, Table, Token, VecDeque};

    #[derive(LuaClass)]
    #[lua(table)]
    pub struct Options {
        speed: Option<i32>,
    }

    #[derive(LuaClass)]
    pub enum Gear {
        Low,
        High,
    }

    #[derive(LuaClass, Default)]
    pub struct Bag {
        pub numbers: Vec<i32>,
        pub names: BTreeMap<u64, String>,
        pub count: i32,
        pub id: u64,
        pub weight: f32,
    }

    pub fn bag() -> Bag {
        Bag::default()
    }

    pub fn list(values: Vec<i32>) -> Vec<i32> {
        values
    }

    pub fn slice(values: &[i32]) -> &[i32] {
        values
    }

    pub fn deque(values: VecDeque<i32>) -> VecDeque<i32> {
        values
    }

    pub fn array(values: [i32; 2]) -> [i32; 2] {
        values
    }

    pub fn tuple(values: (i32, i32)) -> [i32; 2] {
        values.into()
    }

    pub fn loose_tuple(values: (Option<i32>, Option<i32>)) -> String {
        format!("{values:?}")
    }

    pub fn set(values: BTreeSet<i32>) -> Vec<i32> {
        values.into_iter().collect()
    }

    pub fn options(values: Vec<Option<i32>>) -> Vec<Option<i32>> {
        values
    }

    pub fn booleans(values: Vec<bool>) -> Vec<bool> {
        values
    }

    pub fn bytes(values: Vec<u8>) -> Vec<u8> {
        values
    }

    pub fn map(values: BTreeMap<String, i32>) -> BTreeMap<String, i32> {
        values
    }

    pub fn handlers(values: HashMap<String, Callback>) -> usize {
        values.into_values().count()
    }

    pub fn speed(options: &Options) -> Option<i32> {
        options.speed
    }

    pub fn grow(values: &mut Vec<i32>) {
        values.push(9);
    }

    pub fn clear(values: &mut BTreeMap<String, i32>) {
        values.clear();
    }

    #[lua(name = "either")]
    pub fn either_list(values: Vec<i32>) -> Vec<i32> {
        values
    }

    #[lua(name = "either")]
    pub fn either_map(values: BTreeMap<String, i32>) -> Vec<String> {
        values.into_keys().collect()
    }

    pub fn unsigned(value: u64) -> String {
        value.to_string()
    }

    pub fn signed(value: i64) -> String {
        value.to_string()
    }

    pub fn sum(small: i8, float: f64) -> f64 {
        f64::from(small) + float
    }

    pub fn text(value: &str) -> &str {
        value
    }

    pub fn gear(gear: Gear) -> Gear {
        gear
    }

    pub fn tokens(values: &[Obj<Token>]) -> usize {
        values.len()
    }

    pub fn id(token: &Token) -> i32 {
        token.id
    }

    pub fn rows(rows: &[Table]) -> usize {
        rows.len()
    }

    pub fn length(table: &Table) -> usize {
        table.raw_len()
    }
}

#[test]
fn a_table_that_is_no_list_is_refused() {
    run(
        &with::<api::LuaModule>(),
        r#"
        for _, take in ipairs({list, slice, deque, array, tuple, loose_tuple, set, options, bytes, grow}) do
          fails(function() take({1, 2, name = 3}) end, "argument #1 is invalid: it must be a list", "the key 'name'")
          for _, key in ipairs({0, -1, 1.5}) do
            fails(function() take({1, 2, [key] = 3}) end, "it must be a list, but it has the key " .. key)
          end
          fails(function() take({1, 2, ["3"] = 3}) end, "the key '3'")
          fails(function() take({1, 2, n = "two"}) end, "the key 'n'")
          fails(function() take({1, 2, [true] = 3}) end, "the key of type 'boolean'")
        end
        fails(function() booleans({true, nil, true, name = true}) end, "the key 'name'")
        fails(function() list({1, nil, 3, name = 4}) end, "argument #1")
        for _, take in ipairs({list, slice, deque, set, bytes}) do
          fails(function() take({1, [3] = 3}) end, "argument #1[2] is 'nil'; 'number' expected.")
          fails(function() take({1, nil, 3}) end, "argument #1[2] is 'nil'; 'number' expected.")
        end
        for _, take in ipairs({array, tuple, loose_tuple}) do
          fails(function() take({1, 2, [5] = 5}) end, "it must have 2 elements, not 5")
        end
        fails(function() set({[10] = 1, [20] = 1}) end, "is 'number'; 'boolean' expected.")
        fails(function() set({[1] = true, ["1"] = true}) end, "convert to the same one")

        local owner = bag()
        owner.numbers = {1}
        fails(function() owner.numbers = {a = 1} end, "the key 'a'", "'numbers'")
        eq(plain(owner.numbers), {1})
        eq({either({1}), either({a = 1}), either({[1000000000] = 1})}, {{1}, {"a"}, {"1000000000"}})
        "#,
    );
}

#[test]
fn a_list_is_one_however_it_was_built() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local backwards, shrunk = {name = 1}, {1, 2, 3, 4, 5}
        backwards[3], backwards[2], backwards[1], backwards.name = 3, 2, 1, nil
        shrunk[5], shrunk[4] = nil, nil
        for _, values in ipairs({backwards, shrunk, {[3] = 3, [2] = 2, [1] = 1}, {1, 2, 3, n = 3}}) do
          eq(list(values), {1, 2, 3})
        end
        eq({booleans({true, [3] = true}), loose_tuple({[2] = 2})}, {{true, false, true}, "(None, Some(2))"})
        local packed = {1, n = 1}
        grow(packed)
        eq(packed, {1, 9, n = 2})
        "#,
    );
}

/// The VM keeps an entry in its array or its hash part, depending on the table's history.
#[test]
fn random_tables_are_lists_exactly_if_their_keys_are_one_to_n() {
    let lua = with::<api::LuaModule>();
    let random = std::sync::Mutex::new(fastrand::Rng::with_seed(11));
    let pick = lua.create_function(move |_, most: i32| Ok(random.lock().unwrap().i32(0..=most)));
    lua.globals().set("pick", pick.unwrap()).unwrap();
    run(
        &lua,
        r#"
        local outcomes = {[true] = 0, [false] = 0}
        for _ = 1, 3000 do
          local values = {}
          for i = 1, pick(40) do values[i] = i end
          for _ = 1, pick(3) do
            local key = ({#values, #values + 1, pick(64), "name"})[1 + pick(3)]
            values[key] = pick(1) == 1 and 7 or nil
          end
          local entries, is_list = 0, true
          for _ in pairs(values) do entries = entries + 1 end
          for i = 1, entries do is_list = is_list and values[i] ~= nil end
          local accepted, copy = pcall(list, values)
          eq(accepted, is_list)
          if accepted then eq(copy, values) end
          outcomes[accepted] = outcomes[accepted] + 1
        end
        assert(outcomes[true] > 500 and outcomes[false] > 500)
        "#,
    );
}

#[test]
fn a_proxy_is_read_through() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local function by_pairs(data) return setmetatable({}, {__pairs = function() return next, data end}) end
        local function by_length(data)
          return setmetatable({private = 1}, {__index = function(_, i) return data[i] end, __len = function() return #data end})
        end
        for _, take in ipairs({list, slice, deque, array, tuple, options}) do
          eq({take(by_pairs({1, 2})), take(by_length({1, 2}))}, {{1, 2}, {1, 2}})
          fails(function() take(by_pairs({a = 1})) end, "the key 'a'")
        end
        eq({list(by_pairs({})), list(by_length({})), set(by_pairs({2, 1}))}, {{}, {}, {1, 2}})
        eq({map(by_pairs({a = 1})), speed(by_pairs({speed = 3}))}, {{a = 1}, 3})
        eq(speed(setmetatable({}, {__index = {speed = 4}})), 4)
        eq(options(setmetatable({}, {__index = {1}, __len = function() return 2 end})), {1, n = 2})
        fails(function() grow(by_length({1})) end, "not a proxy")
        fails(function() clear(by_pairs({a = 1})) end, "not a proxy")
        "#,
    );
}

#[test]
fn a_proxy_that_cannot_be_listed_is_refused() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local function proxy(metatable, own) return setmetatable(own or {}, metatable) end
        local function giving(value) return function() return value end end
        local owner, circular = bag(), {}
        setmetatable(circular, {__index = circular})
        for _, take in ipairs({list, options, array, loose_tuple, set, map}) do
          for _, index in ipairs({{1, 2}, {a = 1}, giving(1), proxy({__index = {1}}), owner.numbers, circular}) do
            fails(function() take(proxy({__index = index})) end, "behind a metatable")
          end
          fails(function() take(proxy({__index = {1, 2}}, {1})) end, "behind a metatable")
          fails(function() take(proxy({__index = {a = 1}, __len = giving(0)})) end, "behind a metatable")
          fails(function() take(proxy({__len = giving(2)})) end, "is invalid")
          fails(function() take(proxy({__len = giving("x")})) end, "its __len gives no length")
          fails(function() take(proxy({__pairs = giving(giving(1))})) end, "each key once, with a value")
          fails(function() take(proxy({__pairs = function() error("closed") end})) end, "closed")
        end
        fails(function() map(proxy({__index = {b = 2}}, {a = 1})) end, "behind a metatable")
        fails(function() handlers(proxy({__index = {on_hit = print}})) end, "behind a metatable")
        fails(function() list(proxy({__index = giving(1), __len = giving(1e12)})) end, "one call converts at most")
        "#,
    );
}

#[test]
fn an_instance_of_a_class_is_no_proxy() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local Class = {_name = "Class", describe = function() end}
        Class.__index = Class
        local function new(own) return setmetatable(own, Class) end
        eq({list(new({})), list(new({1})), map(new({})), map(new({a = 1}))}, {{}, {1}, {}, {a = 1}})
        Class.VERSION = 2
        eq({list(new({})), list(new({1})), map(new({a = 1}))}, {{}, {1}, {a = 1}})
        local values = new({1})
        grow(values)
        eq(values, {1, 9})
        local strict = {__index = function(_, key) error("no key " .. key) end}
        eq({list(setmetatable({1}, strict)), map(setmetatable({a = 1}, strict))}, {{1}, {a = 1}})
        eq(list(setmetatable({}, {__mode = "v"})), {})
        "#,
    );
}

#[cfg(feature = "luau")]
#[test]
fn luaus_iterators_list_a_proxy() {
    run(
        &with::<api::LuaModule>(),
        r"eq(map(setmetatable({}, {__iter = function() return next, {a = 1} end})), {a = 1})",
    );
}

#[cfg(feature = "luajit")]
#[test]
fn luajits_boxed_numbers_are_numbers() {
    // SAFETY: the script uses the FFI only to make numbers.
    let lua = unsafe { Lua::unsafe_new() };
    Bindings::new().module::<api::LuaModule>().install(&lua).unwrap();
    lua.load(include_str!("expect.lua")).exec().unwrap();
    run(
        &lua,
        r#"
        eq({unsigned(18446744073709551615ULL), signed(-9007199254740993LL)}, {"18446744073709551615", "-9007199254740993"})
        eq({sum(1LL, 2ULL), text(9007199254740993ULL), gear(1LL), list({1LL, 2})}, {3, "9007199254740993", High, {1, 2}})
        fails(function() unsigned(-1LL) end, "-1 is out of range for u64")
        fails(function() signed(18446744073709551615ULL) end, "18446744073709551615 is out of range for i64")
        fails(function() sum(128LL, 0) end, "128 is out of range for i8")
        local owner = bag()
        for i = 1, 300 do
          owner.count, owner.id, owner.weight, owner.numbers[1LL] = i + 0LL, i + 0ULL, 2LL, i + 0LL
          eq({owner.count, owner.id, owner.weight, owner.numbers[1ULL], sum(1LL, i)}, {i, i, 2, i, i + 1})
        end
        owner.names[9007199254740993ULL] = "odd"
        eq({owner.names[9007199254740993ULL], owner.names[9007199254740992ULL]}, {"odd"})

        local ffi = require("ffi")
        eq({sum(ffi.new("int", -3), ffi.new("float", 0.5)), signed(ffi.new("double", 7.9))}, {-2.5, "7"})
        for _, other in ipairs({2i, ffi.new("int[1]"), ffi.cast("void *", 8), ffi.typeof("int")}) do
          fails(function() signed(other) end, "is 'cdata'; 'number' expected.")
          fails(function() sum(0, other) end, "is 'cdata'; 'number' expected.")
        end
        "#,
    );
}

#[test]
fn an_error_names_its_cause() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local function says(body, text)
          fails(body, text)
          local got, want = select(2, pcall(body)):match("is '(.-)'; '(.-)' expected")
          assert(not got or got ~= want:gsub("^const ", ""), text)
        end
        local dead = Token:new(1)
        dead:delete()
        says(function() id(dead) end, "argument #1 is invalid: the 'Token' has been destroyed.")
        says(function() tokens({Token(1), dead}) end, "argument #1[2] is invalid: the 'Token' has been destroyed.")
        says(function() sum(300, 0) end, "argument #1 is invalid: 300 is out of range for i8.")
        says(function() bag().count = 2^40 end, "value is invalid: 1099511627776 is out of range for i32.")
        says(function() text("\255") end, "argument #1 is invalid: it is not valid UTF-8.")
        says(function() array({1}) end, "argument #1 is invalid: it must have 2 elements, not 1.")
        says(function() either({1, {}}) end, "argument #1[2] is 'table'; 'number' expected.")
        says(function() length(bag().numbers) end, "it is a view of a Rust value")
        "#,
    );
}

#[test]
fn a_long_list_of_mluas_values_works_or_names_the_limit() {
    let lua = with::<api::LuaModule>();
    run(&lua, "long = {} for i = 1, 20000 do long[i] = {} end");
    if cfg!(any(feature = "lua51", feature = "luajit")) {
        run(&lua, r#"fails(function() rows(long) end, "limit of about 8,000") eq(rows({{}, {}}), 2)"#);
    } else {
        run(&lua, "eq(rows(long), 20000)");
    }
}
