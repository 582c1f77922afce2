-- The assertions that the suite's scripts use, as globals.

local function show(value, depth)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) == "number" and value ~= tonumber(tostring(value)) then return ("%.17g"):format(value) end
  if type(value) ~= "table" or depth == 5 then return tostring(value) end
  local parts = {}
  for key, item in next, value do
    parts[#parts + 1] = ("[%s] = %s"):format(show(key, 5), show(item, (depth or 0) + 1))
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function equal(left, right)
  if type(left) ~= "table" or type(right) ~= "table" then return rawequal(left, right) end
  for key, value in next, left do
    if not equal(value, rawget(right, key)) then return false end
  end
  for key in next, right do
    if rawget(left, key) == nil then return false end
  end
  return true
end

-- Tables are compared by content, and everything else by identity.
function eq(got, want)
  if not equal(got, want) then error(("got %s, want %s"):format(show(got), show(want)), 2) end
end

-- `body` must raise a string that holds each of the texts.
function fails(body, ...)
  local succeeded, message = pcall(body)
  if succeeded then error("no error was raised", 2) end
  if type(message) ~= "string" then error("the error is a " .. type(message), 2) end
  for _, text in ipairs({ ... }) do
    if not message:find(text, 1, true) then error(("%q is not in: %s"):format(text, message), 2) end
  end
end

function count(...)
  return select("#", ...)
end

-- The values of each step of a generic `for`.
function steps(...)
  local all = {}
  for first, second, third in ... do all[#all + 1] = { first, second, third } end
  return all
end

-- A view as plain tables, at any depth.
function plain(view)
  if type(view) ~= "userdata" or tolua.type(view) ~= "table" then return view end
  local copy = {}
  for key, value in view() do copy[key] = plain(value) end
  return copy
end

function xy(point)
  return { point.x, point.y }
end

function gc()
  for _ = 1, 3 do collectgarbage() end
end
