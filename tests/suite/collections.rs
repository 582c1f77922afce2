//! Lists, maps, sets, tuples, `Option`, `Box` and variadics, as arguments and results.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use tolua_runtime::prelude::*;

use crate::shapes::{Point, Size, Token};
use crate::support::{run, with};

#[lua_module(global)]
mod api {
    use super::{BTreeMap, BTreeSet, HashMap, HashSet, Obj, Point, Size, Token, Variadic, VecDeque};

    pub fn list(values: Vec<i32>) -> Vec<i32> {
        values
    }

    pub fn rest(values: &[f64]) -> &[f64] {
        &values[1..]
    }

    pub fn deque(values: VecDeque<u8>) -> VecDeque<u8> {
        values
    }

    pub fn boxed_list(values: Box<[String]>) -> Box<[String]> {
        values
    }

    pub fn triple(values: [u8; 3]) -> [u8; 3] {
        values
    }

    pub fn total(values: impl IntoIterator<Item = i32>) -> i32 {
        values.into_iter().sum()
    }

    pub fn sparse(values: Vec<Option<i32>>) -> (String, Vec<Option<i32>>) {
        (format!("{values:?}"), values)
    }

    pub fn sparse_triple(values: [Option<i32>; 3]) -> String {
        format!("{values:?}")
    }

    pub fn nested(values: BTreeMap<String, Vec<(i32, Size)>>) -> BTreeMap<String, Vec<(i32, Size)>> {
        values
    }

    pub fn points(values: Vec<Point>) -> Vec<Point> {
        values
    }

    pub fn handles(values: Vec<Obj<Token>>) -> Vec<Obj<Token>> {
        values
    }

    pub fn mint() -> (Vec<Token>, HashMap<i32, Token>, Box<Token>, Vec<(i32, Token)>) {
        (vec![Token::new(1)], [(7, Token::new(2))].into(), Box::new(Token::new(3)), vec![(8, Token::new(4))])
    }

    pub fn map(values: HashMap<i32, String>) -> HashMap<i32, String> {
        values
    }

    pub fn set(values: HashSet<String>) -> HashSet<String> {
        values
    }

    pub fn sorted(values: &BTreeSet<i32>) -> Vec<&i32> {
        values.iter().collect()
    }

    pub fn swap(pair: (i32, String)) -> (String, i32) {
        (pair.1, pair.0)
    }

    pub fn halves(value: Option<i32>) -> Option<(i32, i32)> {
        value.map(|value| (value / 2, value % 2))
    }

    pub fn boxed(value: Box<Size>) -> Box<Size> {
        value
    }

    pub fn scaled(factor: i32, values: Variadic<i32>) -> Variadic<i32> {
        values.iter().map(|value| value * factor).collect()
    }

    pub fn double(values: &mut [i32]) -> &'static str {
        values.iter_mut().for_each(|value| *value *= 2);
        "doubled"
    }

    pub fn resize(values: &mut Vec<i32>, length: usize) {
        values.resize(length, 9);
    }

    pub fn scatter(values: &mut Vec<Option<i32>>) {
        *values = vec![Some(1), None, Some(3), None];
    }

    pub fn flip(values: Option<&mut [i32; 2]>) {
        values.into_iter().for_each(|values| values.reverse());
    }

    pub fn rename(values: &mut HashMap<String, i32>) {
        let old = values.remove("old");
        values.extend(old.map(|value| ("new".to_owned(), value)));
    }
}

#[test]
fn lists_cross_as_tables() {
    run(
        &with::<api::LuaModule>(),
        r#"
        eq({list({}), list({1, "2", 3.5}), rest({1, 2.5}), deque({1, 2})}, {{}, {1, 2, 3}, {2.5}, {1, 2}})
        eq({boxed_list({"a", 1}), triple({1, 2, 3}), total({1, 2, 3})}, {{"a", "1"}, {1, 2, 3}, 6})
        local long = {}
        for i = 1, 100000 do long[i] = i end
        eq(list(long), long)
        fails(function() list("1") end, "argument #1 is 'string'; 'table' expected.")
        fails(function() rest({1, {}}) end, "is 'table'; 'number' expected.", "'values[2]'")
        fails(function() deque("ab") end, "'table' expected.")
        fails(function() triple({1, 2}) end, "it must have 3 elements, not 2")
        fails(function() triple({1, 2, 3, 4}) end, "it must have 3 elements, not 4")
        "#,
    );
}

