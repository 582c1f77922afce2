-- Tables, collections and views crossing in each direction. Each workload checks its own result.
local function list_of(length, item)
  local list = {}
  for i = 1, length do list[i] = item(i) end
  return list
end

local function number(i) return i + 0.5 end
local function word(i) return ("word%06d"):format(i) end

local function scores_of(count)
  local scores = {}
  for i = 1, count do scores[word(i)] = i end
  return scores
end

local workloads = {
  { "struct_argument", function(n)
    local store, rect, sum = Store:new(), { x = 1, y = 2, width = 3, height = 4 }, 0
    for _ = 1, n do sum = sum + store:area(rect) end
    assert(sum == 12 * n)
  end },
  { "struct_result", function(n)
    local store, sum = Store:new(), 0
    for _ = 1, n do sum = sum + store:square(2).height end
    assert(sum == 2 * n)
  end },
  { "nested_view_write", function(n)
    local actor = Actor:new()
    for i = 1, n do actor.body.shapes[2].size.x = i end
    assert(actor:width(1) == n)
  end },
  { "nested_view_read", function(n)
    local actor, sum = Actor:new(), 0
    actor.body.shapes[2].size.x = 1
    for _ = 1, n do sum = sum + actor.body.shapes[2].size.x end
    assert(sum == n)
  end },
  { "struct_property_read", function(n)
    local actor, sum = Actor:new(), 0
    actor.position.x = 1
    for _ = 1, n do sum = sum + actor.position.x end
    assert(sum == n)
  end },
  { "struct_property_write", function(n)
    local actor = Actor:new()
    for i = 1, n do actor.position.x = i end
    assert(actor.position.x == n and actor:moves() == n)
  end },
  { "value_assign", function(n)
    local crowd = Crowd:new()
    local point = crowd:point(2)
    for _ = 1, n do crowd.centre = point end
    assert(crowd.centre.x == 2)
  end },
  { "value_read_and_assign", function(n)
    local crowd = Crowd:new()
    for _ = 1, n do crowd.centre = crowd:point(crowd.centre.x + 1) end
    assert(crowd.centre.x == n)
  end },
  { "sort_10000_structs", weight = 100000, function(n)
    local crowd = Crowd:new()
    for _ = 1, n do
      crowd:scatter(10000)
      crowd.members:sort(function(a, b) return a.x < b.x end)
      assert(crowd.members[1].x == 0 and crowd.members[5000].x == 4999)
    end
  end },
  { "mlua_types", function(n)
    local store, options, callback, found = Store:new(), { speed = 1 }, print, 0
    for _ = 1, n do
      if store:lookUp(options, "speed", callback) == 1 then found = found + 1 end
    end
    assert(found == n)
  end },
}

local function add(name, weight, prepare, run)
  workloads[#workloads + 1] = { name, run, weight = weight, prepare = prepare }
end

-- A collection goes in as an argument and comes out as a result.
local function add_both_ways(name, length, make, set, get, probe)
  add(name .. "_in_" .. length, length / 2, make, function(n, collection)
    local store, count = Store:new(), 0
    for _ = 1, n do count = count + store[set](store, collection) end
    assert(count == length * n)
  end)
  add(name .. "_out_" .. length, length / 2, function()
    local store, collection = Store:new(), make()
    store[set](store, collection)
    return { store = store, expected = collection[probe] }
  end, function(n, prepared)
    local store, expected = prepared.store, assert(prepared.expected)
    for _ = 1, n do assert(store[get](store)[probe] == expected) end
  end)
end

for _, length in ipairs({ 10, 100000 }) do
  add_both_ways("numbers", length, function() return list_of(length, number) end, "setNumbers", "numbers", length)
  add_both_ways("strings", length, function() return list_of(length, word) end, "setWords", "words", length)
end
for _, count in ipairs({ 10, 1000 }) do
  add_both_ways("map", count, function() return scores_of(count) end, "setScores", "scores", word(count))
end

for _, length in ipairs({ 10, 1000 }) do
  local function filled_store()
    local store = Store:new()
    store:setNumbers(list_of(length, function() return 1 end))
    return store
  end
  for _, kind in ipairs({ { "lazy", "ones" }, { "borrowing", "eachNumber" } }) do
    add(kind[1] .. "_iterator_" .. length, length, filled_store, function(n, store)
      local method, sum = kind[2], 0
      for _ = 1, n do
        for one in store[method](store) do sum = sum + one end
      end
      assert(sum == length * n)
    end)
  end
end

require("timing")(workloads)
