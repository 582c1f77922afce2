-- Makes an async function from its native. Natives cannot yield, so the waiting is done here, between two of them.

---@alias tolua.Wait async fun(started: userdata, can_yield: boolean?): userdata Yields until the future is ready.
---@alias tolua.Finish fun(first: any, finished: userdata): ... Gives the results, or raises.

---@type tolua.Wait, tolua.Finish
local wait, finish = ...

local pcall, error = pcall, error
---@type fun(): boolean|thread? Lua 5.1 can tell only the main thread from the others.
local can_yield = coroutine.isyieldable or coroutine.running

---@param ok boolean
---@param ... any
---@return any ...
local function results(ok, ...)
  -- Past this function and the async one, to the script's own line.
  if not ok then error((...), 3) end
  return ...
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
    local finished = wait(results(pcall(start, ...)), can_yield() and true)
    -- A tail call to `results` would change the levels, and differently on each VM.
    return pass(results(pcall(finish, (...), finished)))
  end
end
