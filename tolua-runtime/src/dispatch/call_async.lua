-- Calls a function that may yield, and catches its error before mlua can turn that into text.

---@alias tolua.Report fun(error: any, thread: thread?): string? The error's text, with a traceback.
---@alias tolua.Catch async fun(body: function, ...): boolean, ... The results, or the error and its report.

---@type tolua.Report, boolean
local report, xpcall_yields = ...

local xpcall = xpcall

---@type tolua.Catch
local function catch(body, ...)
  local text
  local function handler(value)
    text = report(value)
    return value
  end
  local function finish(ok, ...)
    if ok then return true, ... end
    return false, (...), text
  end
  return finish(xpcall(body, handler, ...))
end

if xpcall_yields then return catch end

local create, resume, status, yield = coroutine.create, coroutine.resume, coroutine.status, coroutine.yield

---@async
---@param thread thread
---@param ok boolean
---@param ... any
---@return boolean, any ...
local function relay(thread, ok, ...)
  if not ok then return false, (...), report((...), thread) end
  if status(thread) == "dead" then return true, ... end
  return relay(thread, resume(thread, yield(...)))
end

---@type tolua.Catch
return function(body, ...)
  local thread = create(function(...) return body(...) end)
  return relay(thread, resume(thread, ...))
end
