-- `__index` and `__newindex` for LuaJIT, which compiles these into the caller's trace as it cannot a C function.
--
-- They do only what is common and needs no error message, and hand all else to the C dispatchers. Nothing here touches
-- memory: the FFI calls go to Rust, which makes every check. No global is used, and no upvalue reaches a script.
--
-- A native function is always tail-called, so that its errors have the script's position. Nothing else is, since a
-- trace may hold only fifteen tail calls.

---@class (exact) Library Functions that no script can have replaced.
---@field type fun(value: any): string
---@field rawget fun(table: table, key: any): any
---@field rawset fun(table: table, key: any, value: any)
---@field next fun(table: table, key: any): any, any
---@field select fun(index: "#", ...): integer
---@field assert fun(value: any, message: any): any
---@field pcall fun(work: function, ...): boolean, any
---@field loadstring fun(text: string, name: string): function?, string?
---@field setfenv fun(chunk: function, environment: table): function
---@field setmetatable fun(table: table, metatable: table): table
---@field getmetatable fun(value: any): table? The `debug` library's, which `__metatable` cannot fool.

---@class (exact) Runtime
---@field index function
---@field newindex function
---@field get lightuserdata
---@field set lightuserdata
---@field get_text lightuserdata
---@field set_text lightuserdata
---@field max_text integer
---@field get_element lightuserdata
---@field set_element lightuserdata
---@field is_current lightuserdata
---@field call lightuserdata
---@field status_of lightuserdata
---@field raise_panic function
---@field attempt string The text of `attempt.lua`.
---@field peers table<userdata, table> Each object's peer, weakly both ways.
---@field views table<number, table<userdata, userdata>> By a getter's key: the same for each object's view.
---@field state lightuserdata

---@type Library, table, (fun(): boolean), Runtime
local library, ffi, jit_is_on, runtime = ...

local type, rawget, rawset, select = library.type, library.rawget, library.rawset, library.select
local getmetatable, setmetatable, next = library.getmetatable, library.setmetatable, library.next
local c_index, c_newindex, peers = runtime.index, runtime.newindex, runtime.peers
local raise_panic, light = runtime.raise_panic, runtime.state

local cast, pointer = ffi.cast, ffi.typeof("void *")
local state = cast(pointer, light)
local get = cast("double (*)(void *, void *, void *, void *)", runtime.get)
local set = cast("bool (*)(void *, void *, void *, void *, double)", runtime.set)
local get_text = cast("int (*)(void *, void *, void *, void *, char *)", runtime.get_text)
local set_text = cast("bool (*)(void *, void *, void *, void *, const char *, unsigned)", runtime.set_text)
local get_element = cast("double (*)(void *, void *, void *, double)", runtime.get_element)
local set_element = cast("bool (*)(void *, void *, void *, double, double)", runtime.set_element)
local is_current = cast("bool (*)(void *, void *, void *, void *, void *)", runtime.is_current)
local GAVE_ONE, PANICKED = 2, 3

---@type table<table, ffi.cdata*> By class table: its Rust class.
local classes = {}
---@type table<table, boolean> Every link that holds the dispatchers, and whether its objects take unknown keys.
local links = {}
---@type table<function, ffi.cdata*>, table<function, ffi.cdata*> By accessor: its entry, for each sort of field.
local number_getters, number_setters = {}, {}
---@type table<function, ffi.cdata*>, table<function, ffi.cdata*>
local boolean_getters, boolean_setters = {}, {}
---@type table<function, ffi.cdata*>, table<function, ffi.cdata*>
local string_getters, string_setters = {}, {}
---@type table<function, ffi.cdata*>, table<function, table> For a field that reads as a view: also those that exist.
local view_getters, views_by_getter = {}, {}
---@type table<function, Attempt>, table<function, Attempt> By a closed getter, and by any other closed accessor.
local getter_attempts, attempts = {}, {}
---@type table<function, true>
local constructors = {}
local compiling = false

--- The Rust class of a full userdata with this metatable. A host can give light userdata any metatable.
---@param own table?
---@return ffi.cdata*?
local function class_of(own)
  return own ~= getmetatable(light) and classes[own] or nil
end

---@type Attempt
local function decline() end

