-- The example, as any host sees it.
require "expect"

local returned = require "ported"
assert(rawequal(returned, cc))

local emitter = cc.Emitter("sparks")
emitter.origin.x = 3
eq({ emitter.name, xy(emitter.origin), emitter.interval }, { "sparks", { 3, 0 }, 1 })
eq({ tolua.type(emitter), tolua.iskindof(emitter, "cc.Timer") }, { "cc.Emitter", true })
fails(function() emitter:advance({}) end, "alone.lua", "argument #2 is 'table'")

cc.maxParticles, paused = cc.maxParticles + 1, true
eq({ cc.maxParticles, paused, rawget(_G, "paused") }, { 101, true })

-- Callbacks run from the main thread and from coroutines, and their errors come back.
local fired = {}
coroutine.wrap(function() emitter:onFire(function(n) fired[n] = emitter.fired end) end)()
gc()
emitter:advance(1)
coroutine.wrap(function() emitter:advance(1) end)()
eq(fired, { 1, 2 })
emitter:onFire(function() error("from the script") end)
fails(function() emitter:advance(1) end, "from the script")

-- A timer that only its own callback holds is collected.
local weak = setmetatable({}, { __mode = "k" })
coroutine.wrap(function()
  local timer, token = cc.Timer(1), {}
  timer:onFire(function() return timer, token end)
  weak[token] = true
end)()
gc()
gc()
eq(next(weak), nil)

local pinned = cc.Timer:new(1)
pinned:delete()
eq(tolua.isnull(pinned), true)

-- Loading it again keeps the classes.
package.loaded.ported = nil
assert(rawequal(require("ported").Emitter, getmetatable(emitter)))
