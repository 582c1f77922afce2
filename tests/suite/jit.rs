//! Hot loops, which `LuaJIT` compiles, behave as cold code does. The other VMs run them too, as the reference.

use tolua_runtime::prelude::*;

use crate::support::{expecting, run};

#[derive(LuaClass, Default)]
struct Gauge {
    pub level: i32,
    pub ratio: f64,
    pub on: bool,
    #[lua(readonly)]
    pub limit: u8,
}

#[lua_methods]
impl Gauge {
    pub fn new() -> Self {
        Self::default()
    }

    pub const fn read(&self) -> i32 {
        self.level
    }

    pub const fn raise(&mut self, by: u8) {
        self.level += by as i32;
    }

    pub const fn share(&self, among: i32) -> i32 {
        self.level / among
    }

    pub const fn is_on(&self, inverted: bool) -> bool {
        self.on != inverted
    }

    /// A NaN whose bits `LuaJIT` would take for a tagged value.
    pub const fn odd_nan(&self) -> f64 {
        f64::from_bits(0xfffd_8000_0000_1234)
    }

    pub fn while_borrowed(&mut self, body: mlua::Function) -> Result<()> {
        body.call(())
    }

    #[lua(geti)]
    const fn times(&self, index: i32) -> i32 {
        self.level * index
    }

    #[lua(seti)]
    const fn set_times(&mut self, index: i32, product: i32) {
        self.level = product / index;
    }

    #[lua(get)]
    fn percent(&self) -> f64 {
        self.ratio * 100.0
    }

    #[lua(set)]
    #[expect(clippy::cast_lossless, reason = "a call would make it an ordinary function")]
    fn set_percent(&mut self, percent: u8) {
        self.ratio = percent as f64 / 100.0;
    }

    #[lua(name = "tune")]
    pub fn tune_level(&mut self, level: i32) {
        self.level = level;
    }

    pub fn tune(&mut self, level: i32, on: bool) {
        (self.level, self.on) = (level, on);
    }

    pub fn half(of: f64) -> f64 {
        of / 2.0
    }
}

#[derive(LuaClass, Default)]
struct Dial {
    pub angle: f64,
    #[lua(base)]
    gauge: Gauge,
    #[lua(readonly)]
    pub spare: Gauge,
    pub inner: Gauge,
    pub marks: [i32; 2],
    #[lua(readonly)]
    pub stops: [i32; 2],
    pub flags: Vec<bool>,
}

#[lua_methods]
impl Dial {
    pub fn new() -> Self {
        Self::default()
    }
}

/// `across(step, change)` gives what `step` returns or raises just before and just after `change`, in one hot loop.
fn state() -> Lua {
    let lua = expecting(&Bindings::new().class::<Dial>());
    run(
        &lua,
        r"
        dial = Dial:new()
        dial.level = 7
        function across(step, change)
            local seen = {}
            for turn = 1, 600 do
                if turn == 500 then change() end
                seen[turn] = select(2, pcall(step))
            end
            eq(seen[1], seen[499])
            eq(seen[500], seen[600])
            return { seen[499], seen[500] }
        end
        function has(text, part) assert(tostring(text):find(part, 1, true), text) end
        ",
    );
    lua
}

#[test]
fn a_hot_loop_sees_a_changed_class() {
    for (step, change) in [
        ("dial:read()", "function Gauge:read() return 8 end"),
        ("dial:read()", "rawset(Dial, 'read', function() return 8 end)"),
        ("dial:read()", "setmetatable(Dial, { read = function() return 8 end })"),
        ("dial.level", "Gauge['.get'].level = function() return 8 end"),
        ("dial.level", "rawset(Dial, '.get', { level = function() return 8 end })"),
        ("dial.level", "rawset(Dial, '__index', function() return 8 end)"),
        ("dial[1]", "rawset(Dial, '.geti', function() return 8 end)"),
        ("dial.percent + 7", "Gauge['.get'].percent = function() return 1 end"),
        ("dial.inner.level + 7", "Dial['.get'].inner = function() return { level = 1 } end"),
        ("Dial:half(14)", "function Gauge:half() return 8 end"),
        ("Dial.half(14)", "rawset(Dial, '.get', { half = function() return function() return 8 end end })"),
    ] {
        run(&state(), &format!("eq(across(function() return {step} end, function() {change} end), {{ 7, 8 }})"));
    }
}

#[test]
fn a_hot_loop_sees_a_new_peer() {
    for (step, change) in [
        ("dial:read()", "dial.read = function() return 8 end"),
        ("dial.level", "tolua.setpeer(dial, { level = 8 })"),
        ("dial.level", "tolua.setpeer(dial, setmetatable({}, { __index = { level = 8 } }))"),
        ("dial[1]", "tolua.setpeer(dial, { 8 })"),
    ] {
        run(&state(), &format!("eq(across(function() return {step} end, function() {change} end), {{ 7, 8 }})"));
    }
    run(
        &state(),
        "dial.note = 1 eq(across(function() return dial.note end, function() tolua.setpeer(dial, nil) end), { 1 })",
    );
}

