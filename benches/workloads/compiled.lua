-- What LuaJIT reaches without leaving its trace: fields and `const fn` methods. Each workload checks its own result.
require("timing")({
  { "field_get", function(n)
    local body, sum = Body:new(), 0
    body.x = 1
    for _ = 1, n do sum = sum + body.x end
    assert(sum == n)
  end },
  { "field_set", function(n)
    local body = Body:new()
    for i = 1, n do body.x = i end
    assert(body.x == n)
  end },
  { "const_fn_getter", function(n)
    local body, sum = Body:new(), 0
    body:shift(0, 1)
    for _ = 1, n do sum = sum + body:height() end
    assert(sum == n)
  end },
  { "const_fn_mutator", function(n)
    local body = Body:new()
    for _ = 1, n do body:shift(1, 2) end
    assert(body.x == n)
  end },
})
