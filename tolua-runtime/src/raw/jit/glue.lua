-- `__index` and `__newindex` for LuaJIT, which compiles these into the caller's trace as it cannot a C function.
--
-- They do only what is common and needs no error message, and hand all else to the C dispatchers. Nothing here touches
-- memory: the FFI calls go to Rust, which makes every check. No global is used, and no upvalue reaches a script.

---@class (exact) Library Functions that no script can have replaced.
---@field type fun(value: any): string
---@field rawget fun(table: table, key: any): any
---@field rawset fun(table: table, key: any, value: any)
---@field next fun(table: table, key: any): any, any
---@field select fun(index: "#", ...): integer
---@field getmetatable fun(value: any): table? The `debug` library's, which `__metatable` cannot fool.

---@class (exact) Runtime
---@field index function
---@field newindex function
---@field get lightuserdata
---@field set lightuserdata
---@field call lightuserdata
---@field raise_panic function
---@field peers table<userdata, table> Each object's peer, weakly both ways.
---@field state lightuserdata

---@type Library, table, (fun(): boolean), Runtime
local library, ffi, jit_is_on, runtime = ...

local type, rawget, rawset, select = library.type, library.rawget, library.rawset, library.select
local getmetatable, next = library.getmetatable, library.next
local c_index, c_newindex, peers = runtime.index, runtime.newindex, runtime.peers
local raise_panic, light = runtime.raise_panic, runtime.state

local cast, pointer = ffi.cast, ffi.typeof("void *")
local get = cast("double (*)(void *, void *, void *)", runtime.get)
local set = cast("int (*)(void *, void *, void *, double)", runtime.set)
local call = cast("int (*)(void *, void *, void *, void *, double *, double, double, double, double)", runtime.call)
local result = ffi.new("double[1]")
local DONE, PANICKED = 1, 2

---@type table<table, ffi.cdata*> By class table: its Rust class.
local classes = {}
---@type table<table, true> Every link that holds the dispatchers, and whether its objects take unknown keys.
local links = {}
---@type table<function, ffi.cdata*>, table<function, ffi.cdata*> By accessor: its entry, for each sort of field.
local number_getters, boolean_getters = {}, {}
---@type table<function, ffi.cdata*>, table<function, ffi.cdata*>
local number_setters, boolean_setters = {}, {}
local compiling = false

--- The Rust class of a full userdata with this metatable. A host can give light userdata any metatable.
---@param own table?
---@return ffi.cdata*?
local function class_of(own)
  return own ~= getmetatable(light) and classes[own] or nil
end

-- A loop would get a trace of its own, so Rust repeats the lines between the marks, once for each link.
--
-- A metatable that holds `index` is one that scripts can see anyway, and in a trace that test costs nothing.
-- A string that sorts below ":" may be a number.

--- The first raw entry up the chain. None if it has more links than this looks at.
---@param link table?
---@param name string
---@return any
local function find_slot(link, name)
  local slot
  -- each link
  slot = rawget(link, name)
  if slot ~= nil then return slot end
  link = getmetatable(link)
  if not link then return nil end
  -- end
end

---@param object any
---@param key any
---@return any
local function index(object, key)
  local own = type(object) == "userdata" and getmetatable(object)
  if own and rawget(own, "__index") == index and type(key) == "string" and key >= ":" then
    local peer = rawget(peers, object)
    local value
    if peer then
      value = peer[key]
      if value ~= nil then return value end
    end
    local link, getters = own
    -- each link
    value = rawget(link, key)
    if value ~= nil then return value end
    getters = rawget(link, ".get")
    if type(getters) == "table" then
      value = rawget(getters, key)
      if value ~= nil then goto found end
    end
    link = getmetatable(link)
    if not link then return nil end
    -- end
    ::found::
    local entry = number_getters[value] or boolean_getters[value]
    local class = entry and class_of(own)
    local number = class and get(object, class, entry)
    -- Rust declines with a NaN.
    if number and number == number then
      if number_getters[value] then return number end
      return number ~= 0
    end
    -- The peer's metatable must not be asked twice.
    return c_index(object, key, light)
  elseif type(key) == "number" and class_of(own) and not rawget(peers, object) then
    local getter = find_slot(own, ".geti")
    if type(getter) == "function" then return getter(object, key) end
  end
  return c_index(object, key)
