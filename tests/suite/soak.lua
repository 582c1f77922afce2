-- Shapes of steady churn. Each makes one thing, which the test keeps in a ring until its place is needed again, and may
-- also use an older one.
local function capture(object)
  object.on_event = function() return object end
  return object
end

---@type table<string, fun(older: any): any>
local shapes = {}

shapes["callbacks, with a write at half their life"] = function(older)
  if older then older:nudge() end
  return capture(Part())
end

shapes["callbacks attached late"] = function(older)
  if older then capture(older) end
  return Part()
end

shapes["trees whose children know their parents"] = function(older)
  local root = Part()
  for _ = 1, 2 do
    local branch, leaf = Part(), Part()
    branch.parent, leaf.root = root, root
    branch:add(leaf)
    root:add(branch)
  end
  if older then older:nudge() end
  return root
end

shapes["cycles of handles alone"] = function(older)
  local first, second = Part(), Part()
  first:add(second)
  second:add(first)
  if older then older:nudge() end
  return first
end

shapes["peers that are far larger than their objects"] = function()
  local part = Part()
  part.own, part.text = part, ("x"):rep(4000) .. tostring(part)
  return part
end

shapes["suspended coroutines"] = function(older)
  local part = Part()
  local resume = coroutine.wrap(function()
    while true do coroutine.yield(part) end
  end)
  part.on_event = function() resume() end
  if older then older.on_event() older:nudge() end
  return part
end

shapes["counted objects"] = function(older)
  local parent, child = Counted:create(), Counted:create()
  parent:add(capture(child))
  child:add(parent)
  if older then older:nudge() end
  return parent
end

shapes["callbacks that capture views"] = function(older)
  local part = Part()
  local at, parts = part.at, part.parts
  part.on_event = function() return at, parts end
  if older then older.at.x = 1 end
  return part
end

shapes["children that scripts meet late"] = function(older)
  if older then older:label().owner = older end
  local part = Part()
  part:give_label()
  part.on_event = function() end
  return part
end

shapes["large parents"] = function(older)
  local parent = capture(Part())
  for _ = 1, 20 do parent:add_hidden(parent.on_event) end
  if older then older:add(capture(Part())) end
  return parent
end

return shapes
