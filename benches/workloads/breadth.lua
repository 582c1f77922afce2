-- Workloads unlike the core ones, on the same classes. Each checks its own result.
local CROWD = 30000
-- On Lua 5.1 and LuaJIT, mlua can hold fewer than 8,000 values from Rust.
local CHILDREN = 5000

local function crowd()
  local classes, nodes = { Node, Sprite, Button }, {}
  for i = 1, CROWD do nodes[i] = classes[i % 3 + 1]:new_local() end
  return nodes
end

require("timing")({
  { "crowd_of_30000", prepare = crowd, function(n, nodes)
    local moved = 0
    for i = 1, n do
      -- A prime stride defeats the prefetcher.
      local node = nodes[i * 7919 % CROWD + 1]
      local before = node.x
      node:moveBy(1, 0)
      moved = moved + node:getX() - before
    end
    assert(moved == n)
  end },
  { "children_of_5000", prepare = function()
    local parent, nodes = Node:new_local(), crowd()
    for i = 1, CHILDREN do parent:addChild(nodes[i]) end
    return { parent = parent, nodes = nodes }
  end, function(n, prepared)
    local parent, sum = prepared.parent, 0
    for i = 1, n do sum = sum + parent:getChild(i % CHILDREN).depth end
    assert(sum == 9 * n)
  end },
  { "state_in_peers", function(n)
    local sprite = Sprite:new_local()
    sprite.hp, sprite.regeneration, sprite.state = 0, 1, "idle"
    for _ = 1, n do
      sprite.hp = sprite.hp + sprite.regeneration
      sprite.state = sprite.state == "idle" and "walk" or "idle"
    end
    assert(sprite.hp == n)
  end },
  { "value_arithmetic", weight = 4, function(n)
    local position, velocity, drag = Vec2:new_local(0, 0), Vec2:new_local(1, 2), Vec2:new_local(2, 2)
    local farther = 0
    for _ = 1, n do
      local moved = position + velocity * 2 - drag / 2
      if position < moved and moved ~= position then farther = farther + 1 end
      position = moved
    end
    assert(position.x == n and farther == n)
  end },
  { "spawn_with_peers", weight = 4, function(n)
    local alive = {}
    for i = 1, n do
      local sprite = Sprite:new_local()
      sprite:setPosition(i, 0)
      sprite.hp, sprite.team = i, "red"
      alive[i % 500 + 1] = sprite
    end
    local last = alive[n % 500 + 1]
    assert(last.hp == n and last.x == n)
  end },
  { "new_and_delete", weight = 4, function(n)
    local before = Node:destroyedCount()
    for _ = 1, n do Node:new():delete() end
    assert(Node:destroyedCount() - before == n)
  end },
  { "build_trees", weight = 8, function(n)
    local parent, children
    for i = 0, n - 1 do
      -- tolua++ does not keep a child alive.
      if i % 50 == 0 then parent, children = Node:new_local(), {} end
      children[i % 50 + 1] = Sprite:new_local()
      parent:addChild(children[i % 50 + 1])
    end
    assert(parent:childCount() == #children)
  end },
  { "type_and_peer", function(n)
    local button, peer, matches = Button:new_local(), {}, 0
    for _ = 1, n do
      tolua.setpeer(button, peer)
      if tolua.type(button) == "Button" and tolua.getpeer(button) == peer then matches = matches + 1 end
    end
    assert(matches == n)
  end },
  { "enum_field", function(n)
    local node = Node:new_local()
    for _ = 1, n do node.blend = 5 - node.blend end
    assert(node.blend == n % 2 * 5)
  end },
  { "string_field", function(n)
    local label, length = ui.Label:new_local(), 0
    for _ = 1, n do
      label.text = "score"
      length = length + #label.text
    end
    assert(length == 5 * n)
  end },
  -- Its setter is not one that LuaJIT may call from a trace.
  { "computed_property", function(n)
    local node = Node:new_local()
    for _ = 1, n do node.opacity = node.opacity + 1 end
    assert(node.opacity == 255)
  end },
  { "long_strings", weight = 4, function(n)
    local node, text, length = Node:new_local(), ("long text "):rep(400), 0
    for _ = 1, n do
      node:setName(text)
      length = length + #node:getName()
    end
    assert(length == 4000 * n)
  end },
  { "struct_field", function(n)
    local node = Node:new_local()
    for _ = 1, n do node.anchor.x = node.anchor.x + 1 end
    assert(node.anchor.x == n)
  end },
  { "struct_field_held", function(n)
    local node = Node:new_local()
    local anchor = node.anchor
    for _ = 1, n do anchor.x = anchor.x + 1 end
    assert(node.anchor.x == n)
  end },
  { "array_field", function(n)
    local node = Node:new_local()
    for _ = 1, n do node.slots[1] = node.slots[1] + 1 end
    assert(node.slots[1] == n + 11)
  end },
  { "array_field_held", function(n)
    local node = Node:new_local()
    local slots = node.slots
    for _ = 1, n do slots[1] = slots[1] + 1 end
    assert(node.slots[1] == n + 11)
  end },
  { "static_method", function(n)
    local sum = 0
    for _ = 1, n do sum = sum + Node:version() end
    assert(sum == 42 * n)
  end },
  { "static_field", function(n)
    Node.zoom = 0
    for _ = 1, n do Node.zoom = Node.zoom + 1 end
    assert(Node:new_local().zoom == n)
  end },
  { "module_function", function(n)
    local sum = 0
    for _ = 1, n do sum = sum + world.lerp(0, 2, 0.5) end
    assert(sum == n)
  end },
  { "module_variable", function(n)
    world.gravity = 0
    for _ = 1, n do world.gravity = world.gravity + 1 end
    assert(world.gravity == n)
  end },
  -- Its body is not one that LuaJIT may call from a trace.
  { "method_with_a_call_inside", function(n)
    local grid, sum = Grid:new_local(), 0
    for _ = 1, n do sum = sum + grid:sum() end
    assert(sum == 20 * n)
  end },
  { "long_frame", weight = 20, function(n)
    local steps = { "local node, n = ... for _ = 1, n do" }
    for step = 1, 20 do steps[#steps + 1] = ("node:moveBy(%d, 0) node.y = node:getX() - node.y"):format(step) end
    local node = Node:new_local()
    assert((loadstring or load)(table.concat(steps, "\n") .. " end"))(node, n)
    assert(node.x == 210 * n)
  end },
  -- On LuaJIT, what follows an operator is left to the interpreter.
  { "calls_after_an_operator", weight = 4, function(n)
    local node, position, step = Node:new_local(), Vec2:new_local(0, 0), Vec2:new_local(1, 0)
    for _ = 1, n do
      position = position + step
      node:setPosition(position.x, position.y)
      node:moveBy(0, 1)
      node:setVisible(node:getX() > 5)
    end
    assert(node.x == n and node.y == 1)
  end },
  { "missing_key", function(n)
    local button, missing = Button:new_local(), 0
    for _ = 1, n do if button.onEnter == nil then missing = missing + 1 end end
    assert(missing == n)
  end },
  { "missing_key_with_peer", function(n)
    local button, missing = Button:new_local(), 0
    button.hp = 1
    for _ = 1, n do if button.onEnter == nil then missing = missing + 1 end end
    assert(missing == n)
  end },
})
