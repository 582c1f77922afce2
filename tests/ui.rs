//! What the compiler says about each misuse. `TRYBUILD=overwrite cargo test --test ui` rewrites the snapshots.

// The messages are the same for every VM.
#![cfg(feature = "lua54")]

#[test]
fn each_misuse_gets_its_message() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/*/*.rs");
    cases.compile_fail(if cfg!(feature = "async") { "tests/ui/async/on/*.rs" } else { "tests/ui/async/off/*.rs" });
}

#[cfg(feature = "send")]
#[test]
fn a_class_that_cannot_be_shared_gets_one_message() {
    trybuild::TestCases::new().compile_fail("tests/ui/send/on/*.rs");
}
