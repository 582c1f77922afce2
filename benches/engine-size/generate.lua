-- Writes one API, in Rust and in C++, with each binding of it, into the current folder.
-- Usage: lua generate.lua CLASSES RUNTIME_FOLDER
local class_count, runtime_folder = assert(tonumber(arg[1])), assert(arg[2])

-- Each is used three times in a class. $K differs for every method, so that no compiler can merge two of them.
local SIGNATURES = {
  { rust = "level$N(&self) -> f64", rust_body = "self.level * $K.0",
    cpp = "double level$N() const", cpp_body = "return level * $K;" },
  { rust = "set_level$N(&mut self, to: f64)", rust_body = "self.level = to + $K.0;",
    cpp = "void set_level$N(double to)", cpp_body = "level = to + $K;" },
  { rust = "move_by$N(&mut self, dx: f32, dy: f32)", rust_body = "self.level += f64::from(dx * $K.0 + dy);",
    cpp = "void move_by$N(float dx, float dy)", cpp_body = "level += dx * $K + dy;" },
  { rust = "is_above$N(&self, limit: i32) -> bool", rust_body = "self.level * $K.0 > f64::from(limit)",
    cpp = "bool is_above$N(int limit) const", cpp_body = "return level * $K > limit;" },
  { rust = "set_name$N(&mut self, to: &str, counts: bool)",
    rust_body = "to.clone_into(&mut self.name); if counts { self.count += $K }",
    cpp = "void set_name$N(const char* to, bool counts)", cpp_body = "name = to; if (counts) count += $K;" },
  { rust = "name$N(&self) -> String", rust_body = "self.name[..self.name.len().min($K)].to_owned()",
    cpp = "std::string name$N() const", cpp_body = "return name.substr(0, $K);" },
  { rust = "gap$N(&self, other: &$CLASS) -> f64", rust_body = "(self.level - other.level) * $LEVEL_K.0",
    cpp = "double gap$N(const $CLASS& other) const", cpp_body = "return (level - other.level) * $LEVEL_K;" },
  { rust = "mix$N(&mut self, amount: u32, share: f64, negate: bool) -> f64",
    rust_body = "self.count += amount; if negate { -share } else { share + $K.0 }",
    cpp = "double mix$N(unsigned int amount, double share, bool negate)",
    cpp_body = "count += amount; return negate ? -share : share + $K;" },
}

local RESET = {
  rust = "reset(&mut self)", rust_body = "(self.level, self.count) = (0.0, $K);",
  cpp = "void reset()", cpp_body = "level = 0, count = $K;",
}

local function fill(template, values)
  return (template:gsub("%$([%u_]+)", values))
end

local function each_class(template, method_template)
  local classes = {}
  for index = 1, class_count do
    local class, methods = "Class" .. index, {}
    local function add(signature, round)
      local base = index * 100 + round * 10
      local values = { CLASS = class, N = round, K = base + #methods % #SIGNATURES, LEVEL_K = base }
      methods[#methods + 1] = fill((method_template or ""):gsub("@([%l_]+)", signature), values)
    end
    for round = 1, 3 do
      for _, signature in ipairs(SIGNATURES) do add(signature, round) end
    end
    add(RESET, 4)
    classes[index] = fill(template, { CLASS = class, METHODS = table.concat(methods) })
  end
  return table.concat(classes)
end

local function write(path, ...)
  local file = assert(io.open(path, "w"))
  assert(file:write(...))
  file:close()
end

write("Cargo.toml", fill([[
[package]
name = "engine-size"
edition = "2024"

[dependencies]
mlua = { version = "0.12", features = ["macros"] }
tolua-runtime = { path = "$RUNTIME", default-features = false, features = ["lua51", "vendored"] }

[workspace]
]], { RUNTIME = runtime_folder }))

write("classes.lua", "return {\n", each_class('  "$CLASS",\n'), "}\n")

local HOST = 'include!("../../host.rs");\n\n'
local MLUA_INSTALL = 'lua.globals().set("$CLASS", lua.create_proxy::<$CLASS>()?)?;\n'
local MAIN = "fn main() -> mlua::Result<()> {\n    time_install(%s)\n}\n"

write("src/bin/unbound_rust.rs", HOST, MAIN:format("|_| Ok(())"))

write("src/bin/with_ours.rs", "use tolua_runtime::{Bindings, LuaClass, lua_methods};\n", HOST, each_class([[
#[derive(LuaClass, Default)]
struct $CLASS { level: f64, count: u32, name: String }

#[lua_methods]
impl $CLASS {
    pub fn new() -> Self { Self::default() }
$METHODS}

]], "    pub fn @rust { @rust_body }\n"),
  MAIN:format("|lua| Bindings::new()" .. each_class(".class::<$CLASS>()") .. ".install(lua)"))

write("src/bin/with_mlua.rs", HOST, each_class([[
#[derive(mlua::UserData, Default)]
struct $CLASS { #[lua(skip)] level: f64, #[lua(skip)] count: u32, #[lua(skip)] name: String }

#[mlua::userdata_impl]
impl $CLASS {
    #[lua(infallible)] pub fn new() -> Self { Self::default() }
$METHODS}

]], "    #[lua(infallible)] pub fn @rust { @rust_body }\n"),
  MAIN:format("|lua| {\n" .. each_class(MLUA_INSTALL) .. "Ok(()) }"))

write("engine.h", "#include <string>\n\n", each_class([[
class $CLASS {
    double level = 0;
    unsigned int count = 0;
    std::string name;

  public:
$METHODS};

]], "    @cpp { @cpp_body }\n"))

write("engine.pkg", '$#include "engine.h"\n\n', each_class([[
class $CLASS {
    $CLASS();
    ~$CLASS();
$METHODS};

]], "    @cpp;\n"))
