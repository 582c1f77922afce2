//! Decides whether the runtime may read the VM's memory: only where the source is known and has been tested.

use std::env::var;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(direct_reads, jit_glue, change_marks)");
    println!("cargo::rerun-if-changed=build.rs");
    let has = |feature: &str| var(format!("CARGO_FEATURE_{feature}")).is_ok();
    let target_is = |key: &str, value: &str| var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|it| it == value);
    let layout_is_known = ((has("LUA51") || has("LUA54")) && target_is("POINTER_WIDTH", "64"))
        || (has("LUAJIT") && target_is("ARCH", "x86_64"));
    if layout_is_known && has("VENDORED") && !has("C_API_ONLY") {
        println!("cargo::rustc-cfg=direct_reads");
        if has("LUA51") {
            println!("cargo::rustc-cfg=change_marks");
        }
        if has("LUAJIT") && target_is("FAMILY", "unix") {
            println!("cargo::rustc-cfg=jit_glue");
        }
    }
}
