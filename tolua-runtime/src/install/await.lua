-- Makes an async function from its native. Natives cannot yield, so the waiting is done here, between two of them.

---@alias tolua.Wait async fun(started: userdata, can_yield: boolean): userdata Yields until the future is ready.
---@alias tolua.Finish fun(first: any, finished: userdata): ... Gives the results, or raises.

---@type tolua.Wait, tolua.Finish
local wait, finish = ...

local running = coroutine.running

---@type fun(): boolean Lua 5.1 and 5.2 can tell only the main thread from the others.
local can_yield = coroutine.isyieldable or function()
  local thread, is_main = running()
  return thread ~= nil and not is_main
end

---@param ... any
---@return any ...
local function pass(...)
  return ...
end

---@param start fun(...): userdata Checks the arguments and makes the future.
---@return async fun(...): ...
return function(start)
  ---@async
  return function(...)
    -- Neither native is tail-called, so that on every VM its error finds the script two levels up.
    return pass(finish((...), wait(start(...), can_yield())))
  end
end
