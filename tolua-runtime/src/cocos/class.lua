-- `class`, `iskindof`, `handler` and `clone`, for scripts written in the style of cocos2d-x.
--
-- A class is its instances' metatable, or their peers'. Its `__index` chain holds Lua bases only:
-- the runtime searches the native classes itself, starting from the object's dynamic type. So a
-- native method is not readable on a Lua class, though it is on `super`.
local tolua, is_c_function, metamethods, copy_view, parts_with_fields = ...

local error, getmetatable, next, rawequal, rawget, rawset = error, getmetatable, next, rawequal, rawget, rawset
local pcall, select, setmetatable, type = pcall, select, setmetatable, type
local find, format = string.find, string.format
local getpeer, setpeer, isnull, is_native_kind = tolua.getpeer, tolua.setpeer, tolua.isnull, tolua.iskindof
local type_name = tolua.type

---@class tolua.Class
---@field new fun(...: any): any Makes an instance. The arguments go to the factory, then to `ctor`.
---@field create fun(self: tolua.Class, ...: any): any `new`, called with a colon.
---@field ctor fun(self: any, ...: any) Initializes an instance. It calls its bases' `ctor` itself.
---@field super? table The first Lua base, else the native one. Reaches a native base's methods.
---@field __supers? table[] The Lua bases, left to right.
---@field __cname string
---@field __ctype 1|2 1 if a factory or a native class makes the instances, else 2.
---@field __create? fun(...: any): userdata|table
---@field [any] any

---Each class made here, to its native base or false.
---@type table<table, table|false>
local native_of = setmetatable({}, { __mode = "k" })

---Each stand-in for a `super`, to the class that it stands for.
---@type table<table, table>
local stands_for = setmetatable({}, { __mode = "kv" })

local NEEDS_ARGUMENTS = "class '%s': its native base '%s' needs arguments; pass them in a factory function, as in "
  .. 'class("%s", function(...) return %s%s(...) end)\n%s'

local function no_ctor() end

---@param value table
---@return boolean
local function is_native(value)
  return rawget(value, ".isclass") == true
end

-- Lua 5.1 calls `__eq` only if both operands have the same one.
local function same_class(a, b)
  return rawequal(stands_for[a] or a, stands_for[b] or b)
end

---A `super` that equals `base` and also reads `native`, which `base` itself must not.
---@param base table
---@param native table
---@return table
local function stand_in(base, native)
  local super = setmetatable({}, {
    __index = function(_, key)
      local value = base[key]
      if value == nil then return native[key] end
      return value
    end,
    __newindex = base,
    __eq = same_class,
  })
  stands_for[super] = base
  return super
end

---@param bases table[]
---@return fun(_: any, key: any): any
local function search(bases)
  return function(_, key)
    local default
    for i = 1, #bases do
      local value = bases[i][key]
      -- A mixin that defines no `ctor` must not hide a later base's.
      if rawequal(value, no_ctor) then
        default = value
      elseif value ~= nil then
        return value
      end
    end
    return default
  end
end

---@param name string
---@param native table
---@return fun(): userdata
local function native_factory(name, native)
  local trusted
  return function()
    -- An inherited `create` would make an object of the base's type.
    local make = rawget(native, "create") or rawget(native, "new_local")
    if make and make == trusted then return make(native) end

    local base = rawget(native, ".classname") or "?"
    if not make then
      error(format("class '%s': its native base '%s' has neither 'create' nor 'new_local'", name, base), 3)
    end
    -- A script's function may yield, which `pcall` forbids on Lua 5.1.
    if not is_c_function(make) then
      trusted = make
      return make(native)
    end
    local succeeded, result = pcall(make, native)
    if succeeded then
      trusted = make
      return result
    end
    if type(result) == "string" and find(result, "is '[no object]'", 1, true) then
      error(format(NEEDS_ARGUMENTS, name, base, name, base, rawget(native, "create") and ":create" or "", result), 3)
    end
    error(result, 0)
  end
end

