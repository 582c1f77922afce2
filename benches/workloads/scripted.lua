-- Lua subclasses, and calls from Rust into Lua. Each workload checks its own result.
local Walker = class("Walker", Node)

function Walker:ctor()
  self.speed = 2
end

function Walker:stride(dt)
  return self.speed * dt
end

function Walker:update(dt)
  self:moveBy(self:stride(dt))
end

local Runner = class("Runner", class("Jogger", Walker))

local ticks = 0
local Ticker = class("Ticker", Node)

function Ticker.update(_, dt)
  ticks = ticks + dt
end

local Idler = class("Idler", Node)

local FRAME_SIZE = 10000

local function call_subclass_method(Class)
  return function(n)
    local walker, sum = Class.new(), 0
    for _ = 1, n do sum = sum + walker:stride(1) end
    assert(sum == 2 * n)
  end
end

local function update_in_rust(make)
  return function(n)
    local node = make()
    node:updateTimes(n)
    assert(node:getX() == n)
  end
end

require("timing")({
  { "subclass_method", call_subclass_method(Walker) },
  { "subclass_method_three_deep", call_subclass_method(Runner) },
  { "callback_from_rust", function(n)
    local node, sum = Node:create(), 0
    node:onTouch(function(x)
      sum = sum + x
      return true
    end)
    assert(node:touchTimes(n) == n and sum == n)
  end },
  { "override_from_rust", function(n)
    ticks = 0
    Ticker.new():updateTimes(n)
    assert(ticks == n)
  end },
  { "no_override_native", update_in_rust(function() return Node:create() end) },
  { "no_override_subclass", update_in_rust(Idler.new) },
  { "frame_of_10000", weight = FRAME_SIZE, prepare = function()
    local scene, nodes = Node:create(), {}
    for i = 1, FRAME_SIZE do
      nodes[i] = (i % 2 == 0 and Walker or Runner).new()
      scene:addChild(nodes[i])
    end
    return { scene = scene, first = nodes[1], last = nodes[FRAME_SIZE] }
  end, function(n, prepared)
    for _ = 1, n do prepared.scene:updateChildren(1) end
    assert(prepared.first:getX() == 2 * n and prepared.last:getX() == 2 * n)
  end },
})
