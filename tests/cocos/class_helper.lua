-- Our own class(), iskindof, handler and clone, installed as globals.
-- luacheck: read globals class iskindof handler clone tolua Vec2 Counter, globals Node Sprite Button
local check = require("check")
local fixed, patched = check.fixed, require("helpers").patched

local function three_levels(base)
  local A = class("A", base)
  local B = class("B", A)
  local C = class("C", B)
  function A:ctor(tag) self.trail = "A" .. (tag or "") end
  function B:ctor(tag)
    B.super.ctor(self, tag)
    self.trail = self.trail .. "B"
  end
  function C:ctor(tag)
    C.super.ctor(self, tag)
    self.trail = self.trail .. "C"
  end
  return C, B, A
end

local function new_sprite() return Sprite() end

fixed("a class with no base", "A, 2, nil, nil, nil, true, true", function()
  local A = class("A")
  local a = A.new()
  return A.__cname, A.__ctype, A.super, A.__supers, A.__create, a.class == A, getmetatable(a) == A
end)
fixed("new and create pass every argument", "3, 3", function()
  local A = class("A")
  function A:ctor(...) self.count = select("#", ...) end
  return A.new(1, nil, nil).count, A:create(1, nil, nil).count
end)
fixed("create calls a replaced new", "mine", function()
  local A = class("A")
  function A.new() return "mine" end
  return A:create()
end)
fixed("three Lua levels", "A1BC, C, true, true", function()
  local C, B = three_levels()
  local c = C.new(1)
  return c.trail, c.__cname, rawequal(C.super, B), rawequal(C.__supers[1], B)
end)
fixed("a base of another type is ignored", "2, 1, true", function()
  local A = class("A")
  local B = class("B", nil, 5, "x", false, A)
  return B.__ctype, #B.__supers, B.super == A
end)
fixed("a plain table as a base, given its ctor later", "1, nil, 7", function()
  local base = { n = 1 }
  local A = class("A", base)
  local early = A.new(7)
  function base:ctor(v) self.v = v end
  return early.n, early.v, A.new(7).v
end)
fixed("a class holds its members and metamethods", "true, an A", function()
  local A = class("A")
  function A.__tostring() return "an A" end
  return rawget(A, "__tostring") ~= nil, tostring(A.new())
end)

fixed("several bases go left to right, live", "left, right, false, right, 2", function()
  local Left, Right = class("Left"), class("Right")
  Left.both, Right.both, Left.flag, Right.flag = "left", "right", false, true
  local Both = class("Both", Left, Right)
  local object = Both.new()
  local before = object.both
  Right.late, Left.both = "right", nil
  return before, object.late, object.flag, object.both, #Both.__supers
end)
fixed("a mixin with no ctor does not hide a base's", "A1BC, Sprite", function()
  local object = class("D", class("Mixin"), (three_levels(Sprite))).new(1)
  return object.trail, tolua.type(object)
end)
fixed("a mixin beside a native base", "mixin, 0, true, 3", function()
  local Mixin = class("Mixin")
  function Mixin.getName() return "mixin" end
  local A = class("A", Node, Mixin)
  local a = A.new()
  return a:getName(), a:getX(), A.super == Mixin, A.super.step(a)
end)

fixed("a factory gets the arguments too", "Vec2, 3, 4, 7, 1, true", function()
  local function factory(x, y) return Vec2(x, y) end
  local A = class("A", factory)
  function A:ctor(x, y) self.sum = x + y end
  local a = class("B", A).new(3, 4)
  return tolua.type(a), a.x, a.y, a.sum, a.__ctype, a.__create == factory
end)
fixed("a factory's table keeps its fields and metatable", "1, key!, A, called", function()
  local meta = { __index = function(_, key) return key .. "!" end, __call = function() return "called" end }
  local a = class("A", function() return setmetatable({ n = 1 }, meta) end).new()
  return a.n, a.key, a.__cname, a()
end)
fixed("a factory's peer is kept", "1, A", function()
  local a = class("A", function()
    local node = Node()
    node.n = 1
    return node
  end).new()
  return a.n, a.__cname
end)
for kind, base in pairs({ native = Sprite, Lua = false }) do
  fixed("the outer class wins over a " .. kind .. " instance", "outer, inner, 1, true, true, true, late", function()
    local Inner = class("Inner", base)
    function Inner:ctor() self.runs = (self.runs or 0) + 1 end
    function Inner.who() return "inner" end
    Inner.other = Inner.who
    local Outer = class("Outer", function() return Inner.new() end)
    function Outer.who() return "outer" end
    local o = Outer.new()
    Inner.added = "late"
    return o:who(), o:other(), o.runs, o.class == Outer, iskindof(o, "Outer"), iskindof(o, "Inner"), o.added
  end)