---A metatable that reads `cls` first, then whatever the metatable `inner` gave.
---@param cls table
---@param inner table
---@return table
local function layer(cls, inner)
  local meta = { __supers = { cls, inner } }
  metamethods.inherit(meta)
  meta.__index = function(fields, key)
    local value = cls[key]
    if value ~= nil then return value end
    local index = rawget(inner, "__index")
    if type(index) == "function" then return index(fields, key) end
    return index and index[key]
  end
  return meta
end

---The older helpers copy a class onto the object, where it would hide ours. Moves it behind a metatable.
---@param fields table
---@return table? metatable
local function lift_copied_class(fields)
  local copied = rawget(fields, "class")
  if type(copied) ~= "table" or rawget(fields, "__cname") == nil then return nil end
  for key, value in next, fields do
    if rawequal(value, copied[key]) then fields[key] = nil end
  end
  return { __index = copied }
end

---Makes what a factory returned an instance of `cls`.
---@param cls tolua.Class
---@param object any
---@param layers table<table, table> The metatables already made for `cls`, by inner metatable.
---@return string? problem What `object` is, if it cannot be an instance.
local function adopt(cls, object, layers)
  local kind, fields = type(object), object
  if kind == "userdata" then
    if type_name(object) == "userdata" then return "a userdata of no bound class" end
    if isnull(object) then return "a dead object" end
    fields = getpeer(object)
    if not fields then
      setpeer(object, setmetatable({ class = cls }, cls))
      return nil
    end
  elseif kind ~= "table" then
    return kind == "nil" and "nil" or "a " .. kind
  elseif is_native(object) or native_of[object] ~= nil then
    return "a class"
  end

  local inner = getmetatable(fields) or lift_copied_class(fields)
  if inner == nil then
    setmetatable(fields, cls)
  elseif type(inner) ~= "table" then
    return "a value with a protected metatable"
  elseif not rawequal(rawget(fields, "class"), cls) then -- A pool hands out the same object again.
    local meta = layers[inner] or layer(cls, inner)
    layers[inner] = meta
    setmetatable(fields, meta)
  end
  rawset(fields, "class", cls)
  return nil
end

