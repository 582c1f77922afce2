-- Games ship their own class(). Each generation's technique, written afresh, must run on the runtime.
-- luacheck: read globals tolua Node Button, globals Sprite
local check = require("check")
local fixed = check.fixed

local function nothing() end

local function assign(target, source)
  for key, value in pairs(source) do target[key] = value end
  return target
end

local function deep_copy(value, copies)
  if type(value) ~= "table" then return value end
  if not copies[value] then
    copies[value] = {}
    for key, item in pairs(value) do copies[value][key] = deep_copy(item, copies) end
    setmetatable(copies[value], getmetatable(value))
  end
  return copies[value]
end

-- The two older generations differ only in how a pure Lua class derives from its base.
local function copying_helper(derive)
  return function(name, base)
    local parent = type(base) == "table" and base or nil
    local factory = type(base) == "function" and base or parent and parent.__create
    local cls = { ctor = nothing }
    if parent then cls = factory and assign({}, parent) or derive(parent) end
    assign(cls, { __cname = name, __ctype = factory and 1 or 2, __create = factory, super = parent })
    if not factory then cls.__index = cls end
    function cls.new(...)
      local object = factory and assign(factory(...), cls) or setmetatable({}, cls)
      object.class = cls
      object:ctor(...)
      return object
    end
    return cls
  end
end

local extern = copying_helper(function(parent) return deep_copy(parent, {}) end)
local quick = copying_helper(function(parent) return setmetatable({}, { __index = parent }) end)