#[test]
fn a_hot_loop_sees_a_destroyed_object() {
    for step in [
        "return dial:read()",
        "return dial.level",
        "dial.level = 7 return 7",
        "return dial[1]",
        "dial[1] = 7 return 7",
        "return dial.percent + 7",
        "return dial.inner and 7",
        "marks = marks or dial.marks return marks[0] + 7",
        "marks = marks or dial.marks marks[0] = 1 return 7",
    ] {
        let across = format!("across(function() {step} end, function() dial:delete() end)");
        run(&state(), &format!("local seen = {across} eq(seen[1], 7) has(seen[2], 'has been destroyed')"));
    }
    run(&state(), "dial.note = 1 eq(across(function() return dial.note end, function() dial:delete() end), { 1 })");
}

#[test]
fn a_hot_loop_makes_every_check() {
    for (step, good, bad, message) in [
        ("dial.level = value", "1", "2^31", "invalid type in variable assignment"),
        ("dial.level = value", "1", "0/0", "invalid type in variable assignment"),
        ("dial.on = value", "true", "1", "'boolean' expected"),
        ("dial:raise(value)", "0", "256", "argument #2"),
        ("dial:raise(value)", "0", "{}", "argument #2 is 'table'"),
        ("dial:share(value)", "1", "0", "divide by zero"),
        ("Gauge.read(value)", "dial", "io and io.stdout or newproxy()", "argument #1"),
        ("value.level = 1", "dial", "dial.spare", "const"),
        ("value:raise(0)", "dial", "dial.spare", "const"),
        ("value:tune(1, true)", "dial", "dial.spare", "const"),
        ("value.percent = 1", "dial", "dial.spare", "const"),
        ("dial.percent = value", "1", "256", "out of range"),
        ("dial[value] = 1", "1", "0", "divide by zero"),
        ("dial:tune(1, value)", "true", "1", "argument #3"),
        ("dial:tune(value)", "1", "true", "argument #2"),
        ("Gauge.half(value, 1)", "Dial", "getmetatable(dial.marks)", "argument #1"),
        ("dial.marks[value] = 1", "1", "2", "array indexing out of range"),
        ("local _ = dial.marks[value]", "1", "-1", "array indexing out of range"),
        ("dial.marks[0] = value", "1", "2^31", "out of range"),
        ("value[0] = 1", "dial.marks", "dial.stops", "const array"),
    ] {
        let across = format!("across(function() {step} end, function() value = {bad} end)");
        run(&state(), &format!("value = {good} local seen = {across} eq(seen[1], nil) has(seen[2], {message:?})"));
    }
}

#[test]
fn a_hot_loop_respects_a_borrow() {
    run(
        &state(),
        r#"
        for _, step in ipairs({ function() return dial.level end, function() return dial:read() end }) do
            for _ = 1, 500 do eq(step(), 7) end
            dial:while_borrowed(function() fails(step, "borrow") end)
        end
        "#,
    );
}

#[test]
fn a_hot_loop_converts_as_cold_code_does() {
    run(
        &state(),
        r#"
        for turn = 1, 500 do
            dial.level, dial.ratio, dial.on = -turn - 0.9, 0/0, turn % 2 == 0
            dial:raise(turn % 2 == 0 and "2" or 2.5)
            eq({ dial.level, dial:read(), dial:is_on(true), count(dial:raise(0)) }, { 2 - turn, 2 - turn, not dial.on, 0 })
            local nan = dial:odd_nan()
            assert(type(nan) == "number" and nan ~= nan and dial.ratio ~= dial.ratio)
        end
        dial.flags = { true }
        for turn = 1, 500 do
            dial:tune(turn, turn % 2 == 0)
            dial.marks[1], dial.percent, dial.inner[2] = turn + 0.5, 50, 2 * turn
            eq({ dial.level, dial.on, dial.marks[1], dial.percent }, { turn, turn % 2 == 0, turn, 50 })
            eq({ dial.inner.level, dial.flags[1], Dial:half(turn), Gauge.half(4) }, { turn, true, turn / 2, 2 })
            assert(rawequal(dial.inner, dial.inner) and Dial.new ~= Gauge.new and Dial.read == dial.read)
        end
        fails(function() dial:read(nil) end, "argument #2")
        "#,
    );
}

#[cfg(feature = "luajit")]
#[test]
fn scripts_get_neither_ffi_nor_debug() {
    run(
        &state(),
        r#"
        for _, name in ipairs({ "ffi", "debug" }) do
            eq({ _G[name], package.loaded[name], (pcall(require, name)) }, { nil, nil, false })
        end
        eq(tostring(1LL + 2), "3LL")
        eq({ _G.ffi, package.loaded.ffi }, {})
        for _, event in ipairs({ "__index", "__newindex" }) do
            local environment = getfenv(rawget(Dial, event))
            assert(environment == _G or next(environment) == nil)
        end
        "#,
    );
}

