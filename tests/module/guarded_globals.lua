-- In the C++ host, after a script has put its own `__index` in front of the one that serves the global variables.
require "expect"

local metatable = getmetatable(_G)
local index = metatable.__index
function metatable.__index(globals, name)
  local value = index(globals, name)
  if value == nil then error("undefined global " .. name, 2) end
  return value
end

require "ported"

frame, scores[1], paused = 2, 3, true
eq({ frame, scores[0], scores[1], paused, rawget(_G, "frame"), rawget(_G, "paused") }, { 2, 10, 3, true })
fails(function() return missing end, "undefined global missing")
