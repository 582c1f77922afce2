//! Scripts that move values about by hand, as they would in plain tables.

use std::cell::Cell;
use std::collections::HashMap;

use tolua_runtime::prelude::*;

use crate::shapes::Token;
use crate::support::{run, with};
use crate::values::{Gem, chest};

thread_local!(static GETS: Cell<u32> = const { Cell::new(0) });

#[derive(LuaClass, Clone, Default)]
#[lua(table)]
struct Report {
    lines: Vec<String>,
}

#[derive(LuaClass, Clone, Default)]
#[lua(table)]
struct Score {
    points: i32,
    #[lua(skip)]
    serial: i32,
}

#[derive(LuaClass, Default)]
struct Armoury {
    pub rack: Vec<Token>,
    pub hand: Option<Token>,
    pub sheath: Option<Box<Token>>,
    pub board: Vec<Vec<Option<Gem>>>,
    pub first: Option<Gem>,
    pub second: Option<Gem>,
    pub third: Option<Gem>,
    pub by_id: HashMap<u64, Gem>,
    #[lua(on_change = Self::sort)]
    pub ranked: Vec<Gem>,
    #[lua(on_change = Self::sort)]
    pub scores: Vec<Score>,
    report: Report,
}

#[lua_methods]
impl Armoury {
    pub fn new() -> Self {
        let scores = (1..=3).map(|serial| Score { points: serial, serial }).collect();
        Self { rack: (1..=3).map(Token::new).collect(), scores, ..Self::default() }
    }

    pub fn serials(&self) -> Vec<i32> {
        self.scores.iter().map(|score| score.serial).collect()
    }

    pub fn inspect(&self, visitor: Callback) -> Result<()> {
        visitor.call(())
    }

    pub fn drop_weapon(&mut self) {
        self.hand = None;
    }

    fn sort(&mut self) {
        self.ranked.sort_by_key(|gem| gem.worth);
        self.scores.sort_by_key(|score| score.points);
    }

    #[lua(get)]
    fn report(&self) -> Report {
        GETS.set(GETS.get() + 1);
        self.report.clone()
    }

    #[lua(set)]
    fn set_report(&mut self, report: Report) {
        self.report = report;
    }
}

#[test]
fn a_list_is_compacted_while_its_elements_are_updated() {
    run(
        &chest(),
        r"
        local gems, one, kept, length = c.gems, Gem(1), {}, 0
        for i = 1, 300 do
          gems[i] = Gem(i)
          gems[i].mark, kept[i] = i, gems[i]
        end
        for i = 1, #gems do
          local gem = gems[i]
          gem.cut = c.at
          gem:absorb(one)
          gem.cut:scale(2)
          c.count = c.count + 1
          if i % 100 <= 1 then
            length = length + 1
            gems[length] = gem
          end
        end
        for i = #gems, length + 1, -1 do gems[i] = nil end
        eq(worths(gems), {2, 101, 102, 201, 202, 301})
        for _, gem in gems() do eq({gem.mark, gem}, {gem.worth - 1, kept[gem.worth - 1]}) end
        ",
    );
}

#[test]
fn a_call_that_may_have_changed_the_original_or_the_copy_leaves_it_a_copy() {
    for call in ["kept:absorb(Gem(2))", "Gem.trade(c.gems[3], kept)"] {
        let script = "local kept = c.gems[1] c.gems[4] = kept CALL c.gems[1] = Gem(0) \
                      eq({kept.worth, c.gems[4].worth}, {3, 1})";
        run(&chest(), &script.replace("CALL", call));
    }
    run(
        &chest(),
        r"
        local gem = c.gems[1]
        gem.cut.x, c.at.x = 1, 2
        c.gems[3] = c.gems[2]
        local cut, at = gem.cut, c.at
        gem.cut = at
        gem:recut(5)
        c.at = cut
        eq({at.x, gem.cut.x}, {2, 5})
        ",
    );
}

#[test]
fn a_permutation_is_copied_back_from_a_table() {
    run(
        &chest(),
        r"
        local reversed = {c.gems[3], c.gems[2], c.gems[1]}
        for i, gem in ipairs(reversed) do gem.mark = i end
        for i, gem in ipairs(reversed) do c.gems[i] = gem end
        eq({{c.gems:unpack()}, c.gems[1].mark, worths(c.gems)}, {reversed, 1, {3, 2, 1}})
        ",
    );
}

#[test]
fn a_sort_that_reads_an_element_between_the_steps_of_its_move_loses_nothing() {
    run(
        &chest(),
        r"
        local function sort(list, rank, low, high)
          if low >= high then return end
          local pivot, i, j = list[low], low, high
          while i < j do
            while i < j and rank(list[j]) >= rank(pivot) do j = j - 1 end
            list[i] = list[j]
            while i < j and rank(list[i]) <= rank(pivot) do i = i + 1 end
            list[j] = list[i]
          end
          list[i] = pivot
          sort(list, rank, low, i - 1)
          sort(list, rank, i + 1, high)
        end
        for i = 1, 22 do
          local worth = i * 7 % 23
          c.gems[i], c.shelves[i] = Gem(worth), {Gem(worth)}
          c.gems[i].mark, c.shelves[i][1].mark = worth, worth
        end
        sort(c.gems, function(gem) return gem.worth end, 1, 22)
        sort(c.shelves, function(shelf) return shelf[1].worth end, 1, 22)
        sort(c.notes, function(note) return note.pitch end, 1, 3)
        gc()
        for i = 1, 22 do eq({c.gems[i].worth, c.gems[i].mark, c.shelves[i][1].mark}, {i, i, i}) end
        eq(c:serials(), {3, 2, 1})
        -- The view that was read still writes to the list.
        c.gems[1] = c.gems[2]
        local read = c.gems[1]
        c.gems[2] = Gem(0)
        read.worth, read.other = 50, true
        eq({c.gems[1], c.gems[1].worth, c.gems[1].mark, c.gems[1].other}, {read, 50, 2, true})
        ",
    );
}

