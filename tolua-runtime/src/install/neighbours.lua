-- Makes the `tolua` functions for a state that had some already. Each call goes to the binder that owns its subject.
--
-- Surplus arguments are dropped: tolua++ counts some from the top, and would act on a value that was never checked.

---@type table<string, function>, table<string, function>
local ours, earlier = ...
---@type fun(value: any, deeply?: boolean, name?: any): boolean, fun(value: any, name: string): boolean
local is_ours, is_foreign_kind = select(3, ...)

local shared = {}

-- Without a binder's own answer, its classes' ancestry is read from the registry.
earlier.iskindof = earlier.iskindof or function(value, name)
  return ours.iskindof(value, name) or is_foreign_kind(value, name)
end

for name, own in next, ours do
  earlier[name] = earlier[name] or own
end

local function share_unary(name, deeply)
  local own, other = ours[name], earlier[name]
  shared[name] = function(value)
    return (is_ours(value, deeply) and own or other)(value)
  end
end

local function share_binary(name, wants_ours)
  local own, other = ours[name], earlier[name]
  shared[name] = function(first, second)
    return (wants_ours(first, second) and own or other)(first, second)
  end
end

local function by_first(value)
  return is_ours(value, true)
end

share_unary("type")
share_unary("isnull")
share_unary("getpeer")
share_unary("takeownership", true)
share_unary("releaseownership", true)
share_binary("setpeer", function(value) return is_ours(value) end)
share_binary("iskindof", by_first)
share_binary("getcfunction", by_first)
share_binary("inherit", function(_, object) return is_ours(object, true) end)
-- tolua++ casts anything to any registered name, so it must see neither our objects nor our names.
share_binary("cast", function(value, name) return is_ours(value, true) or is_ours(nil, false, name) end)

return shared
