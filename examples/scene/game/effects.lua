-- luacheck: read globals cc

---Nodes that play once and remove themselves.
local effects = {}

---@param parent cc.Node
---@param node cc.Node
---@param position cc.Vec2
---@param motion cc.Action
local function fadeAway(parent, node, position, motion)
  local fade = cc.EaseIn:create(cc.FadeOut:create(motion:getDuration()), 2)
  node:setPosition(position)
  node:runAction(cc.Sequence:create(cc.Spawn:create(cc.EaseSineOut:create(motion), fade), cc.RemoveSelf:create()))
  parent:addChild(node, 5)
end

---@param parent cc.Node
---@param position cc.Vec2
---@param color cc.Color3B
function effects.burst(parent, position, color)
  for _ = 1, 26 do
    local angle, reach = math.random() * 2 * math.pi, math.random(25, 105)
    local spark = cc.DrawNode:create()
    spark:drawDot(cc.p(0, 0), 1.5 + math.random() * 3, cc.c4f(1, 1, 1, 1))
    spark:setColor(color)
    fadeAway(parent, spark, position, cc.MoveBy:create(0.8, cc.p(math.cos(angle) * reach, math.sin(angle) * reach)))
  end
end

---@param parent cc.Node
---@param position cc.Vec2
---@param points integer
function effects.points(parent, position, points)
  local label = cc.Label:createWithSystemFont("+" .. points, "Arial", 20)
  fadeAway(parent, label, position, cc.MoveBy:create(0.9, cc.p(0, 30)))
end

return effects
