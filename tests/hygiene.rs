//! Expansions depend on nothing in the user's scope, and trip no lint.

#![forbid(unsafe_code)]
#![deny(warnings, unused, unused_qualifications, unused_results, rust_2018_idioms, clippy::all, clippy::pedantic)]

#[path = "hygiene/odd_items.rs"]
mod odd_items;
#[path = "hygiene/shadowed.rs"]
mod shadowed;

use tolua_runtime::prelude::*;

fn run(bindings: &Bindings, script: &str) {
    let lua = new_lua();
    bindings.install(&lua).unwrap();
    if let Err(error) = lua.load(script).exec() {
        panic!("{error}");
    }
}

#[test]
fn every_option_works_with_the_standard_names_shadowed() {
    run(&shadowed::bindings(), include_str!("hygiene/shadowed.lua"));
}

#[test]
fn oddly_written_items_are_bound() {
    run(&odd_items::bindings(), include_str!("hygiene/odd_items.lua"));
}
