-- The least that a call out of Lua costs through the C API.
require("timing")({
  { "floor", function(n)
    local call, object = emptyCFunction, {}
    for _ = 1, n do call(object, 1) end
    assert(select("#", call()) == 0)
  end },
})
