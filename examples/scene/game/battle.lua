-- luacheck: read globals cc class handler

local Raider, Ship, Sky, effects = require("raider"), require("ship"), require("sky"), require("effects")

local director = cc.Director:getInstance()
local screen = director:getWinSize()

---One game, from the first raider to the last shield.
---@class Battle: cc.Scene
---@field new fun(): Battle
---@field score integer
---@field shields integer
---@field launched integer
---@field launcher integer The scheduler's id for `launch`.
---@field raiders cc.Node
---@field ship Ship
---@field scoreLabel cc.Label
---@field shieldLabel cc.Label
local Battle = class("Battle", cc.Scene)

function Battle:ctor()
  self.score, self.shields, self.launched = 0, 5, 0
  self.raiders, self.ship = cc.Node:create(), Ship.new(self)
  self:addChild(Sky.new(), -1)
  self:addChild(self.raiders, 1)
  self:addChild(self.ship, 3)

  local bar = cc.LayerColor:create(cc.c4b(5, 6, 22, 235), screen.width, 66)
  bar:setPositionY(screen.height - 66)
  self:addChild(bar, 8)
  self.scoreLabel = self:addText("", 30, cc.p(24, screen.height - 34), 0)
  self.shieldLabel = self:addText("", 20, cc.p(screen.width - 24, screen.height - 34), 1)
  self.shieldLabel:setTextColor(cc.c4b(130, 210, 255, 255))
  self:addText("STARFALL - drag to steer", 20, cc.p(screen.width / 2, 20), 0.5):setOpacity(150)
  self:showStatus()

  local listener = cc.EventListenerTouchOneByOne:create()
  listener:registerScriptHandler(handler(self, self.onTouchBegan), cc.Handler.EVENT_TOUCH_BEGAN)
  listener:registerScriptHandler(handler(self, self.steer), cc.Handler.EVENT_TOUCH_MOVED)
  self:getEventDispatcher():addEventListenerWithSceneGraphPriority(listener, self)

  self:registerScriptHandler(function(event)
    if event == "enter" then
      self.launcher = director:getScheduler():scheduleScriptFunc(handler(self, self.launch), 0.4, false)
    elseif event == "exit" then
      director:getScheduler():unscheduleScriptEntry(self.launcher)
      print("score " .. self.score)
    end
  end)
end

---@param text string
---@param size number
---@param position cc.Vec2
---@param alignment number 0 if `position` is its left end, 1 if it is its right.
---@return cc.Label
function Battle:addText(text, size, position, alignment)
  local label = cc.Label:createWithSystemFont(text, "Arial", size)
  label:setAnchorPoint(alignment, 0.5)
  label:setPosition(position)
  label:enableShadow()
  self:addChild(label, 10)
  return label
end

function Battle:showStatus()
  self.scoreLabel:setString(string.format("SCORE %05d", self.score))
  self.shieldLabel:setString("SHIELDS " .. self.shields)
end

---@param touch cc.Touch
---@return boolean claimed
function Battle:onTouchBegan(touch)
  if self.shields == 0 then
    director:replaceScene(Battle.new())
    return false
  end
  self:steer(touch)
  return true
end

---@param touch cc.Touch
function Battle:steer(touch)
  self.ship.goal = touch:getLocation().x
end

function Battle:launch()
  self.launched = self.launched + 1
  local raider = Raider.new(self, 1 + self.launched / 60)
  raider:setPosition(screen.width * (0.1 + 0.8 * math.random()), screen.height + 30)
  self.raiders:addChild(raider)
end

---@param raider Raider
function Battle:explode(raider)
  effects.burst(self, cc.p(raider:getPosition()), raider:getColor())
  raider:removeFromParent()
  self:showStatus()
end

---Destroys a raider that is at `point`, below the status line.
---@param point cc.Vec2
---@return boolean hit
function Battle:strike(point)
  if point.y > screen.height - 110 then return false end
  for _, raider in ipairs(self.raiders:getChildren()) do
    ---@cast raider Raider
    if cc.rectContainsPoint(raider:getBoundingBox(), point) then
      self.score = self.score + raider.points
      effects.points(self, cc.p(raider:getPosition()), raider.points)
      self:explode(raider)
      return true
    end
  end
  return false
end

---@param raider Raider
function Battle:onLanding(raider)
  self.shields = self.shields - 1
  self:explode(raider)
  if self.shields > 0 then return end

  director:getScheduler():unscheduleScriptEntry(self.launcher)
  self.raiders:removeAllChildren()
  self.ship:stopAllActions()
  self:addChild(cc.LayerColor:create(cc.c4b(0, 0, 0, 140)), 9)
  self:addText("tap to play again", 20, cc.p(screen.width / 2, screen.height / 2 - 50), 0.5)
  local title = self:addText("GAME OVER", 60, cc.p(screen.width / 2, screen.height / 2 + 20), 0.5)
  title:setScale(0)
  title:runAction(cc.EaseBackOut:create(cc.ScaleTo:create(0.4, 1)))
end

return Battle
