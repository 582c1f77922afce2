-- Calls every method of every generated class.
for _, name in ipairs(dofile("classes.lua")) do
  local class = assert(_G[name], name)
  -- tolua++ needs the colon, and mlua ignores it.
  local object, other = class:new(), class:new()
  for round = 1, 3 do
    local function call(method, ...) return object[method .. round](object, ...) end
    call("set_level", 2)
    call("move_by", 1, 2)
    call("set_name", "ab", true)
    local level = call("level")
    assert(level > 2 and call("is_above", 1) and call("name") == "ab")
    assert(call("gap", other) == level and call("mix", 1, 0.5, false) > 1)
  end
  object:reset()
  assert(object:is_above1(0) == false)
end
