-- Finalizers that run in `lua_close`, before the runtime's own and after the library has been let go.
-- `closing.out` has what this must print.

local function on_close(finalize)
  if not newproxy then return setmetatable({}, { __gc = finalize }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalize
  return proxy
end

local function say(...)
  print(...)
  io.stdout:flush()
end

local timer

-- Finalizers run newest first.
LAST = on_close(function()
  say("late method", (pcall(cc.Timer.advance, timer, 1)))
  say("late constructor", (pcall(cc.Timer.new, cc.Timer, 1)))
  say("late mlua call", (pcall(cc.Sound.apply, print)))
  say("late require", (pcall(OPEN)))
end)

require "ported"
require "second"
OPEN = package.loadlib(package.cpath:match("[^;]*"):gsub("?", "ported"), "luaopen_ported")

timer = cc.Timer(1)
timer:onFire(function() say("fired", timer.fired) end)
cc.Sound():keep(function() return timer end)
Witness:new("pinned")
OWNED = Witness("owned")

FIRST = on_close(function()
  timer:advance(1)
  cc.Emitter("made while closing"):onFire(print)
end)
