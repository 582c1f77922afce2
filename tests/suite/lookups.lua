-- Changes class tables at random, and compares each read and write with what the contract says about those tables.
local seed, steps = ...
local function random(count)
  seed = seed * 16807 % 2147483647
  return seed % count + 1
end
local function any(list) return list[random(#list)] end

local classes, keys = { Low, Middle, High }, { "low", "middle", "high", "tell", "extra", "other" }
local objects = { Low(), Middle(), High(), High() }
local common, reset, dump = getmetatable(Low), Low.reset, Low.dump
local functions, written = {}, nil
for number = 1, 3 do
  functions[number] = function(_, value)
    written = { number, value }
    return number
  end
end
for _, class in ipairs(classes) do
  for _, shelf in ipairs({ ".get", ".set" }) do
    for _, accessor in next, rawget(class, shelf) or {} do functions[#functions + 1] = accessor end
  end
end
local function any_value() return random(3) > 1 and any(functions) or nil end

local originals = {}
for _, class in ipairs(classes) do
  originals[class] = { base = getmetatable(class), [".get"] = rawget(class, ".get"), [".set"] = rawget(class, ".set") }
end

local changes = {
  function(class) rawset(class, any(keys), any_value()) end,
  function(class) rawset(class, any(keys), nil) end,
  function() rawset(common, any(keys), any_value()) end,
  function(class, shelf) rawset(rawget(class, shelf) or {}, any(keys), any_value()) end,
  function(class, shelf) (rawget(class, shelf) or {})[any(keys)] = any_value() end,
  function(class, shelf) rawset(class, shelf, any({ {}, { [any(keys)] = any(functions) }, false })) end,
  function(class, shelf) rawset(class, shelf, originals[class][shelf]) end,
  function(class) setmetatable(class, any({ common, {}, setmetatable({ [any(keys)] = print }, common) })) end,
  function(class) setmetatable(class, originals[class].base) end,
  function(class) table.insert(class, 1) end,
  function(class) rawset(class, "filler" .. random(40), any({ true, false }) or nil) end,
  function() collectgarbage() end,
  function() end,
}

local function find(object, shelf, key)
  local link = getmetatable(object)
  while link do
    if shelf == ".get" and rawget(link, key) ~= nil then return nil, rawget(link, key) end
    local accessors = rawget(link, shelf)
    if accessors and accessors[key] then return accessors[key] end
    link = getmetatable(link)
  end
end

local function outcome(succeeded, value) return { succeeded, succeeded and value or nil } end

local function check_read(object, key)
  local getter, entry = find(object, ".get", key)
  local wanted = getter and outcome(pcall(getter, object, key)) or { true, entry }
  eq(outcome(pcall(function() return object[key] end)), wanted)
end

-- What a write has done: to the fields, through a script's setter, and to the peer.
local function effect(object, key, write)
  reset(object)
  written = nil
  local succeeded = pcall(write)
  local seen = { succeeded, dump(object), written, (tolua.getpeer(object) or {})[key] }
  tolua.setpeer(object, nil)
  return seen
end

local function check_write(object, key)
  local setter, value = find(object, ".set", key), random(100)
  local function by_contract()
    if setter then return setter(object, value) end
    assert(not find(object, ".get", key), "it is read-only")
    tolua.setpeer(object, { [key] = value })
  end
  eq(effect(object, key, function() object[key] = value end), effect(object, key, by_contract))
end

for _ = 1, steps do
  any(changes)(any(classes), any({ ".get", ".set" }))
  -- The first access must see the change, and the later ones give the runtime time to remember what they find.
  for _, object in ipairs(objects) do
    for _, key in ipairs(keys) do
      for _ = 1, random(4) do
        check_read(object, key)
        check_write(object, key)
      end
    end
  end
end
