local two, three = Span(2), Span(3)
assert((two + three).length == 5 and (three - two) == Span.UNIT and (two + {}).length == 3)
assert((two * 2).length == 4 and (3 * two).length == 6 and (two / 2).length == 1 and (three % 2).length == 1)
assert((-two).length == -2 and two < three and two <= two and tostring(two) == "2 long")
assert(two:doubled().length == 4 and two.spare == 0)
two[0] = 7
assert(two[0] == 7)

local node = cc.Node()
node.zOrder = 1
node.slots[0] = 5
assert(node.changes == 11 and node.depth == 1)
node.depth = 2
node[1] = 4
assert(node[1] == 4 and #node == 3 and node:sink():sink(1, 1).depth == 6 and node:sink(cc.Node()).depth == 1)
local sum = 0
for level in node:sink(2):levels() do sum = sum + level end
for slot in node:eachSlot() do sum = sum + slot end
assert(sum == 8)
assert(cc.Node.ALIGN_LEFT == 0 and cc.Node.ALIGN_FAR == 4 and cc.Node.plain == nil)

local log = {}
assert(node:handle({ type = "moved", to = { X = 1, y = 2 } }, log).to.X == 3 and log[1] == 3)
assert(node:handle({ type = "key", value = 9 }, log).value == 9 and node:handle("quit", log).type == "quit")

local image = Image()
assert(tolua.type(image) == "cc::Image" and image:stretch(2):stretch(3).__Span__.length == 6)
assert(rawequal(Image.as_node(image), image) and not pcall(function() image.unknown = 1 end))

assert(Texture and #IntRing(1).value == 2 and Range(1, 4)["end"] == 4)

local atlas = Atlas:create(2)
assert(atlas:getReferenceCount() == 1 and atlas:measure(3) == 19 and atlas.page_counts[1] == 2)
function atlas.area(_, side) return side end
atlas:watch(function(key, lent) lent[key] = 7 end)
assert(atlas:measure(3) == 4 and atlas:ask_depth() == 7)

local world = cc.World
world.frameCount = 3
assert(world.LIMIT == 9 and world.frameCount == 3 and world.seed == 5 and world.Season.Autumn == 1)
assert(world.sameLayers(Layers.ON_SKY) == 2 and world.forces.gravity() == 10 and world.internals == nil)
assert(answer == 42)
