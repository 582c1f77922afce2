-- Starfall: drag to steer. The ship fires by itself. Let no raider past.
-- luacheck: read globals cc

cc.Director:getInstance():runWithScene(require("battle").new())
