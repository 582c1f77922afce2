-- The coroutine that loaded a module may yield, end and be collected.
require "expect"

local loader = coroutine.create(function()
  require "ported"
  require "second"
  coroutine.yield()
end)
assert(coroutine.resume(loader))

local timer, fired = cc.Timer(1), 0
timer:onFire(function(n) fired = n end)
local function check(want)
  timer:advance(1)
  eq({ fired, cc.Sound.apply(function() return want end) }, { want, want })
end

check(1)
assert(coroutine.resume(loader))
loader = nil -- luacheck: ignore 311
gc()
check(2)
coroutine.wrap(check)(3)
