//! Values behave as Lua tables do when they are kept, overwritten, removed and moved.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use tolua_runtime::prelude::*;

use crate::shapes::{Point, Token};
use crate::support::{expecting, run, run_cases, state, test_file};

thread_local!(static DROPS: Cell<u32> = const { Cell::new(0) });

#[derive(LuaClass, Clone, Default)]
pub struct Gem {
    pub worth: i32,
    pub cut: Point,
    pub facets: Vec<i32>,
}

#[lua_methods]
impl Gem {
    pub fn new(worth: i32) -> Self {
        Self { worth, ..Self::default() }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.worth += other.worth;
    }

    pub fn recut(&mut self, x: f64) {
        self.cut.x = x;
    }

    pub fn trade(first: &mut Self, second: &mut Self) {
        std::mem::swap(&mut first.worth, &mut second.worth);
    }

    pub fn pour(from: &Self, into: &mut Self) {
        into.worth += from.worth;
    }

    pub fn visit(&self, visitor: Callback) -> Result<()> {
        visitor.call(())
    }
}

#[derive(LuaClass, Clone, Default)]
#[lua(table)]
pub struct Note {
    pitch: i32,
    #[lua(skip)]
    serial: i32,
}

#[derive(LuaClass, Clone, Default)]
pub struct Trap {
    pub spring: Option<Callback>,
}

impl Drop for Trap {
    fn drop(&mut self) {
        DROPS.set(DROPS.get() + 1);
    }
}

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value)]
#[repr(align(32))]
pub struct Ray {
    pub origin: Point,
    pub length: f64,
}

#[derive(LuaClass, Clone, Default)]
pub struct Chain {
    pub next: Option<Box<Chain>>,
    pub links: Vec<Chain>,
}

#[derive(LuaClass, Default)]
pub struct Chest {
    pub count: i32,
    pub at: Point,
    pub ray: Ray,
    pub left: Gem,
    pub right: Gem,
    pub top: Gem,
    #[lua(index_base = 1)]
    pub sockets: [Gem; 5],
    pub corners: [Point; 2],
    pub matrix: [[i32; 2]; 2],
    pub held: Option<Gem>,
    pub spare: Option<Gem>,
    pub gems: Vec<Gem>,
    pub path: Vec<Point>,
    pub shelves: Vec<Vec<Gem>>,
    pub gaps: Vec<Option<Gem>>,
    pub named: BTreeMap<String, Gem>,
    pub bags: HashMap<String, Vec<Gem>>,
    pub by_id: HashMap<i32, Gem>,
    pub by_cell: BTreeMap<(i32, i32), Gem>,
    pub by_token: HashMap<Obj<Token>, Gem>,
    pub notes: Vec<Note>,
    pub tokens: Vec<Token>,
    pub traps: Vec<Trap>,
    pub chain: Option<Chain>,
    #[lua(on_change = Self::count_change)]
    pub watched: Vec<Gem>,
}

#[lua_methods]
impl Chest {
    pub fn new() -> Self {
        Self {
            gems: (1..=3).map(Gem::new).collect(),
            notes: (1..=3).map(|serial| Note { pitch: 10 - serial, serial }).collect(),
            tokens: (1..=3).map(Token::new).collect(),
            ..Self::default()
        }
    }

    pub fn serials(&self) -> Vec<i32> {
        self.notes.iter().map(|note| note.serial).collect()
    }

    pub fn reverse(&mut self) {
        self.gems.reverse();
        self.left.worth += 100;
    }

    pub fn forget(&mut self, id: i32) {
        self.by_id.remove(&id);
    }

    pub fn take(&mut self, gem: &Gem) {
        self.gems.push(gem.clone());
    }

    pub fn add_trap(&mut self) {
        self.traps.push(Trap::default());
    }

    fn count_change(&mut self) {
        self.count += 1;
    }
}

