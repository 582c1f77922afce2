//! The example engine plays its own game, and others.

#[path = "../examples/scene/engine/mod.rs"]
mod engine;

use std::path::{Path, PathBuf};

use engine::{Engine, Input, Vec2};
use tolua_runtime::memory::live_objects;

fn start(script: impl AsRef<Path>) -> Engine {
    let engine = Engine::new(960, 640).unwrap();
    engine.run_script(&Path::new(env!("CARGO_MANIFEST_DIR")).join(script)).unwrap_or_else(|error| panic!("{error}"));
    engine
}

/// Writes files to a folder of this test's own.
fn folder(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scene").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|(file, text)| std::fs::write(folder.join(file), text).unwrap());
    folder
}

fn check_battle(engine: &Engine, name: &str, field: &str, expected: u32) {
    let script = format!("local it = cc.Director:getInstance():getRunningScene().{field} assert(it == {expected}, it)");
    engine.run_script(&folder(name, &[("check.lua", &script)]).join("check.lua")).unwrap();
}

/// The state is still open, so nothing has been freed by closing it.
fn assert_only_the_singletons_outlive_the_scene(mut engine: Engine) {
    engine.shut_down().unwrap();
    assert_eq!(Vec::from_iter(live_objects()), [("cc.Director", 1), ("cc.EventDispatcher", 1), ("cc.Scheduler", 1)]);
    drop(engine);
    assert!(live_objects().is_empty());
}

#[test]
fn the_game_reaches_its_score_and_leaves_nothing_alive() {
    let mut engine = start("examples/scene/game/main.lua");
    engine.play(600, &Input::Sweep).unwrap();
    check_battle(&engine, "score", "score", 490);
    assert!(engine.render().unwrap().pixels().iter().any(|pixel| pixel.green() == 255));
    assert_only_the_singletons_outlive_the_scene(engine);
}

#[test]
fn an_idle_player_loses_and_a_tap_starts_again() {
    let mut engine = start("examples/scene/game/main.lua");
    engine.play(1200, &Input::Taps(Vec::new())).unwrap();
    check_battle(&engine, "idle", "shields", 0);
    engine.play(2, &Input::Taps(vec![(0, Vec2::default())])).unwrap();
    check_battle(&engine, "idle", "shields", 5);
    assert_only_the_singletons_outlive_the_scene(engine);
}

#[test]
fn the_api_behaves_as_cocos_scripts_expect() {
    let mut engine = start("tests/scene/api.lua");
    engine.play(600, &Input::Sweep).unwrap_or_else(|error| panic!("{error}"));
    assert!(engine.has_ended());
    assert_only_the_singletons_outlive_the_scene(engine);
}

#[test]
fn files_may_have_a_byte_order_mark_and_crlf() {
    let main = "\u{feff}#!/usr/bin/lua\r\nassert(require('text') == 'a\\nb')\r\nassert(not pcall(require, 'absent'))";
    start(folder("marks", &[("main.lua", main), ("text.lua", "\u{feff}return [[a\r\nb]]\r\n")]).join("main.lua"));
}

#[test]
fn an_error_in_a_handler_has_its_line_and_traceback() {
    let main = "cc.Director:getInstance():getScheduler():scheduleScriptFunc(function()\r\nerror('boom') end, 0, false)";
    let error = start(folder("error", &[("main.lua", main)]).join("main.lua")).frame(None).unwrap_err().to_string();
    assert!(error.contains("main.lua:2: boom") && error.contains("stack traceback"), "{error}");
}

#[test]
fn a_sprite_shows_its_file_the_right_way_up() {
    let main = "local scene, sprite = cc.Scene:create(), cc.Sprite:create('half.png')
        sprite:setPosition(480, 320) scene:addChild(sprite) cc.Director:getInstance():runWithScene(scene)";
    let folder = folder("sprite", &[("main.lua", main)]);
    let mut image = tiny_skia::Pixmap::new(20, 20).unwrap();
    image.data_mut()[..20 * 10 * 4].fill(255);
    image.save_png(folder.join("half.png")).unwrap();
    let mut engine = start(folder.join("main.lua"));
    engine.frame(None).unwrap();
    let picture = engine.render().unwrap();
    assert_eq!([315, 325].map(|y| picture.pixel(480, y).unwrap().red()), [255, 0]);
}
