//! Live views of fields.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use tolua_runtime::prelude::*;

use crate::shapes::{Point, Token};
use crate::support::{expecting, run};

#[derive(LuaClass, Clone, Default)]
struct Shape {
    pub size: Point,
    pub tags: Vec<String>,
}

#[lua_methods]
impl Shape {
    pub fn new(x: f64) -> Self {
        Self { size: Point::new(x, 0.0), tags: Vec::new() }
    }
}

#[derive(LuaClass, Clone, Default)]
struct Body {
    pub shapes: Vec<Shape>,
}

#[derive(LuaClass, Default)]
struct Actor {
    pub body: Body,
    pub numbers: Vec<i32>,
    pub queue: VecDeque<i32>,
    pub slots: Vec<Option<i32>>,
    pub matrix: [[i32; 2]; 2],
    #[lua(index_base = 1)]
    pub corners: [Point; 2],
    #[lua(index_base = 0)]
    pub from_zero: Vec<i32>,
    pub named: BTreeMap<String, Point>,
    pub by_cell: HashMap<(i32, i32), Point>,
    pub by_token: HashMap<Obj<Token>, Vec<i32>>,
    pub by_id: HashMap<u64, Point>,
    pub seen: HashSet<String>,
    pub pair: (i32, Point),
    pub target: Option<Box<Shape>>,
    pub token: Token,
    #[lua(readonly)]
    pub frozen: Body,
    #[lua(on_change = Self::count_change)]
    pub watched: Body,
    #[lua(on_change = Self::check_level)]
    pub level: i32,
    #[lua(readonly)]
    pub changes: i32,
}

#[lua_methods]
impl Actor {
    pub fn new() -> Self {
        let body = Body { shapes: vec![Shape::new(1.0), Shape::new(2.0)] };
        Self { frozen: body.clone(), watched: body.clone(), body, ..Self::default() }
    }

    pub fn append_own(&self, list: &mut Vec<i32>) {
        list.push(self.level);
    }

    pub fn clear(&mut self) {
        (self.body.shapes, self.target) = (Vec::new(), None);
    }

    pub fn refill(&mut self) {
        self.body = self.frozen.clone();
    }

    pub fn hold(_token: Obj<Token>) {}

    fn count_change(&mut self) {
        self.changes += 1;
    }

    fn check_level(&mut self) -> Result<(), &'static str> {
        let asked = self.level;
        self.level = asked.min(10);
        if asked == self.level { Ok(()) } else { Err("the level is capped") }
    }
}

#[derive(LuaClass, Default)]
#[lua(index_base = 1)]
struct OneBased {
    pub matrix: [[i32; 2]; 2],
    #[lua(index_base = 0)]
    pub raw: [i32; 1],
}

fn state() -> Lua {
    let lua = expecting(&Bindings::new().class::<Actor>().class::<OneBased>());
    run(&lua, "a = Actor()");
    lua
}

#[test]
fn a_deep_write_reaches_rust() {
    let lua = state();
    run(
        &lua,
        r#"
        a.body.shapes[2].size.x = 7
        a.body.shapes[2].size:scale(2)
        a.body.shapes[1].tags[1] = "round"
        a.matrix[1][0], a.corners[2].y, a.pair[1], a.pair[2].x = 3, 4, 5, 6
        eq(a.body.shapes[2].size, a.body.shapes[2].size)
        "#,
    );
    let actor: Obj<Actor> = lua.globals().get("a").unwrap();
    let actor = actor.borrow();
    assert_eq!(actor.body.shapes[1].size, Point::new(14.0, 0.0));
    assert_eq!(actor.body.shapes[0].tags, ["round"]);
    assert_eq!(actor.matrix, [[0, 0], [3, 0]]);
    assert_eq!((actor.corners[1], actor.pair), (Point::new(0.0, 4.0), (5, Point::new(6.0, 0.0))));
}

