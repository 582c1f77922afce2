//! What the compiler says about each misuse. `TRYBUILD=overwrite cargo test --test ui` rewrites the snapshots.

// The messages are the same for every VM.
#![cfg(feature = "lua54")]

#[test]
fn each_misuse_gets_its_message() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}