#[test]
fn a_copy_that_has_been_changed_gains_no_lua_fields() {
    for change in ["copy.worth = 5", "copy:recut(1)", "copy.facets[1] = 1", "copy.other = 1"] {
        let script = "c.gems[1].mark = 1 c.gems[4] = c.gems[1] local copy = c.gems[4] CHANGE \
                      eq({c.gems:remove(1).mark, c.gems[3], copy.mark}, {1, copy})";
        run(&chest(), &script.replace("CHANGE", change));
    }
}

#[test]
fn three_fields_are_rotated() {
    run(
        &with::<Armoury>(),
        r"
        local a = Armoury()
        a.first, a.second, a.third = Gem(1), Gem(2), Gem(3)
        a.first.mark, a.second.mark, a.third.mark = 1, 2, 3
        -- Each step assigns the value that the last one has displaced.
        local first, second, third = a.first, a.second, a.third
        a.third = first
        a.second = third
        a.first = second
        eq({a.first.mark, a.second.mark, a.third.mark}, {2, 3, 1})
        ",
    );
}

#[test]
fn a_piece_moves_between_the_rows_of_a_grid() {
    run(
        &with::<Armoury>(),
        r"
        local a = Armoury()
        a.board = {{Gem(1), Gem(2)}, {Gem(3), Gem(4)}}
        local piece = a.board[1][1]
        piece.mark, a.board[2][2] = 'king', nil
        a.board[2][2] = piece
        a.board[1][1] = nil
        piece.worth = 9
        eq({a.board[2][2].mark, a.board[2][2].worth, a.board[1][1]}, {'king', 9})
        ",
    );
}

#[test]
fn a_value_that_cannot_be_cloned_moves_into_and_out_of_an_option_or_a_box() {
    run(
        &with::<Armoury>(),
        r"
        local a = Armoury()
        local sword = a.rack:remove(2)
        sword.mark = 'sharp'
        a:inspect(function() fails(function() a.sheath = sword end, 'already borrowed') end)
        a.hand = sword
        a.hand = nil
        a.sheath = sword
        a.sheath = nil
        a.rack:insert(sword)
        eq({a.rack[3], a.rack[3].id, a.rack[3].mark}, {sword, 2, 'sharp'})
        -- What Rust has removed is gone, which is not nil.
        a.hand = a.rack:remove()
        a:drop_weapon()
        a.hand = a.rack:remove()
        fails(function() a.hand = sword end, 'gone')
        eq(a.hand.id, 3)
        ",
    );
}

#[test]
fn a_move_overwrites_nothing_that_a_hook_has_put_in_the_copys_place() {
    run(
        &with::<Armoury>(),
        r"
        local a = Armoury()
        local list = a.ranked
        for i = 1, 3 do list[i] = Gem(i) end
        local cheapest = list[1]
        list[4] = cheapest
        list[1] = Gem(9)
        eq({list[1].worth, list[2].worth, list[3].worth, list[4].worth}, {1, 2, 3, 9})
        -- Where the hook leaves the copy alone, the original takes its place, with its skipped fields.
        for i = 1, 2 do a.scores[i] = a.scores[i + 1] end
        a.scores[3] = nil
        eq(a:serials(), {2, 3})
        a.scores[3] = a.scores[1]
        a.scores[1] = {points = 9}
        eq(plain(a.scores), {{points = 2}, {points = 3}, {points = 9}})
        ",
    );
}

#[test]
fn a_collection_between_the_steps_of_a_move_loses_no_skipped_field() {
    run(
        &chest(),
        r"
        for i = 1, 2 do
          (function() c.notes[i] = c.notes[i + 1] end)()
          gc()
        end
        c.notes[3] = nil
        eq(c:serials(), {2, 3})
        ",
    );
}

#[test]
fn a_key_that_is_no_plain_integer_has_its_own_view() {
    let lua = with::<Armoury>();
    run(
        &lua,
        r"
        a = Armoury()
        local kept = {}
        for id = 1, 50 do
          a.by_id[id] = Gem(id)
          kept[id] = a.by_id[id]
        end
        a.by_id[2^63] = Gem(-1)
        eq({a.by_id[2^63].worth, a.by_id[2^63]}, {-1, a.by_id[2^63]})
        for id = 1, 50 do eq(kept[id].worth, id) end
        ",
    );
    #[cfg(feature = "luajit")]
    run(&lua, "local kept = a.by_id[7] eq(a.by_id[7LL], kept) a.by_id[7LL] = Gem(0) eq(kept.worth, 7)");
}

#[test]
fn a_lists_methods_run_its_getter_a_few_times_only() {
    let lua = with::<Armoury>();
    run(&lua, "a, lines = Armoury(), {} for i = 1, 100 do lines[i] = 'x' .. i % 7 end a.report = {lines = lines}");
    GETS.set(0);
    run(
        &lua,
        r"
        local list = a.report.lines
        list:sort()
        table.sort(lines)
        eq({list:concat(), {list:unpack()}}, {table.concat(lines), lines})
        ",
    );
    assert!(GETS.get() < 15, "{}", GETS.get());
}
