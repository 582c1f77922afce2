local raw = Raw(5)
assert(raw.type == 5 and raw:typed() == 5 and raw:through_a_handle() == 5 and raw:longer("ab", "c") == "ab")
assert(raw:match({ 0, 3 }, { 10, 0 }, true, 100) == 113)
assert(Raw.old() == 1 and Raw.tested and not Raw.conditional and not Raw.absent)

assert(Unit and Parentheses and empty)
assert(Packed(1, 2).kind == 1 and Packed(1, 2):length() == 2)
assert(#Lists(7).item == 1)
assert(Hollow.Bare == 0 and Hollow.Round == 1 and Hollow.Curly == 2)
assert(mod.fn() == 1 and mod.twin.IS_TESTED)

assert(Generated():plus(Generated(1), raw) == 11 and generated.total == 5)
assert(Generated[".get"].count and not (Generated[".set"] or {}).count)
