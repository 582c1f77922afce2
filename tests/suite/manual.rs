//! The samples that the doctests cannot check: the README's must be the quickstart, and the tutorial's need files.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

mod tutorial {
    include!("../../docs/tutorial.rs");

    #[test]
    #[ignore = "`run_tutorial` starts it, in a project's folder"]
    fn program() -> ExitCode {
        main()
    }
}

/// The tutorial's code blocks in one language.
fn blocks(language: &str) -> Vec<&'static str> {
    let fenced = TUTORIAL.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Runs the tutorial's program in a new project that has this script.
fn run_tutorial(project: &str, script: &str) -> Output {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial").join(project);
    if project.exists() {
        fs::remove_dir_all(&project).unwrap();
    }
    fs::create_dir_all(project.join("scripts")).unwrap();
    fs::write(project.join("scripts/main.lua"), script).unwrap();
    let mut suite = Command::new(std::env::current_exe().unwrap());
    suite.args(["--exact", "manual::tutorial::program", "--ignored", "--nocapture"]);
    suite.current_dir(project).output().unwrap()
}

fn as_saved_on_windows(script: &str) -> String {
    format!("\u{feff}{}", script.replace('\n', "\r\n"))
}

#[test]
fn the_readme_shows_the_quickstart() {
    let (_, code) = include_str!("../../examples/quickstart.rs").split_once("use tolua_runtime").unwrap();
    assert!(include_str!("../../README.md").contains(code));
}

#[test]
fn the_tutorial_shows_its_whole_program() {
    assert_eq!(blocks("rust").join("\n"), include_str!("../../docs/tutorial.rs"));
}

/// `.ci/editor` goes on to check the project `plain` with the language server.
#[test]
fn the_tutorial_prints_what_it_says() {
    let script = blocks("lua").concat();
    for (project, script) in [("windows", as_saved_on_windows(&script)), ("plain", script)] {
        let output = run_tutorial(project, &script);
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && printed.contains(blocks("text")[0]), "{output:?}");
    }
}

#[test]
fn the_tutorials_mistake_gives_the_error_that_it_shows() {
    let script = blocks("lua").concat().replace("Spot(1, 2)", r#"Spot(1, "far")"#);
    let output = run_tutorial("mistaken", &as_saved_on_windows(&script));
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && printed.contains(blocks("text")[1]), "{output:?}");
}
