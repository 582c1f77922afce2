-- The tests run this, and the language server must find nothing wrong in it.

local point = cc.Vec2(1, 2) + cc.Vec2:new_local(3) + cc.Vec2(cc.Vec2.ZERO)
assert((-point).x == -4 and (2 * point).y == 4 and point[0] == 4 and #point == 2 and point ~= cc.Vec2.ZERO)
cc.Vec2.new(1):delete()

local root, sprite = cc.Node:create(), cc.Sprite:load("hero.png")
root:addChild(sprite)
root:addChild(cc.Node.group(cc.Node.create(), cc.Sprite:group()), 1)
sprite:moveBy(point):moveBy(1, 2):moveBy({ x = 1 }).blend = cc.Blend.Subtract
assert(cc.Sprite:area(1, 2, 3) == cc.Sprite.area({ width = 6 }))
sprite.flip = cc.FLIP_X + cc.FLIP_Y
sprite.position = { x = 5 }
sprite.size = { width = 2 }
sprite.corners[0], sprite.tags.score, sprite.layer = 0.5, 10, 3
assert(sprite.size.height + sprite.depth + cc.Node.limits[2] == 103)
for name, score in sprite.tags() do assert(name == "score" and score == 10) end

sprite.action = { kind = "wait", seconds = 2 }
sprite.action = { kind = "say", value = "hello" }
sprite.action = "idle"
sprite.onTouch = function(at, finger) return at.x > finger end
root.onTouch = function() end
sprite.onTouch = nil

for place, child in root:eachChild() do
  local x, y = child:coordinates()
  child:update(place + x + y)
end
local first = root:firstChild()
assert(first and first:getReferenceCount() > 0)

function cc.Node:height() return self.position.y end
assert(sprite:height() < 0)

function cc.Sprite:update(seconds) cc.Node.update(self, seconds) end
sprite:update(1)

local label = ui.Label()
label.align = ui.Label.Right
assert(tolua.type(label) == "ui::Label" and tolua.cast(label, "ui::Label").align == 1 and not tolua.isnull(label))
tolua.setpeer(label, {})

local odd = _G["odd one"]()
assert(odd["end"] + odd['say "]]" \\'] == 0 and not odd.private and odd["repeat"](odd, 1, 1, "a") == "aa")

frame = frame + #VERSION + cc.media.audio.channels
assert(cc.media.audio.play({ "a.ogg" }, function(gain) return gain, "done" end, 7) == 7)
local quiet, loud = cc.media.audio.levels()
local low, high = cc.media.audio.range(true)
assert(math.halve(loud) == quiet and low == 20 and high == 20000 and math.floor(1.5) == 1)

-- With no annotation, as cocos games are written.
local Enemy = class("Enemy", function() return cc.Sprite:load("enemy.png") end)

function Enemy:ctor(health)
  self.health = health
  self.onTouch = handler(self, self.hurt)
  self:moveBy(1, 1)
end

function Enemy:hurt() self.health = self.health - 1 end

local enemy = Enemy.new(3)
enemy:hurt()
root:addChild(enemy)
assert(enemy.health == 2 and iskindof(enemy, "Enemy") and clone({ depth = 1 }).depth == 1)

-- With one, so that its methods are checked.
---@class Player: cc.Node, tolua.Class
local Player = class("Player", cc.Node)

function Player:ctor(name) self.name = name end

function Player:update(seconds)
  Player.super.update(self, seconds)
  cc.Node.update(self, seconds)
end

---@type Player
local player = Player:create("Ann")
player:moveBy(1):update(1)
root:addChild(player)
assert(player.name == "Ann" and player:height() == -2)
