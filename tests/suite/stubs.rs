//! Editor stubs and the API reference. Run with `UPDATE_EXPECTED=1` to accept new output.

#[path = "../stubs/api.rs"]
mod api;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tolua_runtime::mlua::{Table, Value};
use tolua_runtime::prelude::*;

use crate::support::{run, run_cases, state, test_file};

fn files_in(folder: &Path) -> BTreeMap<String, String> {
    let files = fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
    files.map(|it| (it.file_name().into_string().unwrap(), fs::read_to_string(it.path()).unwrap())).collect()
}

/// A folder that does not exist yet.
fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stubs").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    folder
}

#[test]
fn the_output_is_as_checked_in() {
    let (bindings, folder, page) = (api::bindings(), test_file("stubs/expected"), test_file("stubs/reference.md"));
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        bindings.write_stubs(&folder).unwrap();
        bindings.write_reference(&page).unwrap();
    }
    let (stubs, expected) = (bindings.stubs().unwrap(), files_in(&folder));
    assert_eq!(stubs.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    stubs.iter().for_each(|(name, text)| assert_eq!(*text, expected[name], "{name}"));
    assert_eq!(bindings.reference().unwrap(), fs::read_to_string(page).unwrap());
}

#[test]
fn the_order_of_adding_changes_nothing() {
    let one = Bindings::new().class::<api::Sprite>().class::<api::Label>();
    let other = Bindings::new().class::<api::Label>().class::<api::Vec2>().class::<api::Sprite>();
    assert_eq!(one.stubs().unwrap(), other.stubs().unwrap());
    assert_eq!(one.reference().unwrap(), other.reference().unwrap());
}

#[test]
fn stubs_load_as_lua() {
    let lua = new_lua();
    for bindings in [api::bindings(), crate::fixture::bindings(), Bindings::new().class::<crate::engine::Widget>()] {
        for (name, text) in bindings.stubs().unwrap() {
            lua.load(text).set_name(name).into_function().unwrap();
        }
    }
}

#[test]
fn the_sample_script_runs() {
    run_cases(&state(&api::bindings()), "stubs/correct.lua");
}

#[test]
fn the_built_in_functions_are_those_that_get_installed() {
    fn names(table: &Table) -> Vec<String> {
        let mut names: Vec<_> = table.pairs::<String, Value>().map(|pair| pair.unwrap().0).collect();
        names.sort();
        names
    }
    let lua = new_lua();
    for bindings in [Bindings::new(), Bindings::new().class_helpers()] {
        let (installed, declared) = (lua.create_table().unwrap(), lua.create_table().unwrap());
        bindings.install_into(&lua, &installed).unwrap();
        for text in bindings.stubs().unwrap().into_values() {
            lua.load(text).set_environment(declared.clone()).exec().unwrap();
        }
        assert_eq!(names(&declared), names(&installed));
        assert_eq!(names(&declared.get("tolua").unwrap()), names(&installed.get("tolua").unwrap()));
    }
}

#[test]
fn rewriting_deletes_stale_stubs_and_nothing_else() {
    let folder = scratch("rewriting");
    api::bindings().write_stubs(&folder).unwrap();
    let copy = fs::read_to_string(folder.join("cc.Node.d.lua")).unwrap();
    fs::write(folder.join("cc.Node.d.lua"), copy.replace('\n', "\r\n")).unwrap();
    let own = [("mine.d.lua", "---@meta\n"), ("empty.d.lua", ""), ("cc.Node.d.lua.bak", copy.as_str())];
    own.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    fs::create_dir(folder.join("folder.d.lua")).unwrap();
    let modified = || fs::metadata(folder.join("tolua.d.lua")).unwrap().modified().unwrap();
    let before = modified();

    Bindings::new().write_stubs(&folder).unwrap();
    let mut expected = Bindings::new().stubs().unwrap();
    expected.extend(own.map(|(name, text)| (name.to_owned(), text.to_owned())));
    assert_eq!(files_in(&folder), expected);
    assert!(folder.join("folder.d.lua").is_dir());
    assert_eq!(modified(), before);
}