/// An operation on a 64-bit number looks for a metamethod in a table that belongs to the hidden `ffi`. The
/// sanitizer sees it if that has been freed.
#[cfg(feature = "luajit")]
#[test]
fn the_hidden_ffi_outlives_a_collection() {
    run(
        &state(),
        r#"
        gc()
        local _, message = pcall(function() return (1LL).field end)
        assert(message:find("has no member named 'field'", 1, true), message)
        "#,
    );
}

#[cfg(feature = "luajit")]
#[test]
fn the_dispatchers_follow_the_jit() {
    let lua = state();
    let language = || crate::support::eval::<mlua::Function>(&lua, "return rawget(Dial, '__index')").info().what;
    let compiled = language();
    run(&lua, "jit.off() gc() dial.level = 8 eq(dial:read(), 8)");
    assert_eq!(language(), "C");
    run(&lua, "jit.on() gc() dial.level = 9 eq(dial:read(), 9)");
    assert_eq!(language(), compiled);
    let has_glue = cfg!(all(unix, target_arch = "x86_64", not(feature = "c-api-only")));
    assert_eq!(compiled, if has_glue { "Lua" } else { "C" });
}

#[cfg(feature = "luajit")]
#[test]
fn a_host_can_still_offer_ffi() {
    // SAFETY: the script is this test's own.
    let lua = unsafe { Lua::unsafe_new() };
    Bindings::new().class::<Dial>().install(&lua).unwrap();
    run(
        &lua,
        r#"
        local ffi, dial = require("ffi"), Dial()
        assert(ffi.sizeof("double") == 8)
        ffi.cast, ffi.new, ffi.gc = nil, nil, nil
        collectgarbage()
        for turn = 1, 500 do dial.level = turn assert(dial:read() == turn) end
        "#,
    );
}

/// Whether backtraces are on is read once in a process, so the test that panics runs again in another.
#[test]
fn a_backtrace_from_a_hot_loop_does_not_abort() {
    let mut suite = std::process::Command::new(std::env::current_exe().unwrap());
    let output = suite.args(["--exact", "jit::a_hot_loop_makes_every_check"]).env("RUST_BACKTRACE", "full").output();
    let output = output.unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

#[test]
fn an_accessor_may_be_moved_to_another_role() {
    run(
        &state(),
        r#"
        Gauge[".set"].product = Gauge[".geti"]
        for _ = 1, 3 do dial.product = 2 end
        rawset(Dial, ".geti", Gauge[".set"].percent)
        for _ = 1, 3 do eq(dial[50], nil) end
        eq(dial.percent, 50)
        "#,
    );
}

/// A count hook runs between any two instructions of the glue.
#[cfg(feature = "luajit")]
#[test]
fn a_hook_changes_neither_a_result_nor_the_message_of_a_panic() {
    let lua = state();
    let meddle: mlua::Function = crate::support::eval(
        &lua,
        r"
        local other = Dial:new()
        other.level, hooked = -2^31, 0
        return function()
            hooked = hooked + 1
            if panics then has(select(2, pcall(other.share, other, -1)), 'overflow') else eq(other:read(), -2^31) end
        end
        ",
    );
    let every_instruction = mlua::HookTriggers::new().every_nth_instruction(1);
    lua.set_hook(every_instruction, move |_, _| meddle.call(()).map(|()| mlua::VmState::Continue)).unwrap();
    run(
        &lua,
        r"
        for _ = 1, 5 do
            eq(dial:read(), 7)
            eq(dial[2], 14)
            eq(dial:is_on(true), true)
            assert(dial:odd_nan() ~= dial:odd_nan())
        end
        assert(hooked > 100)
        pcall(dial.share, dial, 0)
        panics = true
        has(select(2, pcall(dial.share, dial, 0)), 'divide by zero')
        ",
    );
}

/// Leaving a trace may run finalizers, and the first loop makes a trace that the second leaves just after the call.
#[cfg(feature = "luajit")]
#[test]
fn a_finalizer_does_not_change_a_result() {
    run(
        &state(),
        r"
        local dial, other, dead = dial, Dial:new(), Dial:new()
        dead:delete()
        local function litter() getmetatable(newproxy(true)).__gc = function() other:read() end end
        for _ = 1, 200 do
            jit.flush()
            local function read(object) local _, level = pcall(object.read, object) return level end
            for _ = 1, 200 do read(dead) end
            for _ = 1, 200 do litter() assert(read(dial) == 7, 'the result of another call') end
        end
        ",
    );
}

#[cfg(feature = "luajit")]
#[test]
fn scripts_get_no_library_that_is_as_strong_as_debug() {
    run(
        &state(),
        r#"
        eq({ jit.attach, jit.util, (jit.status()) }, { nil, nil, true })
        for _, name in ipairs({ "jit.util", "jit.profile", "string.buffer" }) do eq((pcall(require, name)), false) end
        eq(require("table.new")(1, 0), {})
        "#,
    );
}
