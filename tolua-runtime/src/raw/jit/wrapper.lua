-- Calls a native function that cannot reach Lua by the FFI, which does not end a trace.
--
-- Traces belong to a function's code and not to its closures. So this is compiled once for each signature, and what
-- the signature decides never makes a trace branch.

---@class (exact) WrapperTools
---@field type fun(value: any): string
---@field select fun(index: "#", ...): integer
---@field compiled_class fun(object: any): ffi.cdata*?
---@field classes table<table, ffi.cdata*>
---@field is_compiling fun(): boolean
---@field call ffi.cdata*
---@field result ffi.cdata*
---@field raise_panic function

---@alias Attempt fun(...): integer?, any Gives Rust's status, if the values fit, and the result.

--- What comes before the arguments, how many values there are in all, and the Lua types of the result and of the
--- arguments, with "nil" for none.
---@type WrapperTools, "object"|"class"|"nothing", integer, string, string, string, string, string
local tools, subject, count, gives, first, second, third, fourth = ...

local type, select, call, result, classes = tools.type, tools.select, tools.call, tools.result, tools.classes
local compiled_class, is_compiling, raise_panic = tools.compiled_class, tools.is_compiling, tools.raise_panic
local DONE, PANICKED = 1, 2

---@param value number|boolean|nil
---@return number
local function as_number(value)
  if value == true then return 1 end
  return value or 0
end

---@param native function
---@param entry ffi.cdata*
---@param closed ffi.cdata*
---@return function wrapper Stands for the native function.
---@return Attempt
return function(native, entry, closed)
  -- Apart, since a function that takes `...` cannot begin a trace, and the interpreter is slow at the FFI.
  local function attempt(leading, a, b, c, d)
    local object, class
    if subject == "object" then
      object, class = leading, compiled_class(leading)
    elseif subject == "class" then
      class = classes[leading]
    else
      a, b, c, d = leading, a, b, c
    end
    if (class or subject == "nothing")
      and type(a) == first and type(b) == second and type(c) == third and type(d) == fourth then
      local status = call(object, class, entry, closed, result, as_number(a), as_number(b), as_number(c), as_number(d))
      if gives == "boolean" then return status, result[0] ~= 0 end
      return status, result[0]
    end
  end

  return function(...)
    if select("#", ...) == count and is_compiling() then
      local status, value = attempt(...)
      if status == DONE then
        if gives == "nil" then return end
        return value
      elseif status == PANICKED then
        return raise_panic()
      end
    end
    return native(...)
  end, attempt
end
