-- luacheck: read globals cc class

---@type { color: cc.Color3B, sides: integer, points: integer, speed: number }[]
local KINDS = {
  { color = cc.c3b(255, 105, 150), sides = 6, points = 10, speed = 44 },
  { color = cc.c3b(255, 200, 80), sides = 5, points = 20, speed = 54 },
  { color = cc.c3b(120, 240, 160), sides = 4, points = 50, speed = 66 },
}

---An enemy that sways down toward the planet.
---@class Raider: cc.Node
---@field new fun(battle: Battle, haste: number): Raider
---@field battle Battle
---@field points integer
---@field speed number
local Raider = class("Raider", cc.Node)

---@param battle Battle
---@param haste number How many times its usual speed it has.
function Raider:ctor(battle, haste)
  local kind = KINDS[math.random(#KINDS)]
  self.battle, self.points, self.speed = battle, kind.points, kind.speed * haste
  self:setContentSize(52, 52)
  self:setAnchorPoint(0.5, 0.5)
  self:setColor(kind.color)

  local hull, middle = cc.DrawNode:create(), cc.p(0, 0)
  for glow = 1, 4 do hull:drawDot(middle, 22 + glow * 4, cc.c4f(1, 1, 1, 0.05)) end
  hull:drawSolidCircle(middle, 25, 0, kind.sides, cc.c4f(1, 1, 1, 1))
  hull:drawSolidCircle(middle, 19, 0, kind.sides, cc.c4f(0.25, 0.2, 0.35, 1))
  hull:drawDot(middle, 6, cc.c4f(1, 1, 1, 1))
  hull:setColor(kind.color)
  hull:setPosition(26, 26)
  hull:runAction(cc.RepeatForever:create(cc.RotateBy:create(3, 360)))
  self:addChild(hull)

  local sway = cc.EaseSineInOut:create(cc.MoveBy:create(1.2, cc.p(math.random(-50, 50), 0)))
  self:runAction(cc.RepeatForever:create(cc.Sequence:create(sway, sway:reverse())))
  self:scheduleUpdate()
end

---Overrides the engine's virtual method.
---@param dt number
function Raider:update(dt)
  self:setPositionY(self:getPositionY() - self.speed * dt)
  if self:getPositionY() < 50 then self.battle:onLanding(self) end
end

return Raider
