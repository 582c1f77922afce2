//! A wide integer, an enum or a string fares the same when a dispatcher reaches it as when its accessor is called.

use tolua_runtime::prelude::*;

use crate::support::{run, with};

#[derive(LuaClass, Clone, Copy, Default)]
enum Mood {
    #[default]
    Calm = 1,
    Angry = 300,
}

#[derive(LuaClass, Default)]
struct Card {
    pub signed: i64,
    pub unsigned: u64,
    pub count: usize,
    pub huge: i128,
    pub mood: Mood,
    pub title: String,
    #[lua(on_change = Self::count_change)]
    pub watched: String,
    #[lua(readonly)]
    pub changes: u64,
}

#[lua_methods]
impl Card {
    #[lua(skip)]
    fn count_change(&mut self) {
        self.changes += 1;
    }

    pub fn capacity(&self) -> usize {
        self.title.capacity()
    }

    pub fn while_borrowed(&mut self, body: mlua::Function) -> Result<()> {
        body.call(())
    }

    #[lua(get)]
    fn level(&self) -> usize {
        self.count.min(100)
    }

    #[lua(set)]
    fn set_level(&mut self, level: u8) {
        self.count = level.into();
    }
}

#[derive(LuaClass, Default)]
struct Joker {
    pub weight: f64,
    #[lua(base)]
    card: Card,
    pub twin: Card,
    #[lua(readonly)]
    pub fixed: Card,
}

#[lua_methods]
impl Joker {
    pub fn new() -> Self {
        Self::default()
    }
}

#[test]
fn every_value_fares_the_same_both_ways() {
    run(
        &with::<Joker>(),
        r#"
        local values = { n = 22, 0, 1, -1, 1.5, 300, 300.0, 2 ^ 53 - 1, 2 ^ 53, -2 ^ 53, 2 ^ 63, math.maxinteger or 7, 1 / 0,
            "300", "9007199254740993", "", "a\0b", "玩家", "\255", ("y"):rep(255), ("y"):rep(256), true, nil }
        local function outcome(succeeded, result)
            if not succeeded then return { (result:gsub("^.-:%d+: ", "")) } end
            return { tostring(result), type(result) }
        end
        for _, name in ipairs({ "signed", "unsigned", "count", "huge", "mood", "title", "watched", "level" }) do
            local get, set = Card[".get"][name], Card[".set"][name]
            for _, find in ipairs({ function(it) return it end, function(it) return it.twin end }) do
                local direct, called = find(Joker()), find(Joker())
                for turn = 0, 8 * values.n - 1 do
                    local value = values[math.floor(turn / 8) + 1]
                    -- A surplus argument keeps a call off its short cut.
                    eq(outcome(pcall(function() direct[name] = value end)), outcome(pcall(set, called, value, nil)))
                    eq(outcome(pcall(function() return direct[name] end)), outcome(pcall(get, called)))
                end
                eq(direct.changes, called.changes)
                eq(direct.changes > 0, name == "watched")
            end
        end
        "#,
    );
}

#[test]
fn a_hot_loop_is_refused_what_cold_code_is() {
    run(
        &with::<Joker>(),
        r#"
        for name, value in pairs({ title = "ace", mood = 300, count = 5 }) do
            local joker = Joker:new()
            local function copy(card)
                for _ = 1, 300 do
                    card[name] = value
                    eq(card[name], value)
                end
            end
            copy(joker)
            fails(function() copy(joker.fixed) end, "const")
            joker:while_borrowed(function()
                fails(function() copy(joker) end, "borrowed")
                fails(function() return joker[name] end, "borrowed")
            end)
            joker:delete()
            fails(function() copy(joker) end, "invalid 'self'")
            fails(function() return joker[name] end, "invalid 'self'")
        end
        "#,
    );
}

#[test]
fn a_short_string_does_not_keep_a_long_ones_memory() {
    run(
        &with::<Joker>(),
        r#"
        local joker = Joker()
        joker.title = ("x"):rep(100000)
        joker.title = "x"
        assert(joker:capacity() < 1000)
        "#,
    );
}

#[test]
fn a_finalizer_that_reads_and_writes_strings_spoils_no_read() {
    run(
        &with::<Joker>(),
        r#"
        local read, other, finalized = Joker(), Joker(), 0
        Joker[".collector"] = function()
            finalized = finalized + 1
            other.title = ("?"):rep(finalized % 200)
            assert(#other.title == finalized % 200)
        end
        for turn = 1, 20000 do
            if turn % 50 == 0 then Joker() end
            read.title = "card " .. turn
            for _ = 1, 5 do eq(tonumber(read.title:sub(6)), turn) end
        end
        assert(finalized > 0)
        "#,
    );
}
