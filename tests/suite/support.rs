//! What the test modules share.

#[path = "../../examples/fixture/host.rs"]
mod host;

use std::path::{Path, PathBuf};

use tolua_runtime::LuaType;
use tolua_runtime::mlua::{FromLuaMulti, Function, Table};
use tolua_runtime::prelude::*;

pub use self::host::standard_lua;

/// Whether the VM has 64-bit integers, and a `table` library that honours metamethods.
pub const SINCE_LUA_53: bool = cfg!(any(feature = "lua53", feature = "lua54", feature = "lua55"));

/// A path below `tests/`.
pub fn test_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// A state with the bindings, in which `require("check")` finds the case runner.
pub fn state(bindings: &Bindings) -> Lua {
    let lua = standard_lua().unwrap();
    bindings.install(&lua).unwrap();
    let package: Table = lua.globals().get("package").unwrap();
    package.set("path", test_file("fixture/?.lua")).unwrap();
    lua
}

/// A state with the bindings and the assertions of `expect.lua`.
pub fn expecting(bindings: &Bindings) -> Lua {
    let lua = new_lua();
    lua.load(include_str!("expect.lua")).set_name("@tests/suite/expect.lua").exec().unwrap();
    lua.globals().set("SINCE_LUA_53", SINCE_LUA_53).unwrap();
    bindings.install(&lua).unwrap();
    lua
}

/// The same, for one class or module.
pub fn with<T: LuaType>() -> Lua {
    expecting(&Bindings::new().class::<T>())
}

/// Runs a script and gives its results. Its errors point into the calling file.
#[track_caller]
pub fn eval<R: FromLuaMulti>(lua: &Lua, script: &str) -> R {
    let caller = std::panic::Location::caller();
    // rustfmt starts a script of several lines two lines below the call.
    let lines_before = caller.line() as usize - 1 + if script.starts_with('\n') { 2 } else { 0 };
    match lua.load("\n".repeat(lines_before) + script).set_name(format!("@{}", caller.file())).call(()) {
        Ok(results) => results,
        Err(error) => panic!("{error}"),
    }
}

/// Runs a script.
#[track_caller]
pub fn run(lua: &Lua, script: &str) {
    eval::<()>(lua, script);
}

/// The fixture's files of cases, as paths below `tests/`.
pub fn case_files() -> Vec<String> {
    let contract = std::fs::read_dir(test_file("fixture/contract")).unwrap();
    let mut files: Vec<_> =
        contract.map(|file| format!("fixture/contract/{}", file.unwrap().file_name().display())).collect();
    files.sort();
    assert!(files.len() >= 12, "the contract's case files are missing");
    files.push("fixture/cases.lua".to_owned());
    files
}

/// Runs a file of cases, which ends by raising if any failed.
#[track_caller]
pub fn run_cases(lua: &Lua, path: &str) {
    // Through Rust's `println!`, so that a failing test shows the cases that failed.
    let print = lua.create_function(|_, line: String| {
        println!("{line}");
        Ok(())
    });
    lua.globals().set("print", print.unwrap()).unwrap();
    let dofile: Function = lua.globals().get("dofile").unwrap();
    if let Err(error) = dofile.call::<()>(test_file(path)) {
        panic!("{path}: {error}");
    }
}
