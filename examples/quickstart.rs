//! The README's example: `cargo run --example quickstart`.

use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value)]
struct Vec2 {
    pub x: f64,
    pub y: f64,
}

#[derive(LuaClass, Default)]
struct Node {
    pub position: Vec2,
}

#[lua_methods]
impl Node {
    pub fn walk(&mut self, dx: f64, #[lua(default = 0.0)] dy: f64) {
        self.position.x += dx;
        self.position.y += dy;
    }
}

#[derive(LuaClass)]
struct Sprite {
    #[lua(base)]
    node: Node,
    pub image: String,
}

#[lua_methods]
impl Sprite {
    pub fn new(image: String) -> Self {
        Self { node: Node::default(), image }
    }
}

const SCRIPT: &str = r#"
    local Hero = class("Hero", function() return Sprite("hero.png") end)
    function Hero:jump() self:walk(0, 2) end

    local hero = Hero.new()
    hero.position.x = 10                 -- writes through to Rust
    hero.lives = 3                       -- kept in the object's peer
    hero:walk(1)
    hero:jump()
    assert(hero.position.x == 11 and hero.position.y == 2)
    print(tolua.type(hero), hero.image, hero.lives)
    assert(not pcall(hero.walk, hero, "far"))
    return hero
"#;

fn main() -> Result<()> {
    let lua = Lua::new();
    Bindings::new().class::<Sprite>().class_helpers().install(&lua)?;
    let hero: Obj<Node> = lua.load(SCRIPT).eval()?;
    println!("Rust sees the hero at x = {}", hero.borrow().position.x);
    Ok(())
}
