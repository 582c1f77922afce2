-- Prints the mean and the longest frame, in microseconds of CPU time, among as many objects as ONLY says. Each has a
-- parent and a callback that captures it. A frame moves a twentieth of them, and makes so much garbage that the
-- collector goes through several cycles.
if jit and os.getenv("JIT") == "off" then jit.off() end

local COUNT, FRAMES = assert(tonumber(os.getenv("ONLY")), "ONLY must be a number of objects"), 1000
local root, all = Tree:create(), {}
for i = 1, COUNT do
  local child = Tree:create()
  child:on(function() return child end)
  root:add(child)
  all[i] = child
end

local at, total, longest, latest = 0, 0, 0, {}
for _ = 1, FRAMES do
  local start = os.clock()
  for _ = 1, COUNT / 20 do
    at = at % COUNT + 1
    all[at]:nudge(1)
  end
  for i = 1, COUNT / 50 do latest[1] = { i, i } end
  local time = (os.clock() - start) * 1e6
  total, longest = total + time, math.max(longest, time)
end
assert(all[COUNT]:position() == FRAMES / 20 and root:size() == COUNT and #latest[1] == 2)
print(("mean_of_%d %.1f\nlongest_of_%d %.1f"):format(COUNT, total / FRAMES, COUNT, longest))
