-- luacheck: read globals cc class

local screen = cc.Director:getInstance():getWinSize()

---The backdrop: drifting stars above a planet.
---@class Sky: cc.LayerGradient
---@field new fun(): Sky
local Sky = class("Sky", function()
  return cc.LayerGradient:create(cc.c4b(8, 10, 34, 255), cc.c4b(58, 24, 84, 255))
end)

function Sky:ctor()
  for _ = 1, 110 do self:addStar() end

  local planet, radius = cc.DrawNode:create(), screen.width * 1.2
  local centre = cc.p(screen.width / 2, 52 - radius)
  for glow = 14, 1, -1 do
    planet:drawSolidCircle(centre, radius + glow * glow / 3, 0, 256, cc.c4f(0.3, 0.7, 1, 0.035))
  end
  planet:drawSolidCircle(centre, radius, 0, 256, cc.c4f(0.05, 0.11, 0.25, 1))
  self:addChild(planet)
end

function Sky:addStar()
  local nearness = math.random()
  local side, speed = 1 + nearness * 2, 10 + nearness * 40
  local star = cc.Sprite:create()
  star:setTextureRect(cc.rect(0, 0, side, side))
  star:setOpacity(60 + nearness * 170)
  star:setPosition(math.random() * screen.width, math.random() * screen.height)
  star:scheduleUpdateWithPriorityLua(function(dt)
    star:setPositionY((star:getPositionY() - speed * dt) % screen.height)
  end, 0)
  self:addChild(star)
end

return Sky