--- A string that sorts below ":" may be a number.
---@param key any
---@return boolean
local function is_name(key)
  return type(key) == "string" and key >= ":"
end

-- A loop would get a trace of its own, so Rust repeats the lines between the marks, once for each link.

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

--- Whether no link has a getter for the name. False if the chain has more links than this looks at.
---@param link table
---@param name string
---@return boolean
local function lacks_getter(link, name)
  local getters
  -- each link
  getters = rawget(link, ".get")
  if type(getters) == "table" and rawget(getters, name) ~= nil then return false end
  link = getmetatable(link)
  if not link then return true end
  -- end
  return false
end

local to_string, text_buffer, texts_read = ffi.string, ffi.new("char[?]", runtime.max_text), 0

--- Reads a field or a property by the FFI. None if Rust declines.
---@param getter function
---@param object userdata
---@param class ffi.cdata*
---@return integer? status
---@return any
local function attempt_getter(getter, object, class)
  local entry = number_getters[getter] or boolean_getters[getter]
  if entry then
    local number = get(state, object, class, entry)
    -- Rust declines with a NaN.
    if number ~= number then return end
    if number_getters[getter] then return GAVE_ONE, number end
    return GAVE_ONE, number ~= 0
  elseif view_getters[getter] then
    local view = rawget(views_by_getter[getter], object)
    if view and is_current(state, object, class, view_getters[getter], view) then return GAVE_ONE, view end
  elseif getter_attempts[getter] then
    local status, value = getter_attempts[getter](1, object)
    return status, value
  elseif string_getters[getter] then
    local turn = texts_read + 1
    texts_read = turn
    local length = get_text(state, object, class, string_getters[getter], text_buffer)
    if length < 0 then return end
    local text = to_string(text_buffer, length)
    -- A finalizer may have used the buffer meanwhile.
    if texts_read == turn then return GAVE_ONE, text end
  end
end

---@param object any
---@param key any
---@return any
local function index(object, key)
  local own = type(object) == "userdata" and getmetatable(object)
  -- A metatable that holds `index` is one that scripts can see anyway, and in a trace that test costs nothing.
  local link = own and rawget(own, "__index") == index and own or not own and classes[object] and object
  if link and is_name(key) then
    local peer = own and rawget(peers, object)
    local value, getters
    if peer then
      value = peer[key]
      if value ~= nil then return value end
    end
    -- each link
    value = rawget(link, key)
    if value ~= nil then
      if own or not constructors[value] then return value end
      goto found
    end
    getters = rawget(link, ".get")
    if type(getters) == "table" then
      value = rawget(getters, key)
      if value ~= nil then goto found end
    end
    link = getmetatable(link)
    if not link then return nil end
    -- end
    ::found::
    local class = own and class_of(own)
    -- The peer's metatable must not be asked twice.
    if not class or type(value) ~= "function" then return c_index(object, key, light) end
    local status, read = attempt_getter(value, object, class)
    if status and status ~= PANICKED then return read end
    return (status and raise_panic or value)(object, key)
  elseif type(key) == "number" and class_of(own) and not rawget(peers, object) then
    local getter = find_slot(own, ".geti")
    if type(getter) == "function" then
      local status, read = (attempts[getter] or decline)(2, object, key)
      if status and status ~= PANICKED then return read end
      return (status and raise_panic or getter)(object, key)
    end
  end
  return c_index(object, key)
end

