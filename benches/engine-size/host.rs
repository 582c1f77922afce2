/// Prints the milliseconds that `install` takes, and checks the binding.
fn time_install(install: impl FnOnce(&mlua::Lua) -> mlua::Result<()>) -> mlua::Result<()> {
    let lua = mlua::Lua::new();
    let start = std::time::Instant::now();
    install(&lua)?;
    println!("{}", start.elapsed().as_secs_f64() * 1e3);
    lua.load(std::fs::read("check.lua")?).exec()
}
