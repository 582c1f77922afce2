-- The host's allocator refuses each allocation in turn.
require "expect"
local ration = require "ration"
require "ported"

local function work()
  local emitter, fired = cc.Emitter("sparks"), nil
  emitter.tag, emitter.origin.x = {}, 2
  emitter:onFire(function(n) fired = { n } end)
  emitter:advance(1)
  return emitter.name .. fired[1] .. math.floor(emitter.origin.x)
end

local allowed = 0
while true do
  local finished, result = ration(allowed, work)
  if finished then
    eq(result, "sparks12")
    break
  end
  assert(type(result) == "string", "an error is a string")
  gc()
  allowed = allowed + 1
end
assert(allowed > 5, "the limit was felt")
eq(work(), "sparks12")
