-- luacheck: read globals cc class handler

local SHIP_SPEED, BOLT_SPEED, RELOAD_SECONDS = 700, 640, 0.22
local screen = cc.Director:getInstance():getWinSize()

---@class Bolt: cc.DrawNode
---@field new fun(battle: Battle): Bolt
---@field battle Battle
local Bolt = class("Bolt", cc.DrawNode)

---@param battle Battle
function Bolt:ctor(battle)
  self.battle = battle
  self:drawSegment(cc.p(0, -22), cc.p(0, 0), 6, cc.c4f(0.3, 0.8, 1, 0.25))
  self:drawSegment(cc.p(0, -18), cc.p(0, 0), 2, cc.c4f(0.85, 1, 1, 1))
  self:scheduleUpdate()
end

---@param dt number
function Bolt:update(dt)
  local x, y = self:getPosition()
  local tip = cc.p(x, y + BOLT_SPEED * dt)
  self:setPosition(tip)
  if tip.y > screen.height or self.battle:strike(tip) then self:removeFromParent() end
end

---The player. It flies toward `goal`, and fires as it goes.
---@class Ship: cc.DrawNode
---@field new fun(battle: Battle): Ship
---@field battle Battle
---@field goal number
local Ship = class("Ship", cc.DrawNode)

---@param battle Battle
function Ship:ctor(battle)
  self.battle, self.goal = battle, screen.width / 2
  self:setPosition(self.goal, 112)
  self:drawSolidPoly({ cc.p(0, 16), cc.p(34, -22), cc.p(0, -10), cc.p(-34, -22) }, 4, cc.c4f(0.25, 0.6, 1, 1))
  self:drawSolidPoly({ cc.p(0, 36), cc.p(13, -16), cc.p(-13, -16) }, 3, cc.c4f(0.92, 0.96, 1, 1))
  self:drawSegment(cc.p(0, 0), cc.p(0, 8), 3.5, cc.c4f(0.1, 0.25, 0.55, 1))

  local flame = cc.DrawNode:create()
  flame:drawSolidPoly({ cc.p(-8, 0), cc.p(8, 0), cc.p(0, -28) }, 3, cc.c4f(1, 0.5, 0.2, 0.9))
  flame:drawSolidPoly({ cc.p(-4, 0), cc.p(4, 0), cc.p(0, -15) }, 3, cc.c4f(1, 0.95, 0.6, 1))
  flame:setPositionY(-16)
  local flicker = cc.Sequence:create(cc.ScaleTo:create(0.07, 1, 0.7), cc.ScaleTo:create(0.07, 1))
  flame:runAction(cc.RepeatForever:create(flicker))
  self:addChild(flame, -1)

  local shot = cc.Sequence:create(cc.DelayTime:create(RELOAD_SECONDS), cc.CallFunc:create(handler(self, self.fire)))
  self:runAction(cc.RepeatForever:create(shot))
  self:scheduleUpdate()
end

function Ship:fire()
  local bolt = Bolt.new(self.battle)
  bolt:setPosition(self:getPositionX(), self:getPositionY() + 50)
  self.battle:addChild(bolt, 2)
end

---@param dt number
function Ship:update(dt)
  local reach = SHIP_SPEED * dt
  local step = math.max(-reach, math.min(reach, self.goal - self:getPositionX()))
  self:setPositionX(self:getPositionX() + step)
  self:setRotation(self:getRotation() * 0.8 + step / reach * 4)
end

return Ship