end

---@param object any
---@param key any
---@param value any
local function newindex(object, key, value)
  local own = type(object) == "userdata" and getmetatable(object)
  local class = class_of(own)
  if class and type(key) == "string" and key >= ":" then
    local link, setters, setter = own
    -- each link
    setters = rawget(link, ".set")
    if type(setters) == "table" then
      setter = rawget(setters, key)
      if setter ~= nil then goto searched end
    end
    link = getmetatable(link)
    if not link then goto searched end
    -- end
    ::searched::
    if not link then
      local peer = links[own] and rawget(peers, object)
      if peer then
        peer[key] = value
        return
      end
    elseif type(value) == "number" then
      local entry = number_setters[setter]
      if entry and set(object, class, entry, value) == DONE then return end
    elseif type(value) == "boolean" then
      local entry = boolean_setters[setter]
      if entry and set(object, class, entry, value and 1 or 0) == DONE then return end
    end
  elseif class and type(key) == "number" then
    local setter = find_slot(own, ".seti")
    if type(setter) == "function" then return setter(object, key, value) end
  end
  return c_newindex(object, key, value)
end

--- Gives a link the dispatchers that suit the JIT's state, unless a script has put its own there.
---@param link table
local function equip(link)
  if rawget(link, "__index") == (compiling and c_index or index) then
    rawset(link, "__index", compiling and index or c_index)
  end
  if rawget(link, "__newindex") == (compiling and c_newindex or newindex) then
    rawset(link, "__newindex", compiling and newindex or c_newindex)
  end
end

--- The interpreter runs the C dispatchers faster, so the JIT's state is looked at after each garbage collection.
local function follow_jit()
  if compiling ~= (jit_is_on() == true) then
    compiling = not compiling
    for link in next, links do equip(link) end
  end
  ffi.gc(cast(pointer, 0), follow_jit)
end
follow_jit()

local glue = {}

---@param link table
---@param class lightuserdata? None for `tolua_commonclass`.
---@param sealed boolean
function glue.add_link(link, class, sealed)
  classes[link], links[link] = class and cast(pointer, class), not sealed
  equip(link)
end

---@param accessor function
---@param entry lightuserdata
---@param writes boolean
---@param is_boolean boolean
---@return function
function glue.add_field(accessor, entry, writes, is_boolean)
  local getters, setters = number_getters, number_setters
  if is_boolean then getters, setters = boolean_getters, boolean_setters end
  (writes and setters or getters)[accessor] = cast(pointer, entry)
  return accessor
end

---@param value number|boolean|nil
---@return number
local function as_number(value)
  if value == true then return 1 end
  return value or 0
end

--- Wraps a `const fn` method. The strings are the Lua types of its result and of its arguments, with "nil" for none.
---@param native function
---@param entry lightuserdata
---@param method lightuserdata
---@param count integer How many arguments it takes, with `self`.
---@param gives string
---@param first string
---@param second string
---@param third string
---@param fourth string
---@return function
function glue.add_method(native, entry, method, count, gives, first, second, third, fourth)
  if not compiling then return native end
  entry, method = cast(pointer, entry), cast(pointer, method)
  return function(...)
    local object, a, b, c, d = ...
    local class = compiling and type(object) == "userdata" and class_of(getmetatable(object))
    if class and select("#", ...) == count
      and type(a) == first and type(b) == second and type(c) == third and type(d) == fourth then
      local status = call(object, class, entry, method, result, as_number(a), as_number(b), as_number(c), as_number(d))
      if status == DONE then
        if gives == "number" then return result[0] end
        if gives == "boolean" then return result[0] ~= 0 end
        return
      elseif status == PANICKED then
        return raise_panic()
      end
    end
    return native(...)
  end
end

return glue
