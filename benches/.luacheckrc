std = "max"
globals = { "Node", "world" }
read_globals = {
  "Actor", "Button", "Counter", "Grid", "Sprite", "Store", "Vec2", "Wide", "class", "emptyCFunction",
  "Level1", "Level2", "Level3", "Level4", "Level5", "Level6", "Level7", "Level8",
}
