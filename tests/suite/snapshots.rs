//! A field or property that can have no view is read-only inside, so that no write is lost.

use std::collections::BTreeMap;

use tolua_runtime::mlua::{FromLua, IntoLua, Table, UserData, UserDataFields, UserDataMethods, UserDataRef, Value};
use tolua_runtime::prelude::*;

use crate::shapes::{Point, Token};
use crate::support::{expecting, run};

/// Crosses as `{level = 1, perks = {"a"}}`.
#[derive(Clone)]
pub struct Stats {
    level: i32,
    perks: Vec<String>,
}

impl IntoLua for Stats {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let entries = [("level", self.level.into_lua(lua)?), ("perks", self.perks.into_lua(lua)?)];
        lua.create_table_from(entries).map(Value::Table)
    }
}

impl FromLua for Stats {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let table = Table::from_lua(value, lua)?;
        Ok(Self { level: table.get("level")?, perks: table.get("perks")? })
    }
}

/// Crosses as what a script's function makes each time, which may be the same table.
#[derive(Clone)]
pub struct Made(tolua_runtime::mlua::Function);

impl IntoLua for Made {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        self.0.call(())
    }
}

impl FromLua for Made {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        lua.unpack(value).map(Self)
    }
}

#[derive(Clone)]
pub struct Colour(u8);

impl UserData for Colour {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("red", |_, this| Ok(this.0));
        fields.add_field_method_set("red", |_, this, red| {
            this.0 = red;
            Ok(())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("lighter", |_, this, ()| Ok(Self(this.0 + 1)));
    }
}

impl FromLua for Colour {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        UserDataRef::<Self>::from_lua(value, lua).map(|colour| colour.clone())
    }
}

#[derive(LuaClass, Clone)]
#[lua(table)]
pub struct Sheet {
    stats: Stats,
}

#[derive(LuaClass)]
struct Hero {
    pub stats: Stats,
    pub spare: Option<Stats>,
    pub party: Vec<Stats>,
    pub by_name: BTreeMap<String, Stats>,
    pub sheet: Sheet,
    pub tags: Vec<&'static str>,
    pub marks: BTreeMap<&'static str, (Point, Obj<Token>)>,
    pub made: Option<Made>,
    pub colour: Colour,
    pub palette: BTreeMap<String, Colour>,
}

#[lua_methods]
impl Hero {
    pub fn new(point: Point, token: Obj<Token>) -> Self {
        let stats = Stats { level: 1, perks: vec!["a".to_owned()] };
        Self {
            spare: Some(stats.clone()),
            party: vec![stats.clone()],
            by_name: [("ann".to_owned(), stats.clone())].into(),
            sheet: Sheet { stats: stats.clone() },
            stats,
            tags: vec!["old", "wise"],
            marks: [("home", (point, token))].into(),
            made: None,
            colour: Colour(1),
            palette: [("sky".to_owned(), Colour(1))].into(),
        }
    }

    #[lua(get)]
    fn computed(&self) -> Result<&Stats, &'static str> {
        self.spare.as_ref().ok_or("none")
    }

    #[lua(set)]
    fn set_computed(&mut self, stats: Stats) {
        self.spare = Some(stats);
    }

    #[lua(get)]
    fn perks(&self) -> Vec<&str> {
        self.stats.perks.iter().map(String::as_str).collect()
    }

    #[lua(geti)]
    fn member(&self, place: usize) -> Option<Stats> {
        self.party.get(place).cloned()
    }

    pub fn copy(&self) -> Sheet {
        self.sheet.clone()
    }

    pub fn level(stats: Stats) -> i32 {
        stats.level
    }

    #[lua(name = "join")]
    fn join_words(words: &[String]) -> String {
        words.join(" ")
    }

    #[lua(name = "join")]
    fn join_table(_: &Table, extra: Option<i32>) -> Option<i32> {
        extra
    }

    pub fn size(table: &Table) -> usize {
        table.raw_len()
    }

    pub fn grow(words: &mut Vec<String>) {
        words.push(String::new());
    }
}

fn hero() -> Lua {
    let lua = expecting(&Bindings::new().class::<Hero>().class_helpers());
    lua.globals().set("REFUSAL", if cfg!(feature = "luau") { "readonly" } else { "const" }).unwrap();
    lua.globals().set("HAS_PAIRS", !cfg!(any(feature = "lua51", feature = "luajit"))).unwrap();
    run(&lua, "token = Token(1) hero = Hero(Point(1, 2), token)");
    lua
}

