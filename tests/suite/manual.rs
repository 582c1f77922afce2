//! The doctests run the manual's samples. This sees that the README's is the example that it says it is.

#[test]
fn the_readme_shows_the_quickstart() {
    let (_, code) = include_str!("../../examples/quickstart.rs").split_once("use tolua_runtime").unwrap();
    assert!(include_str!("../../README.md").contains(code));
}
