use std::process::ExitCode;
use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value)]
struct Spot { pub x: i32, pub y: i32 }

#[lua_methods]
impl Spot {
    pub fn new(x: i32, y: i32) -> Self { Self { x, y } }
}

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(scoped)]
enum Mood { #[default] Calm, Hungry }

#[derive(LuaClass, Default)]
struct Animal {
    pub spot: Spot,
    pub mood: Mood,
    pub on_fed: Option<Callback<u32>>,
}

#[lua_methods]
impl Animal {
    #[lua(virtual)]
    pub fn sound(&self) -> String { "...".into() }

    /// Calms it, and then calls `on_fed`.
    pub fn feed(this: &Obj<Self>, grains: u32) -> Result<()> {
        this.try_borrow_mut()?.mood = Mood::Calm;
        let on_fed = this.try_borrow()?.on_fed.clone();
        on_fed.map_or(Ok(()), |callback| callback.call(grains))
    }
}

#[derive(LuaClass, Default)]
struct Hen { #[lua(base)] animal: Animal, pub eggs: u32 }

#[lua_methods]
impl Hen {
    pub fn new() -> Self { Self::default() }

    #[lua(override)]
    pub fn sound(&self) -> String { "cluck ".repeat(self.eggs as usize) + "cluck" }
}

type Herd = Vec<Obj<Animal>>;

#[lua_module]
mod farm {
    use super::{Animal, Herd, Lua, Obj};

    pub fn add(lua: &Lua, animal: Obj<Animal>) { lua.app_data_mut::<Herd>().unwrap().push(animal) }
}

fn run(path: &str) -> Result<(), Box<dyn std::error::Error>> {
    let bindings = Bindings::new().class::<Hen>().module::<farm::LuaModule>().class_helpers();
    bindings.write_stubs("scripts/types")?;
    let lua = new_lua();
    lua.set_app_data(Herd::new());
    bindings.install(&lua)?;

    let source = std::fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}"))?;
    // Some editors write a byte-order mark, which `load` may refuse. The `@` marks a file's name, for errors.
    lua.load(source.trim_start_matches('\u{feff}')).set_name(format!("@{path}")).exec()?;

    let herd = lua.app_data_ref::<Herd>().unwrap().clone();
    for animal in herd {
        animal.feed(2)?;
        let Spot { x, y } = animal.try_borrow()?.spot;
        println!("{x},{y}: {}", animal.sound()?);
    }
    Ok(())
}

// A `main` that returned the error would print its traceback on one line.
fn main() -> ExitCode {
    let Err(error) = run("scripts/main.lua") else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::FAILURE
}
