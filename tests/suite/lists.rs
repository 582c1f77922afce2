//! A list's methods.

use std::collections::VecDeque;

use tolua_runtime::prelude::*;

use crate::support::{run, with};
use crate::values::chest;

#[derive(LuaClass, Default)]
struct Lists {
    pub numbers: Vec<i32>,
    pub queue: VecDeque<f64>,
    pub words: Vec<String>,
    pub gaps: Vec<Option<i32>>,
    pub array: [i32; 3],
    #[lua(index_base = 0)]
    pub from_zero: Vec<i32>,
    #[lua(readonly)]
    pub frozen: Vec<i32>,
}

#[lua_methods]
impl Lists {
    pub fn new() -> Self {
        Self { frozen: vec![2, 1], ..Self::default() }
    }
}

#[test]
fn they_act_as_the_table_library_does() {
    run(
        &with::<Lists>(),
        r"
        local lists = Lists()
        for _, list in ipairs({lists.numbers, lists.queue}) do
          eq({list:remove(), list:remove(0), list:concat(), count(list:unpack())}, {nil, nil, '', 0})
          list:insert(3)
          list:insert(1, 1)
          list:insert(3, 4)
          list:insert(2, 2)
          eq({{list:unpack()}, {list:unpack(3)}, count(list:unpack(4, 6))}, {{1, 2, 3, 4}, {3, 4}, 3})
          list:sort(function(a, b) return a > b end)
          eq({list:remove(5), list:remove(2), list:remove(), plain(list)}, {nil, 3, 1, {4, 2}})
          list:sort()
          eq(plain(list), {2, 4})
        end
        lists.words, lists.gaps = {'pear', 'fig', 'lime'}, {1, nil, 3}
        lists.words:sort()
        eq({lists.words:concat(', '), lists.words:concat(0, 2, 3), lists.numbers:concat()}, {'fig, lime, pear', 'lime0pear', '24'})
        lists.gaps:insert(nil)
        eq({#lists.gaps, lists.gaps:remove(2), #lists.gaps, plain(lists.gaps)}, {4, nil, 3, {1, 3}})
        ",
    );
}

#[test]
fn they_count_from_the_lists_first_index() {
    run(
        &with::<Lists>(),
        r"
        local lists = Lists()
        lists.array, lists.from_zero = {3, 1, 2}, {5, 6}
        lists.array:sort()
        lists.from_zero:insert(0, 4)
        eq({lists.array:concat(), lists.from_zero:concat('', 1), lists.from_zero:remove(0)}, {'123', '56', 4})
        fails(function() lists.array:insert(1) end, 'fixed array')
        fails(function() lists.array:remove() end, 'fixed array')
        ",
    );
}

#[test]
fn bad_input_changes_nothing() {
    run(
        &with::<Lists>(),
        r"
        local lists = Lists()
        local list = lists.numbers
        lists.gaps = {1, nil, 3}
        for i, number in ipairs({3, 1, 2}) do list[i] = number end
        fails(function() list:insert(5, 1) end, 'out of range')
        fails(function() list:insert(0, 1) end, 'out of range')
        fails(function() list:insert(1, 'x') end, [[argument #3 is 'string'; 'number' expected]])
        fails(function() list:insert() end, '[no object]')
        fails(function() list:remove(5) end, 'out of range')
        fails(function() list.remove(1) end, 'a method needs a colon')
        fails(function() list:push(1) end, 'invalid type in array indexing.', [[no 'push'; its methods are insert, remove]])
        fails(function() list:sort(1) end, [['function' expected]])
        fails(function() list:sort(function() error('halt') end) end, 'halt')
        fails(function() list:unpack(1, 2^40) end, 'no room')
        fails(function() list:concat('', 1, 4) end, [[index 4 is 'nil']])
        fails(function() lists.gaps:sort() end, 'attempt to compare')
        fails(function() lists.frozen:sort() end, 'const')
        eq({plain(list), lists.frozen:concat()}, {{3, 1, 2}, '21'})
        list:sort(function() return true end)
        eq(list[1] + list[2] + list[3], 6)
        fails(function() list:sort(function() list:remove() end) end, 'length has changed')
        ",
    );
}

#[test]
#[cfg(any(feature = "lua53", feature = "lua54", feature = "lua55"))]
fn the_table_librarys_edits_are_whole() {
    run(
        &with::<Lists>(),
        r"
        local lists = Lists()
        lists.numbers, lists.gaps = {1, 2}, {1, nil, 3}
        fails(function() table.insert(lists.numbers, 1, 'x') end, [['number' expected]])
        table.insert(lists.numbers, 3)
        eq({table.remove(lists.gaps, 1), #lists.gaps, plain(lists.numbers)}, {1, 2, {1, 2, 3}})
        lists.gaps[2] = nil
        eq(#lists.gaps, 2)
        ",
    );
}

#[test]
fn they_move_values_that_cannot_be_cloned() {
    run(
        &chest(),
        r"
        local last = c.tokens[3]
        c.tokens:insert(1, c.tokens:remove())
        eq({c.tokens[1], c.tokens[1].id, c.tokens[2].id}, {last, 3, 1})
        c.tokens:sort(function(a, b) return a.id < b.id end)
        eq({c.tokens[3], last.id}, {last, 3})
        ",
    );
}

#[test]
fn each_runs_a_hook_once() {
    run(
        &chest(),
        r"
        c.watched = c.gems
        c.watched:insert(1, Gem(9))
        c.watched:sort(function(a, b) return a.worth < b.worth end)
        eq({c.watched:remove(1).worth, c.count, worths(c.watched)}, {1, 4, {2, 3, 9}})
        ",
    );
}
