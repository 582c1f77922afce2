-- Runs before a game, and evens out the differences between the VMs.
-- luacheck: globals cc

---@type fun(name: string): function?, string?
local find_module = ...

table.insert(rawget(package, "searchers") or rawget(package, "loaders"), 2, function(name)
  local chunk, problem = find_module(name)
  if problem then error(problem, 0) end
  return chunk
end)

local spread = rawget(_G, "unpack") or rawget(table, "unpack")
rawset(_G, "unpack", spread)
rawset(table, "unpack", spread)

-- Each VM has its own generator. This one's products fit a double exactly, so all of them agree.
local MODULUS, MULTIPLIER = 2147483647, 48271
local state = 20130817

---@param low? integer
---@param high? integer
---@return number
local function random(low, high)
  state = state * MULTIPLIER % MODULUS
  local fraction = (state - 1) / (MODULUS - 1)
  if not low then return fraction end
  if not high then low, high = 1, low end
  low, high = math.floor(low), math.floor(high)
  if low > high then error("bad argument to 'random' (interval is empty)", 2) end
  return low + math.floor(fraction * (high - low + 1))
end

rawset(math, "random", random)
rawset(math, "randomseed", function(seed)
  state = math.floor(seed or 0) % (MODULUS - 1) + 1
  -- The first numbers after a small seed are small too.
  for _ = 1, 3 do random() end
end)

local NODE_EVENTS = {
  enter = "onEnter",
  enterTransitionFinish = "onEnterTransitionFinish",
  exitTransitionStart = "onExitTransitionStart",
  exit = "onExit",
  cleanup = "onCleanup",
}

---Sends the node's events to its own `onEnter`, `onExit` and so on, where it has them.
---@return self
function cc.Node:enableNodeEvents()
  self:registerScriptHandler(function(event)
    local method = self[NODE_EVENTS[event]]
    if method then method(self) end
  end)
  return self
end