end
fixed("the outer class wins over a class copied onto the object", "outer, kept, 5, Outer, true", function()
  local Old = { __cname = "Old", who = "old", other = "kept" }
  local Outer = class("Outer", function()
    local node = Node()
    for key, value in pairs(Old) do node[key] = value end
    node.class, node.own = Old, 5
    return node
  end)
  Outer.who = "outer"
  local o = Outer.new()
  return o.who, o.other, o.own, o.__cname, iskindof(o, "Old")
end)
fixed("a pooled object gains no layers", "true", function()
  local pooled = class("Inner", Node).new()
  local A = class("A", function() return pooled end)
  local meta = getmetatable(tolua.getpeer(A.new()))
  return rawequal(meta, getmetatable(tolua.getpeer(A.new())))
end)

for kind, base in pairs({ class = Sprite, factory = new_sprite }) do
  fixed("three levels over a native " .. kind, "A1BC, Sprite, 1, true, 4, 255, nil", function()
    local C = three_levels(base)
    local c = C:create(1)
    c.x, c.opacity = 4, 999
    return c.trail, tolua.type(c), C.__ctype, c.class == C, c:getX(), c.opacity, rawget(tolua.getpeer(c), "x")
  end)
  fixed("iskindof over a native " .. kind, "true, true, true, true, false, false", function()
    local C, B = three_levels(base)
    local c = C.new()
    return iskindof(c, "C"), iskindof(c, "A"), iskindof(c, "Sprite"), iskindof(c, "Node"), iskindof(c, "Button"),
      iskindof(B.new(), "C")
  end)
