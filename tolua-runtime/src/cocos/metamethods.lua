-- Lets the classes that `class` makes inherit metamethods.
--
-- Lua reads a metamethod from an instance's own metatable alone, so a subclass holds a forwarder there. Replacing or
-- removing a key that a table has cannot be observed, so a forwarder checks on each call that it is still right.

---@type table, table<string, function>, fun(native: table, event: string, dispatcher: function)
local tolua, dispatchers, displace = ...

local error, getmetatable, next, rawequal, rawget, rawset = error, getmetatable, next, rawequal, rawget, rawset
local ipairs, pairs, setmetatable, tostring, type = ipairs, pairs, setmetatable, tostring, type
local getpeer = tolua.getpeer

---@param event string
---@return function
local function refuse(event)
  return function() error("the metamethod '" .. event .. "' has been removed", 2) end
end

---Each event that is inherited, to a function that causes it again once a forwarder has found nothing to call.
---@type table<string, function>
local EVENTS = {
  __add = function(a, b) return a + b end,
  __sub = function(a, b) return a - b end,
  __mul = function(a, b) return a * b end,
  __div = function(a, b) return a / b end,
  __mod = function(a, b) return a % b end,
  __pow = function(a, b) return a ^ b end,
  __concat = function(a, b) return a .. b end,
  __eq = function(a, b) return a == b end,
  __lt = function(a, b) return a < b end,
  __le = function(a, b) return a <= b end,
  __unm = function(a) return -a end,
  __len = function(a) return #a end,
  __call = function(a, ...) return a(...) end,
  __newindex = function(a, key, value) a[key] = value end,
  __iter = function(a) return next, a end,
  __gc = function() end,
  __tostring = tostring,
  __pairs = pairs,
  __ipairs = ipairs,
}
-- Older VMs cannot parse these operators.
for _, event in ipairs({ "__idiv", "__band", "__bor", "__bxor", "__shl", "__shr", "__bnot", "__close" }) do
  EVENTS[event] = refuse(event)
end

---Lua 5.1 and Luau call these only if both operands have the same function, so the base holds the forwarder too.
local COMPARISONS = { __eq = true, __lt = true, __le = true }

---@class (exact) tolua.Heritage
---@field heirs table<table, true> The direct subclasses, weakly.
---@field events table<string, true> Those that the class has defined or inherited.
---@field natives table<table, true> The class tables of the native objects that are its instances.

---@type table<table, tolua.Heritage>
local heritage_of = setmetatable({}, { __mode = "k" })
local WEAK_KEYS, WEAK = { __mode = "k" }, { __mode = "kv" }
---By forwarder: the class that defines the metamethod, and its function.
---@type table<function, table>, table<function, function>
local owner_of, method_of = setmetatable({}, WEAK), setmetatable({}, WEAK)
---By event and then by owner: the latest forwarder.
---@type table<string, table<table, function>>
local forwarders = {}

---The nearest class that defines the event, and its function.
---@param class table
---@param event string
---@return table? owner
---@return function? method
local function definition(class, event)
  local entry = rawget(class, event)
  if owner_of[entry] == nil then
    if type(entry) == "function" then return class, entry end
  elseif rawequal(owner_of[entry], class) or not heritage_of[class] then
    return class, method_of[entry]
  end
  local bases = heritage_of[class] and rawget(class, "__supers")
  for i = 1, bases and #bases or 0 do
    local owner, method = definition(bases[i], event)
    if owner then return owner, method end
  end
end

---Makes a native class look in its objects' Lua classes first. The dispatcher finds what it displaces.
---@param native table
---@param event string
local function route(native, event)
  local dispatcher = dispatchers[event]
  if dispatcher and rawget(native, event) ~= dispatcher then displace(native, event, dispatcher) end
end

---@type fun(class: table, event: string)
local spread

---The operand's class, if it got to the forwarder through that.
---@param operand any
---@param event string
---@param forwarder function
---@return table?
local function holder(operand, event, forwarder)
  local class = getmetatable(type(operand) == "userdata" and getpeer(operand) or operand)
  return heritage_of[class] and rawget(class, event) == forwarder and class or nil
end

---@param owner table
---@param event string
---@param method function
---@return function
local function forwarder_to(owner, event, method)
  local by_owner = forwarders[event] or setmetatable({}, WEAK)
  forwarders[event] = by_owner
  if method_of[by_owner[owner]] == method then return by_owner[owner] end

  local function forwarder(...)
    local left, right = ...
    local class = holder(left, event, forwarder) or holder(right, event, forwarder)
    if not class then return method(...) end
    local _, current = definition(class, event)
    if current ~= method then
      spread(owner, event)
      spread(class, event)
    end
    return (current or EVENTS[event])(...)
  end
  owner_of[forwarder], method_of[forwarder], by_owner[owner] = owner, method, forwarder
  return forwarder
end

---Brings the event up to date in the class and its subclasses.
function spread(class, event)
  local heritage = heritage_of[class]
  if not heritage then return end
  local owner, method = definition(class, event)
  local entry = rawget(class, event)
  if not rawequal(owner, class) and (entry == nil or owner_of[entry]) then
    local forwarder = owner and forwarder_to(owner, event, method)
    rawset(class, event, forwarder)
    if forwarder and COMPARISONS[event] and heritage_of[owner] then rawset(owner, event, forwarder) end
  end
  heritage.events[event] = owner and true
  if owner then
    for native in next, heritage.natives do route(native, event) end
  end
  for heir in next, heritage.heirs do spread(heir, event) end
end

local metamethods = {}

---Gives a new class the metamethods of its `__supers`, and returns the function to call with each instance.
---@param class table
---@return fun(object: table|userdata)
function metamethods.inherit(class)
  local events, natives = {}, {}
  heritage_of[class] = { heirs = setmetatable({}, WEAK_KEYS), events = events, natives = natives }
  for _, base in ipairs(rawget(class, "__supers") or {}) do
    local heritage = heritage_of[base]
    if heritage then heritage.heirs[class] = true end
    for event in next, EVENTS do
      if rawget(base, event) ~= nil then spread(class, event) end
    end
  end
  return function(object)
    local native = type(object) == "userdata" and getmetatable(object)
    if type(native) == "table" then natives[native] = true end
    for event in next, events do
      -- The class has removed its own, and a base's may take over.
      if rawget(class, event) == nil then spread(class, event) end
      if natives[native] then route(native, event) end
    end
  end
end

---The `__newindex` of a class.
---@param class table
---@param key any
---@param value any
function metamethods.define(class, key, value)
  rawset(class, key, value)
  if EVENTS[key] then spread(class, key) end
end

return metamethods
