-- Makes `__pairs` for views of collections. Each step reads through the view, so a change is seen at once.

---@type fun(view: userdata): integer?, any[]? Gives a sequence's first index, or else the keys.
local keys_of = ...

---@param view userdata
---@return fun(): any, any
return function(view)
  local first, keys = keys_of(view)
  local step = 0
  if first then
    -- A property's length costs a call of its getter, so it is asked for only where the list may have ended.
    local length = #view
    return function()
      if step >= length then length = #view end
      if step >= length then return nil end
      local value = view[first + step]
      if value == nil and step >= #view then return nil end
      step = step + 1
      return first + step - 1, value
    end
  end
  return function()
    while step < #keys do
      step = step + 1
      local value = view[keys[step]]
      if value ~= nil then return keys[step], value end
    end
  end
end
