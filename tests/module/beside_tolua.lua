-- In the C++ host, whose tolua++ has `cc.Node`, `cc.Sprite` and some variables.
require "expect"

local registry, named = debug.getregistry(), {}
for key, value in pairs(registry) do
  if type(key) ~= "number" then named[key] = value end
end

-- A clash changes nothing.
local cast, Node = tolua.cast, cc.Node
fails(function() require "second.node" end, "`second::Node`", "type name 'cc::Node'")
fails(function() require "second.usurper" end, "`second::Usurper` and `cc::Node`", "Lua name 'cc.Node'")
eq({ tolua.cast == cast, cc.Node == Node, tolua.isnull, rival, cc.Sound, registry["cc.Sound"] }, { true, true })

require "ported"

local function check_tolua_table()
  local cases = {
    { cc.Sprite:new(), "cc::Sprite", "cc::Node", "cc.Timer" },
    { cc.Emitter:new("sparks"), "cc.Emitter", "cc.Timer", "cc::Node" },
  }
  for _, case in ipairs(cases) do
    local object, name, base, stranger = unpack(case)
    local class, peer, stand_in = getmetatable(object), { hp = 1 }, {}
    eq({ tolua.type(object), tolua.type(class), tolua.isnull(object) }, { name, "class " .. name, false })
    eq({ tolua.iskindof(object, name), tolua.iskindof(object, base) }, { true, true })
    eq({ tolua.iskindof(class, base), tolua.iskindof(object, stranger) }, { true, false })

    eq(tolua.getpeer(object), nil)
    tolua.setpeer(object, peer)
    tolua.inherit(stand_in, object)
    eq({ object.hp, tolua.getpeer(object) == peer }, { 1, true })
    eq({ tolua.cast(object, base), tolua.cast(stand_in, base) }, { object, object })
    eq({ tolua.cast(object, stranger), tolua.cast(stand_in, stranger), tolua.cast(object, "const " .. stranger) }, {})
    eq(tolua.type(object), name)
    eq({ tolua.takeownership(object), tolua.takeownership(object) }, { true, false })
    eq({ tolua.releaseownership(object), tolua.releaseownership(object) }, { true, false })
    object:delete()
  end
end

local function check_objects()
  -- tolua++ would give a new object the userdata of a deleted one that had the same address.
  gc()
  coroutine.wrap(check_tolua_table)()
  gc()

  local node, timer = cc.Node:new_local(), cc.Timer(1)
  fails(function() node:gap(timer) end, "argument #2 is 'cc.Timer'")
  fails(function() cc.Node.gap(timer, node) end, "argument #1 is 'cc.Timer'")
  fails(function() cc.Timer.advance(node, 1) end, "argument #1 is 'cc::Node'; 'cc.Timer' expected")
  fails(function() cc.Emitter("sparks").origin = node end, "is 'cc::Node'")
  eq({ node == timer, timer == node, tolua.iskindof(node, "cc::Sprite"), tolua.iskindof(1, "cc::Node") },
    { false, false, false, false })

  -- tolua++ would take the last two arguments, and give our object a peer behind our back.
  fails(function() tolua.setpeer(1, timer, {}) end, "userdata expected")

  timer:onFire(function(n) node.x = n end)
  timer:advance(1)
  eq(node.x, 1)

  gc()
  local destroyed = cc.Node.destroyed
  coroutine.wrap(function() tolua.takeownership(cc.Node:new()) end)()
  gc()
  eq(cc.Node.destroyed, destroyed + 1)
end

local function check_variables(n)
  frame, scores[1], paused, cc.fps, cc.layers[1], cc.maxParticles = n, n, n % 2 == 1, n, n, n
  eq({ frame, scores[1], paused, cc.fps, cc.layers[1], cc.maxParticles }, { n, n, n % 2 == 1, n, n, n })
  eq({ rawget(_G, "frame"), rawget(_G, "paused"), rawget(cc, "fps"), rawget(cc, "maxParticles") }, {})
  fails(function() cc.liveParticles = n end, "cannot assign 'liveParticles': it is read-only")
  _G["plain" .. n], cc["plain" .. n] = n, n
  eq({ rawget(_G, "plain" .. n), rawget(cc, "plain" .. n), missing, cc.missing }, { n, n })
end

eq({ frame, scores[0], paused, cc.fps, cc.layers[0], cc.maxParticles }, { 1, 10, false, 60, 3, 100 })
check_objects()
check_variables(1)

-- A second module, and then more of the host's bindings.
require "second"
require "second.statics"
check_objects()
check_variables(2)
open_late()
check_variables(3)
cc.quality, cc.volume, cc.Sprite.batch = cc.quality + 1, cc.volume + 1, cc.Sprite.batch + 1
eq({ cc.quality, cc.volume, cc.Sprite.batch, rawget(cc.Sprite, "batch") }, { 3, 6, 9 })
check_objects()

local Hero = class("Hero", function() return cc.Sprite:new_local() end)
function Hero:opacity() return self.alpha end
eq({ Hero.new():opacity(), iskindof(Hero.new(), "cc::Node") }, { 1, true })

for key, value in pairs(named) do
  assert(rawequal(registry[key], value), "the host's registry entries are as they were")
end
assert(rawequal(getmetatable(cc.Node), registry.tolua_commonclass))
assert(not rawequal(getmetatable(cc.Timer), registry.tolua_commonclass))
