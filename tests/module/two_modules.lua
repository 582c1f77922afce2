-- Two libraries, each with its own runtime and its own mlua.
require "expect"
require "ported"

fails(function() require "second.timer" end, "`second::Timer`", "type name 'cc.Timer'")
eq({ rival, cc.Sound }, {})
fails(function() require "second.panic" end, "Rust panicked: no device")
require "second"

local timer, sound = cc.Timer(1), cc.Sound()
cc.volume, cc.maxParticles, cc.plain = cc.volume + 1, cc.maxParticles + 1, 1
eq({ cc.volume, cc.maxParticles, cc.plain, rawget(cc, "volume"), rawget(cc, "maxParticles") }, { 6, 101, 1 })

for name, object in pairs({ ["cc.Timer"] = timer, ["cc.Sound"] = sound }) do
  local peer, stand_in = { hp = 1 }, {}
  tolua.setpeer(object, peer)
  tolua.inherit(stand_in, object)
  eq({ tolua.type(object), object.hp, tolua.getpeer(object) == peer }, { name, 1, true })
  eq({ tolua.cast(object, name), tolua.cast(stand_in, name), tolua.iskindof(object, name) }, { object, object, true })
  eq({ tolua.releaseownership(object), tolua.takeownership(object), tolua.isnull(object) }, { true, true, false })
end
eq({ tolua.cast(timer, "cc.Sound"), tolua.cast(sound, "cc.Timer"), tolua.iskindof(timer, "cc.Sound") }, { [3] = false })
eq({ tolua.getcfunction(timer, "advance"), tolua.getcfunction(sound, "keep") }, { cc.Timer.advance, cc.Sound.keep })
fails(function() cc.Timer.advance(sound, 1) end, "is 'cc.Sound'; 'cc.Timer' expected")
fails(function() cc.Sound.keep(timer, print) end, "is 'cc.Timer'; 'cc.Sound' expected")

local dead = cc.Timer:new(1)
dead:delete()
eq(tolua.isnull(dead), true)

-- Calls, errors and panics pass through both.
timer:onFire(function() cc.Sound.crash() end)
fails(function() cc.Sound.apply(function() timer:advance(1) end) end, "Rust panicked: out of tune")

-- One module's class helper extends the other's class.
local Alarm = class("Alarm", function() return cc.Timer(5) end)
function Alarm:left() return self.interval end
eq({ Alarm.new():left(), iskindof(Alarm.new(), "cc.Timer") }, { 5, true })
