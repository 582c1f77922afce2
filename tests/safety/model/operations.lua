-- What the model's scripts do. `R` is the registers, and `step` runs another operation.
local step = ...
local R, views, ops = {}, {}, {}
local classes = { [0] = Node, Sprite, Actor }

local function split(object)
  if tolua.type(object) == "Actor" then return nil, object end
  return object, nil
end

local function on_collect(finalizer)
  if not newproxy then return setmetatable({}, { __gc = finalizer }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = finalizer
  return proxy
end

local function closure(serial, captured)
  return function(register)
    if register then R[register] = captured end
    return serial
  end
end

local function point(object, which)
  return which == 0 and object.position or object.path[1]
end

function ops.create(a, class, is_pinned)
  local made = classes[class]
  R[a] = made == Actor and made:create() or is_pinned and made:new() or made()
end

function ops.get(a) return R[a] end
function ops.set(a, object) R[a] = object end
function ops.forget(a) R[a] = nil end
function ops.forget_view(place) views[place] = nil end
function ops.cast(a, b, name) R[a] = tolua.cast(R[b], name) end
function ops.adopt(a, b) R[a]:adopt(split(R[b])) end
function ops.spawn(a, is_actor, serial, b) R[a]:spawn(is_actor, closure(serial, R[b])) end
function ops.disown(a, place) R[a]:disown(place) end
function ops.listen(a, serial, b) R[a]:listen(serial and closure(serial, R[b])) end
function ops.click(a, b) return R[a]:click(b) end
function ops.mark(a, serial) R[a].mark = serial end
function ops.befriend(a, b) R[a].friend = R[b] end
function ops.set_peer(a, serial, b) tolua.setpeer(R[a], serial and { mark = serial, friend = R[b] }) end
function ops.friend(a, b) R[b] = R[a].friend end
function ops.patch(class, serial) classes[class].tag = serial end
function ops.view(place, a, which) views[place] = point(R[a], which) end
function ops.read_view(place) return views[place].x end
function ops.write_view(place, x) views[place].x = x end
function ops.read_point(a, which) return point(R[a], which).x end
function ops.call(a, method) R[a][method](R[a]) end
function ops.move_ownership(a, name) return tolua[name](R[a]) and 1 or 0 end
function ops.finalize(a) getmetatable(R[a]).__gc(R[a]) end

function ops.child(a, place, b)
  local node, actor = R[a]:child(place)
  R[b] = node or actor
end

function ops.inspect(a, b, is_same, name, mark, tag)
  local object = R[a]
  assert(rawequal(object, R[b]) == is_same, "the identity is wrong")
  assert(tolua.isnull(object) == (name == nil), "isnull is wrong")
  assert(object.mark == mark, "the peer is wrong")
  if name then assert(tolua.type(object) == name and object.tag == tag, "the class is wrong") end
  return object:id()
end

function ops.reenter(a, method, steps, ending)
  local object = R[a]
  object[method](object, function()
    for _ = 1, steps do step() end
    if ending == 1 then error("on purpose") end
  end, ending == 2)
end

-- Uses the object from a finalizer, at a moment of the collector's choosing, and changes nothing.
function ops.haunt(a, lives_in_peer)
  local object = R[a]
  local ghost = on_collect(function()
    pcall(function() object:holding(function() return object.position.x, object:click() end, false) end)
    pcall(function() object:writing(function() end, false) end)
  end)
  if lives_in_peer and not tolua.isnull(object) then object.ghost = ghost end
end

function ops.resurrect(a, to_rust)
  local object = R[a]
  R[a] = nil
  on_collect(function()
    R[a] = object
    if to_rust then pcall(Node.shelter, split(object)) end
  end)
end

-- Enough young cycles to bring about a few of the collector's steps.
function ops.churn(count)
  for serial = 1, count do
    local node = Node()
    node:listen(closure(serial, node))
  end
end

function ops.replace_collector(class)
  local original = classes[class][".collector"]
  if original then classes[class][".collector"] = function(object) original(object) end end
end

function ops.vandalise(class, how)
  local target = classes[class]
  if how == 0 then
    rawset(target, "__gc", nil)
  else
    for address in pairs(target.tolua_ubox) do target.tolua_ubox[address] = how == 1 and R[0] or nil end
  end
end

function ops.collect(how)
  -- A compiled trace keeps the closures that it has met.
  if jit and how == "collect" then jit.flush() end
  collectgarbage(how)
end

function ops.take_small_steps()
  if _VERSION == "Lua 5.4" then collectgarbage("incremental", 200, 100, 6) end
  if _VERSION == "Lua 5.1" then collectgarbage("setstepmul", 100) end
end

function ops.tune(mode)
  if _VERSION ~= "Lua 5.1" then collectgarbage(mode == 0 and "generational" or "incremental") end
  collectgarbage("setpause", ({ [0] = 200, 200, 100, 0 })[mode])
  collectgarbage("setstepmul", ({ [0] = 200, 200, 100, 400 })[mode])
end

local function perform(name, in_coroutine, ...)
  local succeeded, result
  if in_coroutine then
    succeeded, result = coroutine.resume(coroutine.create(ops[name]), ...)
  else
    succeeded, result = pcall(ops[name], ...)
  end
  if succeeded then return result end
  return nil, tostring(result)
end

return ops, perform