---Declares a class. A base that is neither a table nor a function is ignored.
---@param name string
---@param ... table|function|nil Lua bases, searched left to right, and at most one factory or native class.
---@return tolua.Class
local function class(name, ...)
  if type(name) ~= "string" then
    error(format("bad argument #1 to 'class' (string expected, got %s)", type(name)), 2)
  end

  local bases, factory, native = {}, nil, nil
  for i = 1, select("#", ...) do
    local base = select(i, ...)
    local kind = type(base)
    if kind == "table" and not is_native(base) then
      bases[#bases + 1] = stands_for[base] or base
    elseif kind == "table" or kind == "function" then
      if factory then error(format("class '%s' has more than one factory or native base", name), 2) end
      native = kind == "table" and base or nil
      factory = native and native_factory(name, native) or base
    end
  end
  if not factory then
    for i = 1, #bases do
      if bases[i].__create then
        native = native_of[bases[i]] or nil
        break
      end
    end
  end

  local first = bases[1]
  local cls = { __cname = name, __create = factory, __supers = first and bases, super = first or native }
  if first and native and native_of[first] ~= nil then cls.super = stand_in(first, native) end
  cls.__index = cls
  local index = bases[2] and search(bases) or first
  setmetatable(cls, { __index = index, __newindex = metamethods.define, __eq = same_class })
  native_of[cls] = native or false
  local equip = metamethods.inherit(cls)
  cls.__ctype = cls.__create and 1 or 2

  if not first then
    cls.ctor = no_ctor
  elseif not cls.ctor then
    -- A plain table may gain its `ctor` later.
    local inherited = search(bases)
    cls.ctor = function(...) return (inherited(cls, "ctor") or no_ctor)(...) end
  end

  local layers = setmetatable({}, { __mode = "kv" })

  function cls.new(...)
    local make = cls.__create
    local object
    if make then
      object = make(...)
      local problem = adopt(cls, object, layers)
      if problem then
        error(format("class '%s': its factory returned %s; a live object or a table expected", name, problem), 2)
      end
    else
      object = setmetatable({ class = cls }, cls)
    end
    equip(object)
    local ctor = cls.ctor
    if ctor then ctor(object, ...) end
    return object
  end

  function cls.create(_, ...)
    return cls.new(...)
  end

  return cls
end

---Follows every link that a helper of any generation leaves to a base.
---@param node any
---@param name string
---@param seen table<table, true>
---@return boolean
local function reaches(node, name, seen)
  if type(node) ~= "table" or seen[node] then return false end
  seen[node] = true
  if is_native(node) then return is_native_kind(node, name) end

  local cname, supers = rawget(node, "__cname"), rawget(node, "__supers")
  if cname == name then return true end
  if type(supers) == "table" then
    for i = 1, #supers do
      if reaches(supers[i], name, seen) then return true end
    end
  end
  return cname ~= nil and reaches(rawget(node, "super"), name, seen)
    or reaches(native_of[node] or stands_for[node], name, seen)
    or reaches(rawget(node, "__index"), name, seen)
    or reaches(getmetatable(node), name, seen)
end

---Whether `value`, an instance or a class, is or descends from the Lua class or native type `name`.
---@param value any
---@param name string
---@return boolean
local function iskindof(value, name)
  if type(name) ~= "string" then
    error(format("bad argument #2 to 'iskindof' (class name expected, got %s)", type(name)), 2)
  end
  if type(value) == "userdata" then
    return is_native_kind(value, name) or reaches(getpeer(value), name, {})
  end
  return reaches(value, name, {})
end

---Binds `object` as the first argument of `method`.
---@generic T
---@param object T
---@param method fun(self: T, ...: any): ...
---@return fun(...: any): ...
local function handler(object, method)
  local kind = type(method)
  -- A misspelt method would otherwise fail only when the event fires, far from the mistake.
  if kind ~= "function" and kind ~= "table" and kind ~= "userdata" then
    error(format("bad argument #2 to 'handler' (function expected, got %s)", kind), 2)
  end
  return function(...) return method(object, ...) end
end

---Copies a table deeply, keys too, keeping cycles. A view is copied with its Lua fields. Metatables, other userdata
---and the classes it refers to are shared.
---@generic T
---@param value T
---@return T
local function clone(value)
  if type(value) ~= "table" and type(value) ~= "userdata" then return value end
  local root = stands_for[value] or value
  -- A work list, because recursion would overflow on a long linked list.
  local copies, pending, count = {}, {}, 0

  local function copy_later(item)
    count = count + 1
    copies[item], pending[count] = {}, item
    return copies[item]
  end

  local function copy_lua_fields(view, copy)
    local parts = parts_with_fields(view)
    if not parts then return end
    local peer = getpeer(view)
    if peer then setpeer(copy, copies[peer] or copy_later(peer)) end
    if parts == true then
      for key, part in view() do
        if parts_with_fields(part) then copy_lua_fields(part, copy[key]) end
      end
    else
      for _, name in next, parts do copy_lua_fields(view[name], copy[name]) end
    end
  end

  local function copy_of(item)
    if type(item) ~= "table" and type(item) ~= "userdata" then return item end
    if copies[item] then return copies[item] end
    if type(item) == "userdata" then
      local copy = copy_view(item)
      if type(copy) == "table" then return copy_of(copy) end
      copies[item] = copy
      if copies[item] then copy_lua_fields(item, copies[item]) end
      return copies[item] or item
    end
    if native_of[item] ~= nil or stands_for[item] or is_native(item) then return item end
    return copy_later(item)
  end

  local result = type(root) == "table" and copy_later(root) or copy_of(root)

  while count > 0 do
    local source = pending[count]
    count = count - 1
    local copy, meta = copies[source], getmetatable(source)
    for key, item in next, source do
      copy[copy_of(key)] = copy_of(item)
    end
    if type(meta) == "table" then setmetatable(copy, meta) end
  end
  return result
end

return { class = class, iskindof = iskindof, handler = handler, clone = clone }