local function cocos3(name, ...)
  local parents = {}
  local cls = { __cname = name, __supers = parents }
  for _, base in ipairs({ ... }) do
    if type(base) == "function" then
      cls.__create = base
    elseif base[".isclass"] then
      cls.__create = function() return base:create() end
    else
      parents[#parents + 1] = base
    end
  end
  cls.super = parents[1]
  setmetatable(cls, {
    __index = #parents < 2 and parents[1] or function(_, key)
      for _, parent in ipairs(parents) do
        if parent[key] ~= nil then return parent[key] end
      end
    end,
  })
  cls.ctor = not cls.ctor and nothing or nil
  function cls.new(...)
    local object = cls.__create and cls.__create(...) or {}
    local fields = object
    if type(object) == "userdata" then
      fields = tolua.getpeer(object) or {}
      tolua.setpeer(object, fields)
    end
    setmetatable(fields, { __index = cls })
    object.class = cls
    object:ctor(...)
    return object
  end
  function cls.create(_, ...) return cls.new(...) end
  return cls
end

-- The fourth idiom: the Lua class itself is the peer's metatable.
local function peer_metatable(name, base)
  local cls = { __cname = name }
  cls.__index = cls
  if type(base) == "function" then
    cls.make = base
  else
    cls.super = base
    setmetatable(cls, base)
  end
  function cls.new(...)
    local object = cls.make()
    tolua.setpeer(object, setmetatable({ class = cls }, cls))
    object:ctor(...)
    return object
  end
  return cls
end

local function new_sprite() return Sprite:new_local() end

-- The fixture has no `create` of its own.
Sprite.create = new_sprite

local function family(class, base)
  local Actor = class("Actor", base)
  function Actor:ctor(name)
    self:setName(name)
    self.hits = 0
  end
  function Actor:describe() return "actor " .. self:getName() end
  -- quick-x's super call: the object's metatable is its native class.
  function Actor:step(n) return getmetatable(self).step(self, n) + 1 end

  local Enemy = class("Enemy", Actor)
  function Enemy:describe() return "enemy " .. Enemy.super.describe(self) end
  function Enemy:moveBy(dx, dy) Node.moveBy(self, dx * 2, dy * 2) end

  local Boss = class("Boss", Enemy)
  function Boss:ctor(name, rank)
    Boss.super.ctor(self, name)
    self.rank = rank
  end
  function Boss:describe() return "boss " .. Boss.super.describe(self) end
  function Boss:step(n) return Boss.super.step(self, n) * 10 end
  return Boss, Enemy, Actor
end

for _, style in ipairs({
  { name = "extern.lua", class = extern, base = new_sprite },
  { name = "quick-x", class = quick, base = new_sprite },
  { name = "cocos 3.3 on a factory", class = cocos3, base = new_sprite, live = true },
  { name = "cocos 3.3 on a native class", class = cocos3, base = Sprite, live = true },
  { name = "a peer's metatable", class = peer_metatable, base = new_sprite, live = true },
}) do
  local function case(name, want, body)
    fixed(style.name .. ": " .. name, want, function() return body(family(style.class, style.base)) end)
  end

  case("three levels", "Sprite, Boss, true, rex, 0, 2", function(Boss)
    local boss = Boss.new("rex", 2)
    return tolua.type(boss), boss.__cname, boss.class == Boss, boss:getName(), boss.hits, boss.rank
  end)
  case("overrides and super calls", "boss enemy actor rex, 50, 2, 4", function(Boss)
    local boss = Boss.new("rex")
    boss:moveBy(1, 2)
    return boss:describe(), boss:step(4), boss:getPosition()
  end)
  case("overrides stay with their class", "5, 4, nil", function(Boss, _, Actor)
    Boss.new("rex")
    return Actor.new("a"):step(4), Sprite():step(4), Sprite().describe
  end)
  case("fields and properties", "3, 255, 0.5, 4, 7, nil, nil", function(Boss)
    local boss = Boss.new("rex")
    boss.x, boss.opacity, boss.anchor.x, boss.slots[1] = 3, 999, 4, 7
    boss:fade(0.5)
    local peer = tolua.getpeer(boss)
    return boss:getX(), boss.opacity, boss.alpha, boss.anchor.x, boss.slots[1], peer.x, peer.opacity
  end)
  case("a field checks its type", "!invalid type in variable assignment", function(Boss) Boss.new("rex").x = {} end)
  case("an instance passes as its native type", "6, true, true", function(Boss)
    local boss = Boss.new("rex")
    boss.x = 6
    return Node():gap(boss), tolua.iskindof(boss, "Node"), rawequal(tolua.cast(boss, "Node"), boss)
  end)
  case("the parent keeps identity and peer", "true, true, 2, boss enemy actor rex", function(Boss)
    local parent, weak = Node(), setmetatable({}, { __mode = "k" })
    -- In a coroutine, so that no stale stack slot holds the child.
    coroutine.wrap(function()
      local boss = Boss.new("rex", 2)
      weak[boss], weak[tolua.getpeer(boss)] = true, true
      parent:addChild(boss)
    end)()
    check.gc()
    local child = parent:getChild(0)
    return weak[child], weak[tolua.getpeer(child)], child.rank, child:describe()
  end)
  case("a child goes with its parent", "2", function(Boss)
    check.gc()
    local before = Node:destroyedCount()
    coroutine.wrap(function()
      local boss = Boss.new("rex")
      boss.callback = function() return boss end
      Node():addChild(boss)
    end)()
    check.gc()
    return Node:destroyedCount() - before
  end)
  case("a later patch", style.live and "late" or "nil", function(Boss, _, Actor)
    local boss = Boss.new("rex")
    Actor.added = "late"
    return boss.added
  end)
end

fixed("a copied class entry runs a native setter", "255, nil", function()
  local Ghost = quick("Ghost", new_sprite)
  Ghost.opacity = 999
  local ghost = Ghost.new()
  return ghost.opacity, tolua.getpeer(ghost).opacity
end)
fixed("a copied method cannot hide a read-only field", "!cannot assign 'depth' of 'Sprite'", function()
  local Diver = extern("Diver", new_sprite)
  function Diver.depth() return "deep" end
  Diver.new()
end)
fixed("extern.lua copies a Lua base, quick-x links it", "1, 2", function()
  local function after_patch(class)
    local Base = class("Base")
    Base.n = 1
    local object = class("Derived", Base).new()
    Base.n = 2
    return object.n
  end
  return after_patch(extern), after_patch(quick)
end)
fixed("quick-x's super call climbs the native chain", "Button, 50", function()
  local boss = family(quick, function() return Button() end).new("rex")
  return tolua.type(boss), boss:step(4)
end)
fixed("cocos 3.3 mixes Lua bases into a native class", "Sprite, left, right, 3", function()
  local object = cocos3("Mixed", Sprite, { both = "left" }, { both = "right", only = "right" }):create()
  return tolua.type(object), object.both, object.only, object:step()
end)

Sprite.create = nil
check.finish()
