std = "max"
max_line_length = 120
exclude_files = { "**/target" }

-- What the fixture binds. Scripts patch its classes and modules.
local fixture = {
  "BLEND_ADD", "BLEND_ALPHA", "Button", "Counter", "Grid", "MAX_DEPTH", "Node", "ORIGINAL_TOLUA", "Sprite", "SubGrid",
  "Vec2", "frame", "lockedNode", "tolua", "ui", "world",
}
files["tests/fixture"] = { globals = fixture }
files["benches"] = {
  globals = fixture,
  read_globals = {
    "Actor", "Body", "Crowd", "Store", "Tree", "Wide", "class", "emptyCFunction",
    "Level1", "Level2", "Level3", "Level4", "Level5", "Level6", "Level7", "Level8",
  },
}
-- Shared with the original's fixture, and kept as it is there.
files["tests/fixture/cases.lua"] = { ignore = { "212", "311", "631" } }

files["tests/hygiene"] = {
  globals = {
    "Atlas", "Generated", "Hollow", "Image", "IntRing", "Layers", "Lists", "Packed", "Parentheses", "Range", "Raw", "Span",
    "Texture", "Unit", "answer", "cc", "empty", "generated", "mod", "tolua",
  },
}
files["tests/suite"] = { globals = { "count", "eq", "fails", "gc", "plain", "steps", "tolua", "xy" } }
files["tests/suite/lookups.lua"] = { read_globals = { "High", "Low", "Middle" } }
files["tests/suite/edits.lua"] = { read_globals = { "Chest", "Gem", "Point", "SINCE_LUA_53" } }
files["tests/suite/soak.lua"] = { read_globals = { "Counted", "Part" } }
files["tests/faults"] = {
  self = false,
  globals = {
    "Animal", "Dog", "Image", "Item", "Point", "Tree", "Unit", "class", "clone", "collect_cycles", "live", "tolua",
  },
}
files["tests/module"] = {
  globals = {
    "FIRST", "LAST", "OPEN", "OWNED", "Witness", "cc", "class", "eq", "fails", "frame", "gc", "iskindof", "missing",
    "open_late", "paused", "rival", "scores", "tolua", "xy",
  },
}
-- Luau lacks these, so its host supplies them.
files["examples/fixture/luau_host.lua"] = { globals = { "collectgarbage", "dofile", "io", "package", "require" } }
files["tests/safety"] = { globals = { "Actor", "Node", "Sprite", "tolua" } }
files["tests/stubs"] = {
  globals = { "VERSION", "cc", "class", "clone", "frame", "handler", "iskindof", "math", "tolua", "ui" },
}
-- Definitions have no bodies, so nothing in them is used.
files["tests/stubs/expected"] = { unused = false }
files["tests/stubs/mistakes.lua"] = { ignore = { "221" } }