end
fixed("a native base's create is preferred, and gets no arguments", "1, true", function()
  local A = class("A", Node)
  return patched(Node, "create", function(...)
    local node = Node()
    node.count, node.receiver = select("#", ...), ...
    return node
  end, function()
    local a = A.new(1, 2)
    return a.count, rawequal(a.receiver, Node)
  end)
end)
fixed("an inherited create is not used", "Sprite", function()
  return patched(Node, "create", function() return Node() end, function()
    return tolua.type(class("A", Sprite).new())
  end)
end)
fixed("the object's own type decides a native method", "sprite", function()
  return patched(Node, "create", new_sprite, function()
    return patched(Sprite, "getName", function() return "sprite" end, function()
      return class("A", Node).new():getName()
    end)
  end)
end)
fixed("super reaches a native method from every level", "3, 3, 14", function()
  local C, B, A = three_levels(Sprite)
  function C:step(n) return C.super.step(self, n) * 2 end
  local c = C.new()
  return A.super.step(c), B.super.step(c), c:step(7)
end)
fixed("super passes for the base", "true, true, true, false, 1, true, true", function()
  local C, B, A = three_levels(Sprite)
  C.super.count = 1
  return C.super == B, C.super.super == A, rawequal(A.super, Sprite), C.super == A, rawget(B, "count"),
    rawequal(class("D", C.super).__supers[1], B), iskindof(C.super, "A")
end)
fixed("a peer's chain is plain Lua tables", "C B A", function()
  local link, names = tolua.getpeer(three_levels(Sprite).new()), {}
  while link do
    link = getmetatable(link).__index
    names[#names + 1] = link and rawget(link, "__cname")
  end
  return table.concat(names, " ")
end)
fixed("patches reach existing objects", "3, a, b, a, 3, native", function()
  local C, B, A = three_levels(Sprite)
  local c = C.new()
  local original = c:step()
  function A.step() return "a" end
  local added = c:step()
  rawset(B, "step", function() return "b" end)
  local nearer = c:step()
  B.step = nil
  local removed = c:step()
  A.step = nil
  return original, added, nearer, removed, c:step(),
    patched(Node, "step", function() return "native" end, function() return c:step() end)
end)
fixed("a parent keeps the instance", "A1BC, true", function()
  local parent = Node()
  parent:addChild(three_levels(Sprite).new(1))
  check.gc()
  return parent:getChild(0).trail, iskindof(parent:getChild(0), "B")
end)
fixed("instances and classes are collected", "1, nil", function()
  check.gc()
  local before, weak = Node:destroyedCount(), setmetatable({}, { __mode = "k" })
  coroutine.wrap(function()
    local C, B, A = three_levels(Sprite)
    weak[A], weak[B], weak[C], weak[C.new()] = true, true, true, true
  end)()
  check.gc()
  return Node:destroyedCount() - before, (next(weak))
end)

fixed("a class needs a name", "!bad argument #1 to 'class' (string expected, got table)", function() class(Node) end)
fixed("two makers", "!class 'A' has more than one factory or native base", function() class("A", Node, new_sprite) end)
for what, factory in pairs({
  ["nil"] = function() end,
  ["a number"] = function() return 1 end,
  ["a class"] = function() return Node end,
  ["a userdata of no bound class"] = function() return io.stdout end,
  ["a value with a protected metatable"] = function() return setmetatable({}, { __metatable = "locked" }) end,
  ["a dead object"] = function()
    local node = Node:new()
    node:delete()
    return node
  end,
}) do
  fixed("a factory returns " .. what, "!class 'A': its factory returned " .. what, function()
    class("A", factory).new()
  end)
end
fixed("a native base with no constructor", "!native base 'Counter' has neither 'create' nor 'new_local'", function()
  patched(Counter, "new_local", nil, class("A", Counter).new)
end)
fixed("an error names the script's line", "true", function()
  local _, message = pcall(function() class("A", function() end).new() end)
  return message:find("class_helper.lua:%d+: class 'A'") ~= nil
end)

fixed("iskindof on Lua instances and classes", "true, true, false, true, true", function()
  local D = class("D", class("Mixin"), (three_levels()))
  return iskindof(D.new(), "A"), iskindof(D.new(), "Mixin"), iskindof(D.new(), "Node"), iskindof(D, "B"),
    iskindof(three_levels(Sprite), "Node")
end)
fixed("iskindof on other values", "true, false, false, false, false, false", function()
  local loop = {}
  loop.__index = setmetatable(loop, loop)
  return iskindof(Button(), "Node"), iskindof(Node(), "A"), iskindof(nil, "A"), iskindof("A", "A"),
    iskindof(loop, "A"), iskindof({ super = class("A") }, "A")
end)
fixed("iskindof needs a name", "!class name expected, got table", function() iskindof({}, class("A")) end)

fixed("handler passes arguments and results", "o, 1, nil, 3", function()
  return handler("o", function(...) return ... end)(1, nil, 3)
end)
fixed("handler refuses a missing method", "!bad argument #2 to 'handler'", function() handler({}, nil) end)

fixed("clone returns other values as they are", "nil, false, x", function()
  return clone(nil), clone(false), clone("x")
end)
fixed("clone keeps cycles and shared tables, keys too", "true, true, true, key, false", function()
  local part = {}
  local source = { a = part, b = part, [part] = "key", flag = false }
  source.self = source
  local copy = clone(source)
  return copy.self == copy, copy.a == copy.b, copy.a ~= part, copy[copy.a], copy.flag
end)
fixed("clone shares metatables, userdata and classes", "true, true, true, true", function()
  local A = class("A")
  local a = A.new()
  a.node, a.native = Node(), Node
  local copy = clone(a)
  return rawequal(getmetatable(copy), A), rawequal(copy.class, A), rawequal(copy.node, a.node),
    rawequal(copy.native, Node)
end)
fixed("clone copies a class that it is given", "1, nil", function()
  local A = class("A")
  A.n = 1
  local copy = clone(A)
  copy.extra = true
  return copy.n, A.extra
end)
fixed("clone runs no metamethod", "1", function()
  return clone(setmetatable({ n = 1 }, { __index = error, __newindex = error, __pairs = error })).n
end)
fixed("clone copies a very deep table", "250000", function()
  local list
  for _ = 1, 250000 do list = { list } end
  local depth, link = 0, clone(list)
  while link do depth, link = depth + 1, link[1] end
  return depth
end)

check.finish()
