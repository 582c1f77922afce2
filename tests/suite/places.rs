//! Fixed arrays, and fields and array elements of an object class, are places, as in tolua++.

use crate::support::run;
use crate::values::chest;

#[test]
fn a_kept_view_shows_the_new_value_and_keeps_its_lua_fields() {
    run(
        &chest(),
        r"
        local left, socket, matrix, row = c.left, c.sockets[1], c.matrix, c.matrix[1]
        left.mark = true
        c.left, c.sockets, c.matrix = Gem(1), {Gem(2), Gem(0), Gem(0), Gem(0), Gem(0)}, {{1, 2}, {3, 4}}
        eq({left.worth, left.mark, socket.worth, matrix[0][1], row[0]}, {1, true, 2, 2, 3})
        c.right = left
        eq({c.right.worth, c.right.mark}, {1})
        ",
    );
}

#[test]
fn values_inside_a_place_keep_the_old_value() {
    run(
        &chest(),
        r"
        c.left.cut.x, c.sockets[2].facets[1], c.corners[0].x, c.corners[1].x = 1, 2, 3, 4
        local cut, facets, first, second = c.left.cut, c.sockets[2].facets, c.corners[0], c.corners[1]
        c.left, c.sockets, c.corners[0] = Gem(0), Chest().sockets, Point(0, 0)
        c.corners = {Point(0, 0), Point(0, 0)}
        gc()
        eq({cut.x, plain(facets), first.x, second.x}, {1, {2}, 3, 4})
        eq({c.left.cut.x, #c.sockets[2].facets, c.corners[1].x}, {0, 0, 0})
        ",
    );
}

#[test]
fn a_multiple_assignment_reads_before_it_writes() {
    run(
        &chest(),
        r"
        local other, left = Chest(), c.left
        local function three() return {c.left.worth, c.right.worth, c.top.worth} end
        c.left.worth, c.right.worth, c.top.worth, other.left.worth = 1, 2, 3, 4
        for _ = 1, 201 do c.left, c.right = c.right, c.left end
        eq({three(), left.worth}, {{2, 1, 3}, 2})
        c.left, c.right, c.top = c.right, c.top, c.left
        eq(three(), {1, 3, 2})
        c.left, c.right, c.top = c.top, c.left, c.right
        eq(three(), {2, 1, 3})
        c.left,
          other.left =
          other.left,
          c.left
        eq({c.left.worth, other.left.worth}, {4, 2})
        c.left, c.gems[1] = c.gems[1], c.left
        eq({c.left.worth, c.gems[1].worth}, {1, 4})
        c.gems[1], c.left = c.left, c.gems[1]
        eq({c.left.worth, c.gems[1].worth}, {4, 1})
        c.left, c.count, other.left, other.count = other.left, other.count, c.left, c.count
        eq({c.left.worth, other.left.worth}, {2, 4})
        c.matrix[0][0] = 7
        c.matrix[0], c.matrix[1] = c.matrix[1], c.matrix[0]
        eq({c.matrix[0][0], c.matrix[1][0]}, {0, 7})
        ",
    );
}

#[test]
fn saving_to_a_place_and_restoring_from_it_is_no_swap() {
    for change in
        ["c:reverse()", "live.worth = 0", "live.cut = c.top.cut live.facets = {1}", "c.left = Gem(0)", "\n\n\n\n"]
    {
        let script = "local live, backup = c.left, c.right live.worth = 1 c.right = live CHANGE c.left = backup \
                      eq({live.worth, backup.worth}, {1, 1})";
        run(&chest(), &script.replace("CHANGE", change));
    }
}

#[test]
fn an_array_of_objects_can_be_sorted() {
    run(
        &chest(),
        r"
        local function cheaper(a, b) return a.worth < b.worth end
        for _, sort in ipairs({c.sockets.sort, SINCE_LUA_53 and table.sort or nil}) do
          c.sockets = {Gem(4), Gem(1), Gem(5), Gem(2), Gem(3)}
          sort(c.sockets, cheaper)
          eq(worths(c.sockets), {1, 2, 3, 4, 5})
          local first = c.sockets[1]
          c.sockets[1] = Gem(9)
          eq(first.worth, 9)
        end
        ",
    );
}
