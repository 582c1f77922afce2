-- A hierarchy eight deep, and a class with 100 fields and 100 methods. Each workload checks its own result.
local function names(prefix)
  local list = {}
  for i = 0, 99 do list[i] = ("%s%02d"):format(prefix, i) end
  return list
end

local fields, methods = names("f"), names("m")

require("timing")({
  { "deep_method", function(n)
    local leaf = Level8:new()
    for _ = 1, n do leaf:raise1(1) end
    assert(leaf.height1 == n)
  end },
  { "deep_field", function(n)
    local leaf = Level8:new()
    for _ = 1, n do leaf.height1 = leaf.height1 + 1 end
    assert(leaf.height1 == n)
  end },
  { "deep_missing_key", function(n)
    local leaf, missing = Level8:new(), 0
    for _ = 1, n do if leaf.onEnter == nil then missing = missing + 1 end end
    assert(missing == n)
  end },
  { "every_depth", function(n)
    local objects, sum = {}, 0
    for depth, class in ipairs({ Level1, Level2, Level3, Level4, Level5, Level6, Level7, Level8 }) do
      objects[depth] = class:new()
    end
    for i = 1, n do objects[i % 8 + 1]:raise1(1) end
    for _, object in ipairs(objects) do sum = sum + object.height1 end
    assert(sum == n)
  end },
  { "one_of_200_members", function(n)
    local wide = Wide:new()
    for _ = 1, n do wide:m57(1) end
    assert(wide.f57 == n)
  end },
  { "all_100_methods", function(n)
    local wide, sum = Wide:new(), 0
    for i = 1, n do wide[methods[i % 100]](wide, 1) end
    for i = 0, 99 do sum = sum + wide[fields[i]] end
    assert(sum == n)
  end },
  { "all_100_fields", function(n)
    local wide, sum = Wide:new(), 0
    for i = 1, n do
      local field = fields[i % 100]
      wide[field] = wide[field] + 1
    end
    for i = 0, 99 do sum = sum + wide[fields[i]] end
    assert(sum == n)
  end },
})
