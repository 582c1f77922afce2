-- The language server must report each marked line with that diagnostic, and no other line.

local node, sprite = cc.Node:create(), cc.Sprite:load("hero.png")

node:update("soon") -- expect: param-type-mismatch
node:addChlid(sprite) -- expect: undefined-field
node:addChild() -- expect: missing-parameter
node:addChild(ui.Label()) -- expect: param-type-mismatch
node:moveBy("left") -- expect: param-type-mismatch
local child = node:firstChild()
child:update(1) -- expect: need-check-nil
node.size = { height = 1 } -- expect: missing-fields
node.action = "dance" -- expect: assign-type-mismatch
sprite.blend = 7 -- expect: assign-type-mismatch
cc.Sprite:create() -- expect: undefined-field
cc.Sprite:load(true) -- expect: param-type-mismatch
cc.Sprite:area(1, "tall", 3) -- expect: param-type-mismatch
cc.media.audio.paly() -- expect: undefined-field
print(cc.Blend.Alhpa) -- expect: undefined-field
print((cc.Vec2(1) + cc.Vec2(2)).z) -- expect: undefined-field
print(sprite:moveBy(1).blnd) -- expect: undefined-field
tolua.isnil(node) -- expect: undefined-field
_G["odd one"]()["end"] = "text" -- expect: assign-type-mismatch

---@class Boss: cc.Sprite, tolua.Class
local Boss = class("Boss", cc.Sprite)

function Boss:ctor()
  self:moveTo(1, 2) -- expect: undefined-field
end

-- Doc comments in the API try to declare this.
---@type Injected -- expect: undefined-doc-name
local injected
print(injected)