/// A state in which `c` is a chest, and `worths` lists what Rust has in a list of gems.
pub fn chest() -> Lua {
    let lua = expecting(&Bindings::new().class::<Chest>().class_helpers());
    run(
        &lua,
        r"
        c = Chest()
        function worths(list)
          local all = {}
          for _, gem in list() do all[#all + 1] = gem.worth end
          return all
        end
        ",
    );
    lua
}

#[test]
fn ordinary_scripts_get_the_right_values() {
    run_cases(&state(&crate::faults::bindings()), "faults/values.lua");
}

#[test]
fn random_edits_agree_with_plain_tables() {
    let path = test_file("suite/edits.lua");
    let script = std::fs::read_to_string(&path).unwrap();
    for seed in 1..=12 {
        let outcome = chest().load(&script).set_name(format!("@{}", path.display())).call::<()>((seed, 400));
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn the_views_of_parts_keep_the_old_value() {
    run(
        &chest(),
        r"
        c.ray.origin.x, c.gems[1].cut.x, c.gems[1].facets[1] = 1, 2, 3
        local ray, origin, cut, facets = c.ray, c.ray.origin, c.gems[1].cut, c.gems[1].facets
        c.ray, c.gems = Chest().ray, {Gem(9)}
        gc()
        eq({origin.x, cut.x, plain(facets), c.ray.origin.x, c.gems[1].cut.x}, {1, 2, {3}, 0, 0})
        origin.x = 5
        eq({ray.origin.x, c.ray.origin.x}, {5, 0})
        ",
    );
}

#[test]
fn a_hot_loop_sees_the_previous_value() {
    run(
        &chest(),
        r"
        local other = Chest()
        for turn = 1, 500 do
          local previous = c.at
          c.at = Point(turn, 0)
          assert(previous.x == turn - 1 and c.at.x == turn and not rawequal(previous, c.at))
          other.at = previous
          assert(rawequal(other.at, previous) and c.at.x == turn)
        end
        ",
    );
}

#[test]
fn a_value_that_stays_is_copied_and_one_that_was_removed_moves_in() {
    run(
        &chest(),
        r"
        local first = c.gems[1]
        first.mark = 'first'
        c.gems[1], c.held = first, first
        c.gems[4] = first
        first.worth = 7
        eq({c.gems[1], c.held.worth, c.held.mark, c.gems[4].worth, c.gems[4].mark}, {first, 1, nil, 1})
        local other = Chest()
        other.spare = c.gems:remove(1)
        first.worth, first = 8, nil
        gc()
        eq({other.spare.worth, other.spare.mark, worths(c.gems)}, {8, 'first', {2, 3, 1}})
        ",
    );
}

#[test]
fn a_move_may_have_assignments_between_its_steps() {
    run(
        &chest(),
        r"
        c.gems[2].mark, c.gems[3].mark = 'two', 'three'
        for i = 2, 3 do c.gems[i - 1], c.count = c.gems[i], i end
        gc()
        c.gems[3] = nil
        eq({worths(c.gems), c.gems[1].mark, c.gems[2].mark}, {{2, 3}, 'two', 'three'})
        ",
    );
}

#[test]
fn a_view_does_not_follow_a_copy_once_either_has_changed() {
    for change in ["kept.worth = 3", "kept.cut = Point(1, 1) kept.worth = 3", "c:reverse() c.gems[1].worth = 3"] {
        let script = "local kept = c.gems[1] c.gems[4] = kept CHANGE c.gems[1] = Gem(0) \
                      eq({kept.worth, c.gems[4].worth, rawequal(kept, c.gems[4])}, {3, 1, false})";
        run(&chest(), &script.replace("CHANGE", change));
    }
    run(
        &chest(),
        "local kept = c.gems[1] c.gems[4] = kept kept.cut = Point(1, 1) c.gems[1] = Gem(0) eq(kept.cut.x, 1)",
    );
    run(&chest(), "local kept = c.gems[1] c.gems[4] = kept c.gems[4].worth = 5 c.gems[1] = Gem(0) eq(kept.worth, 1)");
    run(&chest(), "c.gems[4] = c.gems[2] c:reverse() eq(c.gems:remove(2).worth, 3)");
}

#[test]
fn a_move_keeps_what_scripts_cannot_see() {
    run(
        &chest(),
        r"
        c.notes[1], c.notes[3] = c.notes[3], c.notes[1]
        eq(c:serials(), {3, 2, 1})
        if SINCE_LUA_53 then
          table.insert(c.notes, 1, table.remove(c.notes))
          eq(c:serials(), {1, 3, 2})
          table.sort(c.notes, function(a, b) return a.pitch > b.pitch end)
          eq(c:serials(), {1, 2, 3})
        end
        ",
    );
}

#[test]
fn every_spelling_of_a_key_leads_to_one_view() {
    run(
        &chest(),
        r"
        local token = Token(1)
        for _, case in ipairs({{c.named, 1, '1'}, {c.by_id, '2', 2}, {c.by_cell, {1, 2}, {1, 2}}, {c.by_token, token, token}}) do
          local map, key, same = case[1], case[2], case[3]
          map[key] = Gem(1)
          map[key].mark = true
          gc()
          local kept = map[same]
          eq({kept, kept.mark}, {map[key], true})
          map[key] = Gem(2)
          eq({kept.worth, kept.mark, map[same].worth, map[same].mark}, {1, true, 2})
        end
        fails(function() c.by_id[2.5] = c.by_id[2] end, 'whole number')
        ",
    );
}

#[test]
fn the_lua_fields_of_removed_elements_are_freed() {
    run(
        &chest(),
        r"
        local alive = setmetatable({}, {__mode = 'k'})
        for id = 1, 2000 do
          c.by_id[id], c.by_cell[{id, id}] = Gem(id), Gem(id)
          local mark = {}
          alive[mark], c.by_id[id].mark, c.by_cell[{id, id}].mark = true, mark, mark
          c.by_cell[{id, id}] = nil
          if id % 2 == 0 then c.by_id[id] = nil elseif id > 1 then c:forget(id) end
        end
        gc()
        local count = 0
        for _ in pairs(alive) do count = count + 1 end
        assert(count < 40 and c.by_id[1].mark, count)
        ",
    );
}

#[test]
fn a_copy_keeps_neither_owner_alive() {
    run(
        &chest(),
        r"
        local alive = setmetatable({}, {__mode = 'k'})
        local function copy(is_from)
          local other = Chest()
          alive[other], other.gems[1].worth, c.gems[1].worth = true, 1, 1
          if is_from then c.gems[1] = other.gems[1] else other.gems[1] = c.gems[1] end
        end
        copy(true)
        copy(false)
        -- On Luau finalizers wait for the next native call.
        gc()
        Chest()
        gc()
        eq(next(alive), nil)
        ",
    );
}

#[test]
fn a_removed_value_is_dropped_with_its_last_view_even_on_a_cycle() {
    let lua = chest();
    DROPS.set(0);
    run(&lua, "c:add_trap() c:add_trap() c.traps[2] = nil");
    assert_eq!(DROPS.get(), 1, "with no view it is dropped at once");
    run(&lua, "local trap = c.traps:remove() trap.spring = function() return trap end kept = trap");
    tolua_runtime::memory::collect_cycles(&lua).unwrap();
    run(&lua, "eq(kept.spring(), kept) kept = nil");
    assert_eq!(DROPS.get(), 1);
    tolua_runtime::memory::collect_cycles(&lua).unwrap();
    assert_eq!(DROPS.get(), 2);
}

#[test]
fn a_value_that_is_assigned_into_itself_is_copied() {
    run(
        &chest(),
        r"
        local gems = c.gems
        c.gems = {}
        c.shelves[1] = gems
        c.shelves[2] = c.shelves[1]
        gems[1].worth = 9
        eq({worths(c.shelves[1]), worths(c.shelves[2])}, {{9, 2, 3}, {1, 2, 3}})
        ",
    );
    let lua = chest();
    lua.globals().set("blank", Chain::default()).unwrap();
    run(
        &lua,
        r"
        c.chain = blank
        local chain = c.chain
        c.chain = nil
        chain.links[1] = chain
        eq({#chain.links, #chain.links[1].links}, {1, 0})
        -- Views that move keep to the limit on nesting too.
        local deepest = chain
        for _ = 1, 150 do
          c.chain = blank
          local outer = c.chain
          c.chain, outer.next = nil, chain
          chain = outer
        end
        eq(#deepest.links, 1)
        ",
    );
}

#[test]
fn a_refused_assignment_loses_nothing() {
    run(
        &chest(),
        r"
        local kept, removed = c.gems[1], c.gems:remove()
        c.left:visit(function()
          fails(function() c.gems[1] = removed end, 'already borrowed')
          fails(function() c.gems:remove(1) end, 'already borrowed')
        end)
        fails(function() c.gems = {Gem(1), 2} end, 'gems[2]')
        fails(function() removed:delete() end, 'it is collected')
        eq({removed.worth, c.gems[1], worths(c.gems)}, {3, kept, {1, 2}})
        ",
    );
}

#[test]
fn clone_copies_a_view_with_its_lua_fields() {
    run(
        &chest(),
        r"
        c.gems[2].mark, c.left.mark, c.matrix[0][0] = {'two'}, 'left', 4
        local saved = clone({gems = c.gems, again = c.gems, left = c.left, matrix = c.matrix, owner = c, token = c.tokens[1]})
        c.gems[2].worth, c.gems[2].mark[1], c.left.worth, c.matrix[0][0] = 0, 'changed', 5, 0
        gc()
        eq({worths(saved.gems), saved.gems[2].mark, saved.left.worth, saved.left.mark}, {{1, 2, 3}, {'two'}, 0, 'left'})
        eq({saved.again, saved.owner, saved.matrix[0][0], saved.token}, {saved.gems, c, 4, c.tokens[1]})
        c.gems, c.matrix = saved.gems, saved.matrix
        eq({worths(c.gems), c.gems[2].mark, c.matrix[0][0]}, {{1, 2, 3}, {'two'}, 4})
        ",
    );
}

#[test]
fn parts_that_do_not_overlap_are_borrowed_together() {
    run(
        &chest(),
        r"
        c.left.worth, c.right.worth, c.named.a, c.named.b, c.watched = 1, 2, Gem(3), Gem(4), {Gem(5), Gem(6)}
        c.count = 0
        c.watched[1]:absorb(c.watched[2])
        eq(c.count, 1)
        for _, pair in ipairs({
          {c.left, c.right}, {c.gems[1], c.gems[3]}, {c.named.a, c.named.b}, {c.watched[1], c.watched[2]}, {c.left, c.gems[2]},
        }) do
          local a, b = pair[1], pair[2]
          local first, second = a.worth, b.worth
          Gem.trade(a, b)
          a:absorb(b)
          Gem.pour(a, b)
          eq({a.worth, b.worth}, {first + second, 2 * first + second})
          fails(function() a:absorb(a) end, 'already borrowed')
          fails(function() Gem.trade(b, b) end, 'already borrowed')
          fails(function() c:take(a) end, 'already borrowed')
          c.top:visit(function() fails(function() Gem.pour(a, b) end, 'already borrowed') end)
        end
        ",
    );
}
