//! The model test, on choices that libFuzzer makes.

#![no_main]

#[path = "../tests/safety/model/mod.rs"]
mod model;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    model::run(choices);
});