---@param object any
---@param key any
---@param value any
local function newindex(object, key, value)
  local own = type(object) == "userdata" and getmetatable(object)
  local class = class_of(own)
  if class and is_name(key) then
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
      if peer and (rawget(peer, key) ~= nil or lacks_getter(own, key)) then
        peer[key] = value
        return
      end
    elseif type(setter) == "function" then
      if type(value) == "number" then
        local entry = number_setters[setter]
        if entry and set(state, object, class, entry, value) then return end
      elseif type(value) == "boolean" then
        local entry = boolean_setters[setter]
        if entry and set(state, object, class, entry, value and 1 or 0) then return end
      elseif type(value) == "string" then
        local entry = string_setters[setter]
        if entry and set_text(state, object, class, entry, value, #value) then return end
      end
      local status = (attempts[setter] or decline)(2, object, value)
      if status and status ~= PANICKED then return end
      return (status and raise_panic or setter)(object, value)
    end
  elseif class and type(key) == "number" then
    local setter = find_slot(own, ".seti")
    if type(setter) == "function" then
      local status = (attempts[setter] or decline)(3, object, key, value)
      if status and status ~= PANICKED then return end
      return (status and raise_panic or setter)(object, key, value)
    end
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

--- The class of an object that the FFI may be given, while that is worth doing.
---@param object any
---@return ffi.cdata*?
local function compiled_class(object)
  return compiling and type(object) == "userdata" and class_of(getmetatable(object)) or nil
end

local glue = {}

---@param link table
---@param class lightuserdata? None for `tolua_commonclass`.
---@param sealed boolean
function glue.add_link(link, class, sealed)
  classes[link], links[link] = class and cast(pointer, class), not sealed
  equip(link)
end

-- Each of the rest is given a native function, and returns what is to stand for it.

---@param accessor function
---@param entry lightuserdata
---@param writes boolean
---@param kind "number"|"boolean"|"string"
---@return function
function glue.add_field(accessor, entry, writes, kind)
  local getters, setters = number_getters, number_setters
  if kind == "boolean" then getters, setters = boolean_getters, boolean_setters end
  if kind == "string" then getters, setters = string_getters, string_setters end
  (writes and setters or getters)[accessor] = cast(pointer, entry)
  return accessor
end

---@param getter function
---@param entry lightuserdata
---@param key number
---@return function
function glue.add_view(getter, entry, key)
  runtime.views[key] = setmetatable({}, getmetatable(peers))
  view_getters[getter], views_by_getter[getter] = cast(pointer, entry), runtime.views[key]
  return getter
end

---@param constructor function
---@return function
function glue.add_constructor(constructor)
  constructors[constructor] = true
  return constructor
end

---@param native function The `__index` of the views of containers.
---@return function
function glue.add_element_getter(native)
  return function(view, key)
    local class = type(key) == "number" and compiled_class(view)
    local number = class and get_element(state, view, class, key)
    if number and number == number then return number end
    return native(view, key)
  end
end

---@param native function Their `__newindex`.
---@return function
function glue.add_element_setter(native)
  return function(view, key, value)
    local class = type(key) == "number" and type(value) == "number" and compiled_class(view)
    if class and set_element(state, view, class, key, value) then return end
    return native(view, key, value)
  end
end

---@type AttemptTools
local tools = {
  type = type,
  compiled_class = compiled_class,
  classes = classes,
  state = state,
  call = cast("double (*)(void *, void *, void *, void *, void *, double, double, double, double)", runtime.call),
  status_of = cast("int (*)(double)", runtime.status_of),
}

---@param entry lightuserdata
---@param closed lightuserdata
---@return Attempt
local function compile(entry, closed, ...)
  local chunk = library.setfenv(library.assert(library.loadstring(runtime.attempt, "=tolua")), {})
  return chunk(tools, cast(pointer, entry), cast(pointer, closed), ...)
end

--- Lets traces call a function that cannot reach Lua. The arguments after `role` are `attempt.lua`'s.
---@param native function
---@param entry lightuserdata
---@param closed lightuserdata
---@param role "function"|"getter"|"accessor"
---@return function
function glue.add_closed(native, entry, closed, role, subject, count, gives, a, b, c, d)
  if not compiling then return native end
  local by_accessor = role == "getter" and getter_attempts or role == "accessor" and attempts
  local attempt
  -- The first call is declined, and compiles the rest if there is memory for that.
  attempt = function()
    local is_compiled, compiled = library.pcall(compile, entry, closed, subject, count, gives, a, b, c, d)
    if is_compiled then attempt = compiled end
    if by_accessor then by_accessor[native] = attempt end
  end
  if by_accessor then
    by_accessor[native] = attempt
    return native
  end
  -- A function that takes `...` cannot begin a trace, so this does as little as it can.
  return function(...)
    if compiling then
      local status, value = attempt(select("#", ...), ...)
      -- One result, or none. As upvalues these numbers would each cost the trace a test.
      if status == 2 then return value end
      if status == 1 then return end
      if status then return raise_panic() end
    end
    return native(...)
  end
end

return glue
