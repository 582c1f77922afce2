-- Stands for a native function that cannot reach Lua, and calls it by the FFI, which does not end a trace.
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

---@alias Subject "object"|"object and key"|"class"|"nothing" What comes before the arguments.

--- The subject, how many values there are in all, and the Lua types of the result and of the
--- arguments, with "nil" for none.
---@type WrapperTools, Subject, integer, string, string, string, string, string
local tools, subject, count, gives, first, second, third, fourth = ...

local type, select, call, result = tools.type, tools.select, tools.call, tools.result
local compiled_class, is_compiling, raise_panic = tools.compiled_class, tools.is_compiling, tools.raise_panic
local DONE, PANICKED = 1, 2

---@param value number|boolean|nil
---@return number
local function as_number(value)
  if value == true then return 1 end
  return value or 0
end

--- Passes on exactly the values that were given.
---@param native function
local function decline(native, a, b, c, d, e)
  if count == 0 then return native() end
  if count == 1 then return native(a) end
  if count == 2 then return native(a, b) end
  if count == 3 then return native(a, b, c) end
  if count == 4 then return native(a, b, c, d) end
  return native(a, b, c, d, e)
end

---@param native function
---@param entry ffi.cdata*
---@param closed ffi.cdata*
---@return function
return function(native, entry, closed)
  -- Apart, since a function that takes `...` cannot begin a trace, and the interpreter is slow at the FFI.
  local function run(v1, v2, v3, v4, v5)
    local object, class, a, b, c, d = nil, nil, v2, v3, v4, v5
    local fits
    if subject == "object" or subject == "object and key" then
      object, class = v1, compiled_class(v1)
      fits = class
      if subject == "object and key" then a = nil end
    elseif subject == "class" then
      class = tools.classes[v1]
      fits = class
    else
      fits, a, b, c, d = true, v1, v2, v3, v4
    end
    if fits and type(a) == first and type(b) == second and type(c) == third and type(d) == fourth then
      local status = call(object, class, entry, closed, result, as_number(a), as_number(b), as_number(c), as_number(d))
      if status == DONE then
        if gives == "number" then return result[0] end
        if gives == "boolean" then return result[0] ~= 0 end
        return
      elseif status == PANICKED then
        return raise_panic()
      end
    end
    return decline(native, v1, v2, v3, v4, v5)
  end

  return function(...)
    if select("#", ...) == count and is_compiling() then return run(...) end
    return native(...)
  end
end
