//! What the test modules share.

use std::path::{Path, PathBuf};

use tolua_runtime::mlua::{Function, Table};
use tolua_runtime::prelude::*;

/// A path below `tests/`.
pub fn test_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// A state with the bindings, in which `require("check")` finds the case runner.
pub fn state(bindings: &Bindings) -> Lua {
    let lua = Lua::new();
    bindings.install(&lua).unwrap();
    let package: Table = lua.globals().get("package").unwrap();
    package.set("path", test_file("fixture/?.lua")).unwrap();
    lua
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
