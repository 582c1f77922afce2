//! A class here derives from classes in a crate that knows the runtime by another name.

use tolua_runtime::prelude::*;
use tolua_test_renamed::{Actor, Entity, Place, engine};

#[derive(LuaClass, Default)]
struct Player {
    pub score: i64,
    #[lua(base)]
    actor: Actor,
}

#[lua_methods]
impl Player {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn heal(&mut self) {
        self.actor.health += 10;
    }
}

fn state() -> Lua {
    let lua = new_lua();
    Bindings::new().class::<Player>().module::<engine::LuaModule>().install(&lua).unwrap();
    lua
}

#[test]
fn scripts_reach_the_members_of_bases_in_another_crate() {
    let script = r#"
        local leader, follower = Player(), Player()
        leader:moveBy(2)
        leader:heal()
        leader:lead(follower)
        assert(leader.place.x == 2 and leader.health == 10 and leader.score == 0)
        assert(rawequal(leader:follower(), follower) and tolua.type(leader:follower()) == "Player")
        assert(engine.Entity.moveBy and engine.version() == 3)
    "#;
    state().load(script).exec().unwrap();
}

#[test]
fn handles_are_cast_to_and_from_bases_in_another_crate() {
    let lua = state();
    let player: Obj<Player> =
        lua.load("local p = Player() p.place = {x = 1, y = 2} p.score = 7 return p").eval().unwrap();
    let entity: Obj<Entity> = player.upcast();
    assert_eq!(entity.borrow().place, Place { x: 1.0, y: 2.0 });
    assert_eq!(entity.downcast::<Player>().unwrap().borrow().score, 7);
}
