-- Calls one native function that cannot reach Lua by the FFI, which does not end a trace.
--
-- This is compiled for each such function that is used. Code that has only one closure has constants for upvalues, so
-- all that the signature decides is folded away.

---@class (exact) AttemptTools
---@field type fun(value: any): string
---@field compiled_class fun(object: any): ffi.cdata*?
---@field classes table<table, ffi.cdata*>
---@field state ffi.cdata*
---@field call ffi.cdata*
---@field status_of ffi.cdata*

---@alias Subject "object"|"class"|"nothing" What comes before the arguments.
---@alias Attempt fun(count: integer, ...): integer?, any Gives none if it declines, else Rust's status and the result.

--- The count is of all the values. The strings are the Lua types of the result and the arguments, "nil" for none.
---@type AttemptTools, ffi.cdata*, ffi.cdata*, Subject, integer, string, string, string, string, string
local tools, entry, closed, subject, count, gives, first, second, third, fourth = ...

local type, call, state, status_of = tools.type, tools.call, tools.state, tools.status_of
local classes, compiled_class = tools.classes, tools.compiled_class
local DECLINED, GAVE_NONE, GAVE_ONE = 0, 1, 2

return function(given, leading, a, b, c, d)
  local object, class
  if given ~= count then
    return
  elseif subject == "object" then
    object, class = leading, compiled_class(leading)
  elseif subject == "class" then
    class = classes[leading]
  else
    a, b, c, d = leading, a, b, c
  end
  if not (class or subject == "nothing") then return end
  if type(a) ~= first or type(b) ~= second or type(c) ~= third or type(d) ~= fourth then return end
  -- The FFI turns a boolean into 0 or 1.
  local value = call(state, object, class, entry, closed, a or 0, b or 0, c or 0, d or 0)
  if value ~= value then
    local status = status_of(value)
    if status == DECLINED then return end
    if status ~= GAVE_ONE then return status end
  end
  if gives == "nil" then return GAVE_NONE end
  if gives == "boolean" then return GAVE_ONE, value ~= 0 end
  return GAVE_ONE, value
end
