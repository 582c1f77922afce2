//! A type with only mlua's traits leaves its neighbours to our rules, however the whole is written.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use tolua_runtime::mlua::{Either, FromLua, IntoLua, Value, Variadic};
use tolua_runtime::prelude::*;

use crate::support::{run, with};

/// A string in any case, which becomes lower case.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word(String);

impl FromLua for Word {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        String::from_lua(value, lua).map(|text| Self(text.to_lowercase()))
    }
}

impl IntoLua for Word {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        self.0.to_lowercase().into_lua(lua)
    }
}

type Tagged = BTreeMap<u64, Word>;
type Pair = (Vec<u64>, Word);
type Deep = VecDeque<HashMap<String, Option<[Pair; 1]>>>;
type Fallible<T> = std::result::Result<T, &'static str>;

#[derive(LuaClass, Default)]
struct Ledger {
    pub tagged: Tagged,
    pub rows: Vec<Pair>,
    pub deep: Deep,
    pub words: BTreeSet<Word>,
    id: u64,
}

#[lua_methods]
impl Ledger {
    pub fn new(id: u64) -> Self {
        let pair = (vec![id], Word::default());
        let deep = [[("key".to_owned(), Some([pair.clone()]))].into()].into();
        Self { tagged: [(id, Word::default())].into(), rows: vec![pair], deep, words: BTreeSet::new(), id }
    }

    pub fn map(&self) -> Tagged {
        self.tagged.clone()
    }

    pub fn borrowed(&self) -> Fallible<Option<&Tagged>> {
        self.tagged.first_key_value().map(|_| Some(&self.tagged)).ok_or("empty")
    }

    pub fn pair(&self) -> Pair {
        self.rows[0].clone()
    }

    pub fn slice(&self) -> &[Pair] {
        &self.rows
    }

    pub fn nested(&self) -> Deep {
        self.deep.clone()
    }

    pub fn either(&self) -> Either<u64, Word> {
        Either::Left(self.id)
    }

    pub fn several(&self) -> Variadic<Tagged> {
        [self.map()].into_iter().collect()
    }

    #[lua(get)]
    fn property(&self) -> Tagged {
        self.map()
    }

    pub fn ids(tagged: &Tagged) -> Vec<String> {
        tagged.keys().map(u64::to_string).collect()
    }

    pub fn list(words: Vec<Word>) -> Vec<Word> {
        words
    }

    pub fn count(words: Option<&[Word]>) -> Option<usize> {
        words.map(<[Word]>::len)
    }

    pub fn array(words: [Word; 2]) -> [Word; 2] {
        words
    }

    pub fn set(words: BTreeSet<Word>) -> BTreeSet<Word> {
        words
    }

    pub fn scores(scores: BTreeMap<Word, i32>) -> BTreeMap<Word, i32> {
        scores
    }

    pub fn twins() -> BTreeSet<Word> {
        ["a", "A"].map(|text| Word(text.to_owned())).into()
    }
}

#[test]
fn an_integer_behind_an_alias_is_exact_or_raises() {
    run(
        &with::<Ledger>(),
        r#"
        local ways = {
          function(it) return (next(it:map())) end,
          function(it) return (next(it:borrowed())) end,
          function(it) return (next(it:several())) end,
          function(it) return (next(plain(it.tagged))) end,
          function(it) return (next(plain(it.property))) end,
          function(it) return it:pair()[1] end,
          function(it) return it:slice()[1][1][1] end,
          function(it) return it.rows[1][1][1] end,
          function(it) return it:nested()[1].key[1][1][1] end,
          function(it) return it.deep[1].key[1][1][1] end,
          function(it) return it:either() end,
        }
        for _, id_of in ipairs(ways) do
          eq(id_of(Ledger(7)), 7)
          fails(function() id_of(Ledger("9223372036854775809")) end, "9223372036854775809 has no exact representation")
        end
        eq(Ledger.ids({["9223372036854775809"] = "a"}), {"9223372036854775809"})
        "#,
    );
}

#[test]
fn a_collection_of_such_a_type_drops_nothing() {
    run(
        &with::<Ledger>(),
        r#"
        local proxy = setmetatable({}, {__index = {"A", "b"}, __len = function() return 2 end})
        eq({Ledger.list(proxy), Ledger.array(proxy), Ledger.count(proxy), Ledger.count()}, {{"a", "b"}, {"a", "b"}, 2})
        for _, name in ipairs({"list", "count", "array", "set"}) do
          fails(function() Ledger[name]({"a", "b", key = "c"}) end, "it must be a list, but it has the key 'key'")
          fails(function() Ledger[name]({"a", {}}) end, "argument #1[2] is 'table'")
        end
        fails(function() Ledger.list({"a", [3] = "c"}) end, "argument #1[2] is 'nil'")
        fails(function() Ledger.array({"a", "b", "c"}) end, "it must have 2 elements, not 3")
        eq({Ledger.set({"A", "a"}), Ledger.scores({A = 1})}, {{a = true}, {a = 1}})
        fails(function() Ledger.scores({A = 1, a = 2}) end, "convert to the same one")
        fails(function() Ledger.ids({[1.5] = "a"}) end, "it must be a whole number")
        fails(Ledger.twins, "both convert to 'a'")

        local ledger = Ledger(1)
        fails(function() ledger.tagged = {[2] = "a", ["2"] = "b"} end, "convert to the same one")
        fails(function() ledger.rows = {{{1, x = 2}, "a"}} end, "the key 'x'", "rows[1][1]")
        ledger.words = {"A"}
        eq({plain(ledger.tagged), plain(ledger.words)}, {{""}, {a = true}})
        "#,
    );
}
