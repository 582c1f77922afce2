-- Walks through the engine's API, a step at a time, and ends the game if all is well.
-- luacheck: read globals cc tolua

local director, scene = cc.Director:getInstance(), cc.Scene:create()
director:runWithScene(scene)

local function wait(frames) for _ = 1, frames do coroutine.yield() end end
local function near(a, b) return math.abs(a - b) < 1e-6 end

local function added(z)
  local node = cc.Node:create()
  scene:addChild(node, z)
  return node
end

local function touches()
  local heard, kept = {}, nil
  local function listen(name, z, claims)
    local listener, node = cc.EventListenerTouchOneByOne:create(), added(z)
    listener:setSwallowTouches(true)
    listener:registerScriptHandler(function(touch, event)
      assert(event:getCurrentTarget() == node and touch:getLocation().y == 320)
      heard[#heard + 1], kept = name, touch
      return claims
    end, cc.Handler.EVENT_TOUCH_BEGAN)
    listener:registerScriptHandler(function()
      heard[#heard + 1] = name .. " moved"
      node:removeFromParent()
    end, cc.Handler.EVENT_TOUCH_MOVED)
    director:getEventDispatcher():addEventListenerWithSceneGraphPriority(listener, node)
  end
  listen("back", 1, true)
  listen("front", 3, nil)
  listen("middle", 2, true)
  wait(20)
  assert(table.concat(heard, ", ") == "front, middle, middle moved", table.concat(heard, ", "))
  assert(tolua.isnull(kept))
end

local function tree()
  local parent, a, b, events = cc.Layer:create(), cc.Node:create(), cc.Sprite:create(), {}
  parent:addChild(a, 0, 7)
  parent:addChild(b, 0, "8")
  assert(parent:getChildByTag(7) == a and parent:getChildByName("8") == b and parent:getChildrenCount() == 2)
  assert(not pcall(a.addChild, a, parent) and not pcall(scene.addChild, scene, a) and not pcall(a.addChild, a, a))
  a:registerScriptHandler(function(event) events[#events + 1] = event end)
  scene:addChild(parent)
  wait(1)
  parent:removeChildByTag(7)
  assert(table.concat(events, " ") == "enter enterTransitionFinish exitTransitionStart exit cleanup")
  assert(tolua.isnull(a))

  b:setTextureRect(cc.rect(0, 0, 20, 10))
  b:setPosition(cc.p(100, 50))
  b:setScale(2)
  assert(cc.rectEqualToRect(b:getBoundingBox(), cc.rect(80, 40, 40, 20)))
  b:setRotation(90)
  assert(near(b:getBoundingBox().height, 40) and near(b:convertToNodeSpace(cc.p(100, 30)).x, 20))
end

local function actions()
  local node, calls = added(), 0
  local count = cc.CallFunc:create(function(target, data)
    assert(target == node)
    calls = calls + data.step
  end, { step = 1 })
  node:runAction(cc.Sequence:create({
    cc.Spawn:create(cc.MoveTo:create(0.5, cc.p(60, 0)), cc.FadeOut:create(0.25), nil),
    cc.Repeat:create(cc.Sequence:create(count, cc.RotateBy:create(0.25, 10)), 2),
    cc.RemoveSelf:create(),
    count,
  }))
  wait(15)
  assert(near(node:getPositionX(), 30) and node:getOpacity() == 0 and calls == 0)
  wait(44)
  assert(node:getPositionX() == 60 and calls == 2 and node:getRotation() > 19)
  wait(1)
  assert(tolua.isnull(node) and calls == 2)

  added():runAction(cc.RepeatForever:create(cc.CallFunc:create(function(target)
    calls = calls + 1
    if calls == 5 then target:stopAllActions() end
  end)))
  wait(10)
  assert(calls == 5)
end

local function updates()
  local order = ""
  for _, priority in ipairs({ 2, 1 }) do
    local node = added()
    node:scheduleUpdateWithPriorityLua(function() order = order .. priority node:unscheduleUpdate() end, priority)
  end
  wait(3)
  assert(order == "12")
end

local function scenes()
  local second = cc.Scene:create():enableNodeEvents()
  function second:onEnter() self.entered = true end
  director:replaceScene(second)
  wait(1)
  assert(director:getRunningScene() == second and second.entered and tolua.isnull(scene))
end

director:getScheduler():scheduleScriptFunc(coroutine.wrap(function()
  for _, step in ipairs({ touches, tree, actions, updates, scenes }) do step() end
  director:endToLua()
end), 0, false)