#[test]
fn assignment_copies() {
    run(
        &state(),
        r#"
        local b = Actor()
        a.numbers, a.slots, a.named = {1, 2}, {1, nil, 3, n = 4}, {p = Point(1, 2)}
        b.numbers, b.slots, b.named, b.body = a.numbers, a.slots, a.named, a.body
        a.numbers[1], a.named.p.x, a.body.shapes[1].size.x = 9, 9, 9
        eq({plain(b.numbers), #b.slots, b.slots[3], b.named.p.x, b.body.shapes[1].size.x}, {{1, 2}, 4, 3, 1, 1})
        a.body.shapes = a.body.shapes
        eq(#a.body.shapes, 2)
        fails(function() a.numbers = {1, "x"} end, "'numbers[2]'")
        fails(function() a.matrix = {{1, 2}} end, "it must have 2 elements")
        fails(function() a.token = Token(1) end, "a 'Token' cannot be copied")
        eq(plain(a.numbers), {9, 2})
        "#,
    );
}

#[test]
fn a_vec_grows_and_shrinks_at_its_end() {
    run(
        &state(),
        r#"
        for _, list in ipairs({a.numbers, a.queue}) do
          list[#list] = nil
          for i = 1, 3 do list[#list + 1] = i * 10 end
          list[#list + 1] = nil
          list[#list] = nil
          eq({#list, plain(list), list[0], list[3]}, {2, {10, 20}})
          fails(function() list[4] = 1 end, "array indexing out of range.")
          fails(function() list[0] = 1 end, "array indexing out of range.")
          fails(function() list[1] = nil end, "value is 'nil'; 'number' expected.")
          fails(function() list[3] = "x" end, "value is 'string'; 'number' expected.")
          fails(function() return list.first end, "invalid type in array indexing.")
          eq(plain(list), {10, 20})
        end
        "#,
    );
}

#[test]
fn index_base_moves_the_first_index() {
    let lua = state();
    lua.globals().set("one", OneBased::default()).unwrap();
    run(
        &lua,
        r#"
        a.from_zero[0], one.matrix[1][2], one.raw[0] = 5, 6, 7
        eq({plain(a.from_zero), plain(one.matrix), plain(one.raw)}, {{[0] = 5}, {{0, 6}, {0, 0}}, {[0] = 7}})
        fails(function() return a.corners[0] end, "array indexing out of range.")
        fails(function() a.matrix[2] = {1, 2} end, "array indexing out of range.")
        "#,
    );
}

#[test]
fn maps_and_sets_take_and_lose_keys() {
    run(
        &state(),
        r#"
        a.named.first, a.named.second, a.seen.x, a.seen.y = Point(1, 2), Point(3, 4), true, true
        a.named.first.x, a.named.second, a.seen.y = 5, nil, nil
        eq({#a.named, xy(a.named.first), plain(a.seen), a.named.second, a.named[{}], a.seen.y}, {1, {5, 2}, {x = true}})
        fails(function() a.named.third = 1 end, "value is 'number'; 'Point' expected.")
        fails(function() a.named[true] = Point(0, 0) end, "value is 'boolean'; 'string' expected.")
        fails(function() a.seen.z = 1 end, "value is 'number'; 'boolean' expected.")
        fails(function() a.pair[3] = 1 end, "no writable key 3")
        "#,
    );
}

#[test]
fn any_key_leads_to_a_view() {
    run(
        &state(),
        r#"
        local token, cell = Token(1), {1, 2}
        a.by_cell[cell], a.by_token[token], a.by_id[2^63] = Point(0, 0), {}, Point(0, 0)
        a.named["1"], a.named["1.5"] = Point(0, 0), Point(0, 0)
        local kept = a.by_cell[cell]
        cell[1] = 9
        gc()
        kept.x, a.by_token[token][1], a.by_id[2^63].x, a.named[1.5].x = 1, 2, 3, 4
        eq({a.by_cell[{1, 2}].x, plain(a.by_token), a.by_id[2^63].x}, {1, {[token] = {2}}, 3})
        eq({a.named["1.5"].x, a.named["1"].x}, {4, 0})
        eq(steps(a.by_cell())[1][1], {1, 2})
        a.by_cell[{1, 2}] = nil
        eq({kept.x, #a.by_cell}, {1, 0})
        "#,
    );
}

#[test]
fn views_iterate() {
    run(
        &state(),
        r#"
        a.numbers, a.matrix, a.slots = {5, 6}, {{1, 2}, {3, 4}}, {nil, 2}
        a.named = {b = Point(2, 0), a = Point(1, 0), c = Point(3, 0)}
        eq({steps(a.numbers()), steps(a.matrix[1]()), steps(a.slots())},
           {{{1, 5}, {2, 6}}, {{0, 3}, {1, 4}}, {{1}, {2, 2}}})
        local names = ""
        for name, point in a.named() do names, point.y, a.named.b = names .. name, 7, nil end
        eq({names, a.named.c.y}, {"ac", 7})
        for _, shape in a.body.shapes() do shape.size.y = 3 end
        eq(a.body.shapes[2].size.y, 3)

        eq((pcall(pairs, a.numbers)), SINCE_LUA_53 or _VERSION == "Lua 5.2")
        eq((pcall(table.concat, a.numbers)), SINCE_LUA_53)
        if SINCE_LUA_53 then
          eq({steps(pairs(a.numbers)), steps(ipairs(a.numbers))}, {{{1, 5}, {2, 6}}, {{1, 5}, {2, 6}}})
          eq({steps(pairs(a.matrix[0])), #steps(pairs(a.named))}, {{{0, 1}, {1, 2}}, 2})
          table.insert(a.numbers, 1, 7)
          table.sort(a.numbers)
          eq({table.concat(a.numbers, " "), table.remove(a.numbers, 1), plain(a.numbers)}, {"5 6 7", 5, {6, 7}})
          eq(table.remove(a.queue), nil)
        end
        "#,
    );
}

#[test]
fn a_view_checks_its_way_on_each_access() {
    run(
        &state(),
        r#"
        local size = a.body.shapes[2].size
        for i = 3, 100 do a.body.shapes[i] = Shape(i) end
        size.y = 1
        eq(xy(a.body.shapes[2].size), {2, 1})
        a:clear()
        fails(function() return size.x end, "array indexing out of range.")
        fails(function() size:scale(2) end, "array indexing out of range.")
        eq(tolua.isnull(size), true)
        a:refill()
        eq(size.x, 2)

        eq(a.target, nil)
        a.target = Shape(1)
        local target = a.target
        target.size.x = 2
        eq(a.target.size.x, 2)
        a:clear()
        fails(function() target.size.x = 3 end, "is gone")
        "#,
    );
}

#[test]
fn a_view_keeps_its_owner_until_that_is_destroyed() {
    run(
        &state(),
        r#"
        local orphan = Actor().body.shapes[2].size
        a.body.shapes[1].note = "kept"
        gc()
        eq({orphan.x, a.body.shapes[1].note}, {2, "kept"})
        fails(function() Actor.hold(a.token) end, "cannot be held on its own")
        local shapes, size = a.body.shapes, a.body.shapes[1].size
        a:delete()
        fails(function() size.x = 1 end, "destroyed")
        fails(function() return #shapes end, "destroyed")
        "#,
    );
}

#[test]
fn a_readonly_field_is_const_all_the_way_down() {
    run(
        &state(),
        r#"
        eq({tolua.type(a.frozen.shapes[2]), a.frozen.shapes[2].size.x}, {"const Shape", 2})
        fails(function() a.frozen.shapes[1].size.x = 1 end, "const")
        fails(function() a.frozen.shapes[1].size:scale(2) end, "const")
        fails(function() a.frozen.shapes[3] = Shape(1) end, "value of const array cannot be changed")
        "#,
    );
}

#[test]
fn a_view_can_be_a_mutable_argument() {
    run(&state(), "a.level = 4 a:append_own(a.numbers) a:append_own(a.numbers) eq(plain(a.numbers), {4, 4})");
}

#[test]
fn a_hook_runs_once_for_each_change_at_any_depth() {
    run(
        &state(),
        r#"
        local size = a.watched.shapes[1].size
        eq({size.x, #a.watched.shapes, a.changes}, {1, 2, 0})
        for expected, change in ipairs({
          function() size.x = 5 end,
          function() size:scale(2) end,
          function() a.watched.shapes[3] = Shape(1) end,
          function() a.watched.shapes[3] = nil end,
          function() a.watched = a.body end,
        }) do
          change()
          eq(a.changes, expected)
        end
        fails(function() size.x = "wide" end, "'number' expected")
        fails(function() a.watched.shapes[9] = Shape(1) end, "out of range")
        eq(a.changes, 5)
        fails(function() a.level = 11 end, "'level'", "the level is capped")
        eq(a.level, 10)
        "#,
    );
}