#[test]
fn a_write_into_a_copy_raises() {
    run(
        &hero(),
        r#"
        for _, stats in ipairs({
          hero.stats, hero.spare, hero.party[1], hero.by_name.ann, hero.sheet.stats, hero.computed, hero[0],
        }) do
          fails(function() stats.level = 5 end, REFUSAL)
          fails(function() stats.other = 5 end, REFUSAL)
          fails(function() stats.perks[1] = "b" end, REFUSAL)
          assert(not pcall(table.insert, stats.perks, "b"))
          eq({stats.level, stats.other, #stats.perks, stats.perks[1], Hero.level(stats)}, {1, nil, 1, "a", 1})
          eq({tolua.type(stats), stats.perks}, {"table", stats.perks})
        end
        fails(function() hero.by_name.bob = hero.stats end, REFUSAL)
        fails(function() hero.tags[1] = "new" end, REFUSAL)
        fails(function() hero.perks[2] = "new" end, REFUSAL)
        fails(function() Hero.grow(hero.tags) end, "it is a const table")
        fails(function() hero.marks.home[1].x = 5 end, "const")

        local copy = hero:copy()
        copy.stats.level = 5
        eq(copy, {stats = {level = 5, perks = {"a"}}})
        "#,
    );
}

#[test]
fn a_snapshot_iterates_and_goes_back_to_rust() {
    run(
        &hero(),
        r#"
        local tags = {{1, "old"}, {2, "wise"}}
        if HAS_PAIRS then
          eq({steps(pairs(hero.tags)), steps(ipairs(hero.tags))}, {tags, tags})
          for _, stats in pairs(hero.by_name) do fails(function() stats.level = 5 end, REFUSAL) end
        end
        eq(steps(hero.tags()), tags)
        eq(#steps(hero.stats()), 2)
        eq({Hero.join(hero.tags), Hero.size(hero.tags)}, {"old wise", 2})

        local saved = hero.stats
        hero.stats = {level = 2, perks = hero.tags}
        hero.party[2], hero.computed, hero.by_name = hero.stats, hero.stats, {bob = hero.stats}
        eq({hero.party[2].perks[2], hero.spare.level, hero.by_name.bob.level, saved.level}, {"wise", 2, 2, 1})
        hero.stats = saved
        eq(hero.stats.level, 1)
        fails(function() hero.stats = {level = {}, perks = hero.tags} end, "invalid type in variable assignment")

        local edited, tags = clone(hero.stats), clone({hero.tags})[1]
        edited.level, edited.perks[2] = 3, "b"
        Hero.grow(tags)
        eq({hero.stats.level, #hero.stats.perks, tags}, {1, 1, {"old", "wise", ""}})
        hero.stats = edited
        eq({hero.stats.level, hero.stats.perks[2]}, {3, "b"})

        hero.party:sort(function(a, b) return a.level > b.level end)
        hero.party:insert(hero.party:remove(1))
        hero.party[1], hero.party[2] = hero.party[2], hero.party[1]
        eq({hero.party[1].level, hero.party[2].level}, {2, 1})
        "#,
    );
}

#[test]
fn what_is_shared_with_rust_stays_writable() {
    run(
        &hero(),
        r"
        eq(hero.marks.home[2] == token, true)
        hero.marks.home[2].id = 7
        eq(token.id, 7)

        local shared = {}
        hero.made = function() return shared end
        hero.made.first = 1
        hero.made = function() return {inner = shared} end
        hero.made.inner.second = 2
        hero.made = function() return setmetatable({}, {__newindex = shared}) end
        hero.made.third = 3
        eq(shared, {first = 1, second = 2, third = 3})
        ",
    );
}

#[test]
fn a_snapshot_keeps_cycles_and_metamethods() {
    run(
        &hero(),
        r#"
        local Vector = {}
        Vector.__index = Vector
        function Vector:double() return self.x * 2 end
        function Vector.__mul(factor, vector) return factor * vector.x end
        function Vector.__eq(a, b) return a.x == b.x end
        function Vector:__tostring() return "x=" .. self.x end
        hero.made = function()
          local vector = setmetatable({x = 3}, Vector)
          vector.itself = vector
          return vector
        end
        local made = hero.made
        eq({made:double(), 5 * made, made == hero.made, tostring(made), rawequal(made.itself, made)}, {6, 15, true, "x=3", true})
        assert(not pcall(function() return made + 1 end) and hero.stats ~= hero.stats and tostring(hero.stats):find("table"))
        "#,
    );
}

#[test]
fn a_copy_of_mluas_userdata_refuses_its_setters() {
    run(
        &hero(),
        r#"
        for _, colour in ipairs({hero.colour, hero.palette.sky}) do
          gc()
          assert(tostring(select(2, pcall(function() colour.red = 9 end))):find("mutably borrowing"))
          local lighter = colour:lighter()
          lighter.red = lighter.red + 1
          hero.colour = lighter
          eq({colour.red, hero.colour.red}, {1, 3})
          hero.colour = colour
        end
        "#,
    );
}