#[test]
fn a_file_of_the_users_is_never_replaced() {
    let folder = scratch("occupied");
    api::bindings().write_stubs(&folder).unwrap();
    fs::write(folder.join("tolua.d.lua"), "-- Mine.\n").unwrap();
    let before = files_in(&folder);
    let error = Bindings::new().write_stubs(&folder).unwrap_err().to_string();
    assert!(error.contains("tolua.d.lua' is not a generated stub"), "{error}");
    assert_eq!(files_in(&folder), before);
}

#[test]
fn a_failure_to_write_names_the_path() {
    let page = scratch("failing").join("docs/api.md");
    Bindings::new().write_reference(&page).unwrap();
    let error = Bindings::new().write_stubs(&page).unwrap_err().to_string();
    assert!(error.contains("cannot create") && error.contains("api.md"), "{error}");
}

#[test]
fn names_that_would_collide_are_told_apart() {
    #[derive(LuaClass)]
    #[lua(type_name = "a::B")]
    struct Respelt;
    #[derive(LuaClass)]
    #[lua(type_name = "a.B")]
    struct Exact;
    #[derive(LuaClass)]
    #[lua(type_name = "a.b")]
    struct Lower;
    #[derive(LuaClass)]
    #[lua(type_name = "Aux")]
    struct Device;

    let stubs = Bindings::new().class::<Respelt>().class::<Exact>().class::<Lower>().class::<Device>().stubs().unwrap();
    assert!(stubs["a.B.d.lua"].contains("---@class a.B\nExact = {}"));
    assert!(stubs["a.B_.d.lua"].contains("---@class a.B_\nRespelt = {}"));
    assert!(stubs["a.b__.d.lua"].contains("---@class a.b\nLower = {}"));
    assert!(stubs.contains_key("_Aux.d.lua"));
}

/// The declarations in the class's stub that are said to start at 0.
fn noted_as_from_zero(bindings: &Bindings, class: &str) -> Vec<String> {
    let stub = &bindings.stubs().unwrap()[&format!("{class}.d.lua")];
    stub.split("Starts at 0.\n").skip(1).map(|rest| rest.lines().next().unwrap().to_owned()).collect()
}

#[test]
fn a_property_that_is_an_array_says_that_it_starts_at_zero() {
    #[derive(LuaClass)]
    struct Quad([i32; 2]);

    #[lua_methods]
    impl Quad {
        #[lua(get)]
        fn corners(&self) -> [i32; 2] {
            self.0
        }
        #[lua(get)]
        fn edges(&self) -> &[i32] {
            &self.0
        }
    }

    let bindings = Bindings::new().class::<Quad>();
    assert_eq!(noted_as_from_zero(&bindings, "Quad"), ["---@field corners integer[]"]);

    let lua = state(&bindings);
    lua.globals().set("quad", Quad([4, 5])).unwrap();
    run(&lua, "assert(quad.corners[0] == 4 and quad.edges[1] == 4)");
}

#[test]
fn a_property_says_that_it_starts_at_zero() {
    #[derive(LuaClass)]
    #[lua(index_base = 0)]
    struct Board;

    #[lua_methods]
    impl Board {
        pub const SIZES: [u32; 1] = [8];

        #[lua(get)]
        fn scores(&self) -> Vec<i32> {
            vec![1]
        }
        #[lua(get)]
        fn title(&self) -> String {
            String::new()
        }
        #[lua(get)]
        fn sides(&self) -> Vec<&'static str> {
            vec!["white"]
        }
        #[lua(geti)]
        fn row(&self, index: i32) -> Option<Vec<i32>> {
            (index > 0).then(|| vec![index])
        }
    }

    let bindings = Bindings::new().class::<Board>();
    assert_eq!(
        noted_as_from_zero(&bindings, "Board"),
        ["---@field scores integer[]", "---@field [integer] integer[]|nil"]
    );

    let lua = state(&bindings);
    lua.globals().set("board", Board).unwrap();
    run(
        &lua,
        "assert(board.scores[0] == 1 and board[2][0] == 2 and Board.SIZES[1] == 8 and board.sides[1] == 'white')",
    );
}
