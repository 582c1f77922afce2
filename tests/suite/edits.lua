-- Plays random edits on a chest's fields and on plain tables, and compares the two after each.
local seed, length = ...

local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function pick(list) return list[random(#list)] end

-- Each type's parts, by key or for every element.
local types = {
  chest = { fields = { at = "point", held = "gem", spare = "gem", gems = "gems", path = "path", shelves = "shelves",
    named = "named", bags = "bags" } },
  gem = { fields = { cut = "point", facets = "numbers" } },
  point = { fields = {} },
  numbers = { list = "number" },
  gems = { list = "gem" },
  path = { list = "point" },
  shelves = { list = "gems" },
  named = { map = "gem" },
  bags = { map = "gems" },
}
local KEYS = { "a", "b", "c" }

-- A new value, for the engine and for the model.
local function make(kind)
  local number = random(1000)
  if kind == "number" then return number, number end
  if kind == "point" then return Point(number, 0), { x = number } end
  if kind == "gem" then return Gem(number), { worth = number, cut = { x = 0 }, facets = {} } end
  local real, model = {}, {}
  for i = 1, random(4) - 1 do
    local key = types[kind].list and i or KEYS[i]
    real[key], model[key] = make(types[kind].list or types[kind].map)
  end
  return real, model
end

local function copy(model)
  if type(model) ~= "table" then return model end
  local result = {}
  for key, value in pairs(model) do result[key] = key ~= "mark" and copy(value) or nil end
  return result
end

local function keys_of(kind, model)
  local keys = {}
  for key in pairs(types[kind].fields or {}) do keys[#keys + 1] = key end
  table.sort(keys)
  for i = 1, types[kind].list and #model or 0 do keys[i] = i end
  return types[kind].map and KEYS or keys
end

local function part_type(kind, key) return types[kind].list or types[kind].map or types[kind].fields[key] end

local function compare(kind, real, model)
  if kind == "number" or model == nil then return assert(real == model) end
  if kind == "gem" then assert(real.worth == model.worth and real.mark == model.mark) end
  if kind == "point" then assert(real.x == model.x) end
  if types[kind].list then assert(#real == #model) end
  for _, key in ipairs(keys_of(kind, model)) do compare(part_type(kind, key), real[key], model[key]) end
end

local chest = { kind = "chest", real = Chest(),
  model = { at = { x = 0 }, gems = {}, path = {}, shelves = {}, named = {}, bags = {} } }
chest.real.gems = {}
local kept = { chest }

-- A value in the chest or in something that was kept, and one of its keys.
local function choose()
  local at = random(3) == 1 and pick(kept) or chest
  while true do
    local keys = keys_of(at.kind, at.model)
    if #keys == 0 then return at end
    local key = pick(keys)
    local kind = part_type(at.kind, key)
    if kind == "number" or at.model[key] == nil or random(3) == 1 then return at, key, kind end
    at = { kind = kind, real = at.real[key], model = at.model[key] }
  end
end

local function choose_like(wanted)
  for _ = 1, 30 do
    local at, key, kind = choose()
    if key and kind == wanted and at.model[key] ~= nil then return at, key end
  end
end

local function keep(kind, real, model)
  if type(model) == "table" then kept[random(8) % (#kept + 1) + 1] = { kind = kind, real = real, model = model } end
end

-- The library's function where the VM lets it take a view, and the list's method otherwise.
local function library(name, list, ...)
  return (SINCE_LUA_53 and random(2) == 1 and table[name] or list[name])(list, ...)
end

local function rank(value)
  if type(value) == "number" then return value end
  return value.worth
end

local edits = {}

function edits.assign(at, key, kind)
  if key then at.real[key], at.model[key] = make(kind) end
end

function edits.clear(at, key)
  if key and (types[at.kind].map or key == "held" or key == "spare") then at.real[key], at.model[key] = nil, nil end
end

function edits.keep(at, key, kind)
  if key then keep(kind, at.real[key], at.model[key]) end
end

function edits.write(at)
  local number = random(1000)
  if at.kind == "point" then at.real.x, at.model.x = number, number end
  for _, gem in ipairs(at.kind == "gem" and { at.real, at.model } or {}) do gem.worth, gem.mark = number, number end
end

function edits.copy(at, key, kind)
  local from, its = choose_like(kind)
  if not from or from.model == at.model and its == key then return end
  at.real[key], at.model[key] = from.real[its], copy(from.model[its])
  -- Once the copy has been written to, it is no longer the first half of a move.
  local real = at.real[key]
  if kind == "gem" then real.worth = real.worth end
  if kind == "point" then real.x = real.x end
  if types[kind] and types[kind].map then real.none = nil end
  if types[kind] and types[kind].list then
    real:insert((make(types[kind].list)))
    real:remove()
  end
  compare(kind, real, at.model[key])
end

function edits.swap(at, key, kind)
  local other, its = choose_like(kind)
  if not other or at.model[key] == nil and not (other.model == at.model and types[at.kind].map) then return end
  at.real[key], other.real[its] = other.real[its], at.real[key]
  at.model[key], other.model[its] = other.model[its], at.model[key]
end

function edits.insert(at)
  if not types[at.kind].list then return end
  local position, real, model = random(#at.model + 1), make(types[at.kind].list)
  library("insert", at.real, position, real)
  table.insert(at.model, position, model)
end

function edits.remove(at, key, kind)
  if not (key and types[at.kind].list) then return end
  local real, model = library("remove", at.real, key), table.remove(at.model, key)
  compare(kind, real, model)
  local to = choose()
  -- A gem has no gems in it, so it cannot go into itself.
  if to.kind == "gems" and kind == "gem" then
    local position = random(#to.model + 1)
    library("insert", to.real, position, real)
    table.insert(to.model, position, model)
  end
  keep(kind, real, model)
end

function edits.sort(at)
  if at.kind ~= "gems" and at.kind ~= "numbers" then return end
  local seen = {}
  for _, value in ipairs(at.model) do
    if seen[rank(value)] then return end
    seen[rank(value)] = true
  end
  local sign = random(2) * 2 - 3
  local function before(a, b) return sign * rank(a) < sign * rank(b) end
  library("sort", at.real, before)
  table.sort(at.model, before)
end

local names = { "assign", "clear", "keep", "keep", "write", "write", "copy", "swap", "swap", "insert", "insert",
  "insert", "remove", "sort" }
for step = 1, length do
  local name = pick(names)
  local succeeded, message = pcall(function()
    edits[name](choose())
    if random(10) == 1 then collectgarbage() end
    -- Looking makes views, so it is not done every time.
    if random(3) == 1 or step == length then
      compare("chest", chest.real, chest.model)
      for _, value in ipairs(kept) do compare(value.kind, value.real, value.model) end
    end
  end)
  assert(succeeded, ("step %d, %s: %s"):format(step, name, tostring(message)))
end
