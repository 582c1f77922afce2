-- Memory that grows, or objects that die, under ordinary use. Each case states the right result.
local check = require("check")
local case = check.fixed

local function settle()
  for _ = 1, 3 do collect_cycles() end
  return collectgarbage("count")
end

--- True, or the figure that is over the bound.
local function under(figure, bound) return figure < bound or figure end

case("KiB left after a burst", "true", function()
  local before = settle()
  do
    local root = Tree:create()
    for _ = 1, 200000 do root:add(Tree:create()) end
  end
  settle()
  -- Luau never shrinks its table of the embedder's weak references, which has 16 bytes for each of 2^18.
  return under(settle() - before, _VERSION:find("Luau") and 4096 + 512 or 512)
end)

case("a weak handle gives nil or a whole object", "true", function()
  local hub = Tree:create()
  do
    local root = Tree:create()
    for _ = 1, 1000 do
      local child = Tree:create()
      child.sprite = Item("sprite", 1)
      root:add(child)
      hub:watch(child)
    end
    collect_cycles()
  end
  collectgarbage("stop")
  local sprites = live("Item")
  repeat collectgarbage("step", 0) until live("Item") < sprites - 10
  local child = hub:watched(1000)
  collectgarbage("restart")
  check.gc()
  return child == nil or not (tolua.isnull(child) or tolua.isnull(child.sprite))
end)

case("steady churn of objects that their callbacks capture", "true", function()
  settle()
  local ring, most = {}, 0
  for i = 1, 400000 do
    local bullet = Tree:create()
    bullet:on(function() return bullet end)
    ring[i % 1000 + 1] = bullet
    local older = ring[(i + 500) % 1000 + 1]
    if older then older:nudge(1) end
    if i % 1000 == 0 then most = math.max(most, live("Tree")) end
  end
  return under(most, 10000)
end)

case("dead images of 4 MB", "true", function()
  settle()
  local most = 0
  for _ = 1, 1000 do
    Image:create(4e6)
    most = math.max(most, live("Image"))
  end
  return under(most, 16)
end)

case("KiB left by the Lua fields of removed elements", "true", function()
  local u, item = Unit(), Item("coin", 1)
  local before = settle()
  for i = 1, 20000 do
    local key = "k" .. i
    u.pockets[key] = item
    u.pockets[key].note = i
    u.pockets[key] = nil
  end
  return under(settle() - before, 512)
end)

case("T.new() is collected, and T:new() is not", "0, 1", function()
  settle()
  local before = live("Dog")
  for _ = 1, 100 do Dog.new() end
  settle()
  local by_dot = live("Dog") - before
  Dog:new()
  settle()
  return by_dot, live("Dog") - before - by_dot
end)

check.finish()