#[test]
fn a_list_of_options_loses_nothing_after_a_nil() {
    run(
        &with::<api::LuaModule>(),
        r#"
        eq({sparse({[1] = 1, [4] = 4})}, {"[Some(1), None, None, Some(4)]", {1, nil, nil, 4}})
        eq({sparse({1, n = 3})}, {"[Some(1), None, None]", {1, n = 3}})
        eq({sparse({})}, {"[]", {}})
        eq(sparse_triple({[2] = 2}), "[None, Some(2), None]")
        fails(function() sparse_triple({[4] = 4}) end, "it must have 3 elements, not 4")
        fails(function() sparse({[1e12] = 1}) end, "one call converts at most")
        fails(function() sparse({[3] = "x"}) end, "'values[3]'")
        "#,
    );
}

#[test]
fn collections_nest_and_name_the_wrong_part() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local deep = {a = {{1, {width = 2, height = 3}}}, b = {}}
        eq(nested(deep), deep)
        deep.a[1][2].height = "tall"
        fails(function() nested(deep) end, "is 'string'; 'number' expected.", "'values['a'][1][2].height'")
        "#,
    );
}

#[test]
fn collections_hold_values_handles_and_new_objects() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local point, token = Point(1, 2), Token(5)
        local copy = points({point})[1]
        copy.x = 9
        eq({xy(point), xy(copy)}, {{1, 2}, {9, 2}})
        eq(handles({token, token}), {token, token})
        fails(function() handles({token, point}) end, "is 'Point'; 'Token' expected.", "'values[2]'")
        local list, map, boxed, pairs = mint()
        eq({list[1].id, map[7].id, boxed.id, pairs[1][1], pairs[1][2].id}, {1, 2, 3, 8, 4})
        "#,
    );
}

#[test]
fn maps_and_sets_cross_as_tables() {
    run(
        &with::<api::LuaModule>(),
        r#"
        for _, size in ipairs({0, 1, 63, 64, 65, 128, 1000}) do
          local sent = {}
          for i = 1, size do sent[i * 3] = "v" .. i end
          eq(map(sent), sent)
        end
        fails(function() map({x = "a"}) end, "is 'string'; 'number' expected.", "(the key)")
        fails(function() map({[1.5] = "a"}) end, "whole number")
        fails(function() map({[1] = "a", ["1"] = "b"}) end, "convert to the same one")
        fails(function() map({true}) end, "is 'boolean'; 'string' expected.", "'values[1]'")
        eq({set({a = true, b = false}), set({"a", "b", "a"})}, {{a = true}, {a = true, b = true}})
        eq({sorted({3, 1, 3}), sorted({[5] = true, [2] = true})}, {{1, 3}, {2, 5}})
        fails(function() set({a = 1}) end, "is 'number'; 'boolean' expected.")
        "#,
    );
}

#[test]
fn tuples_options_and_boxes() {
    run(
        &with::<api::LuaModule>(),
        r#"
        eq({swap({1, "a"})}, {"a", 1})
        fails(function() swap({1}) end, "is 'nil'; 'string' expected.", "'pair[2]'")
        fails(function() swap({1, "a", 2}) end, "it must have 2 elements")
        eq({{halves(5)}, count(halves()), {halves(nil)}}, {{2, 1}, 1, {}})
        fails(function() halves(false) end, "is 'boolean'; 'number' expected.")
        eq(boxed({width = 1, height = 2}), {width = 1, height = 2})
        fails(function() boxed(1) end, "is 'number'; 'Size' expected.")
        "#,
    );
}

#[test]
fn variadics_take_and_give_any_number() {
    run(
        &with::<api::LuaModule>(),
        r#"
        eq({count(scaled(2)), {scaled(2, 1, 2, 3)}}, {0, {2, 4, 6}})
        local many = {}
        for i = 1, 2000 do many[i] = i end
        eq({scaled(1, (table.unpack or unpack)(many))}, many)
        fails(function() scaled(2, 1, "x") end, "argument #3 is 'string'; 'number' expected.")
        "#,
    );
}

#[test]
fn a_mutable_collection_is_copied_back() {
    run(
        &with::<api::LuaModule>(),
        r#"
        local values = {1, 2}
        eq({double(values), values}, {"doubled", {2, 4}})
        resize(values, 4)
        eq(values, {2, 4, 9, 9})
        resize(values, 1)
        eq(values, {2})

        local pair, names, holes = {1, 2}, {old = 1, other = 2}, {[6] = 6}
        flip(pair) flip() rename(names) scatter(holes)
        eq({pair, names, holes}, {{2, 1}, {new = 1, other = 2}, {1, nil, 3, n = 4}})

        local wrong = {1, "x"}
        fails(function() double(wrong) end, "'values[2]'")
        eq(wrong, {1, "x"})
        "#,
    );
}
