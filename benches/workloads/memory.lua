-- Prints "case bytes-per-object" for the case that ONLY names: the growth of the resident set, so that every heap and
-- the allocator's own overhead count. Needs Linux, and a process that has not yet freed much.
if jit and os.getenv("JIT") == "off" then jit.off() end

local COUNT = 1000000

local makers = {
  value = function() return Vec2:new_local(1, 2) end,
  small_object = function() return Counter:new_local() end,
  node = function() return Node:new_local() end,
  node_with_peer = function()
    local node = Node:new_local()
    node.hp = 1
    return node
  end,
}

local function resident_bytes()
  collectgarbage()
  collectgarbage()
  local status = assert(io.open("/proc/self/status"))
  local kilobytes = status:read("*a"):match("VmRSS:%s*(%d+)")
  status:close()
  return tonumber(kilobytes) * 1024
end

local case = os.getenv("ONLY")
local make, objects = assert(makers[case], "ONLY must name a case"), {}
for i = 1, COUNT do objects[i] = false end
local before = resident_bytes()
for i = 1, COUNT do objects[i] = make() end
local growth = resident_bytes() - before
assert(type(objects[COUNT]) == "userdata" and not rawequal(objects[1], objects[COUNT]))
print(("%s %.1f"):format(case, growth / COUNT))
