//! What `docs/vms.md` says of Luau, in states that have only what mlua gives them.

use tolua_runtime::memory::run_finalizers;
use tolua_runtime::mlua::UserData;
use tolua_runtime::prelude::*;

use crate::engine::{Widget, alive, logged};
use crate::support::{eval, expecting, run};

#[derive(LuaClass, Default, Clone)]
struct Spot {
    pub x: f64,
}

#[derive(LuaClass, Default)]
struct Room {
    pub door: Spot,
    pub numbers: Vec<i32>,
    pub scores: std::collections::BTreeMap<String, i32>,
}

#[lua_methods]
impl Room {
    #[lua(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn count() -> usize {
        alive("Room")
    }

    pub fn width(&self) -> f64 {
        self.door.x
    }

    pub fn visits(room: Obj<Room>) -> impl Iterator<Item = f64> {
        std::iter::repeat_with(move || room.borrow().door.x)
    }

    pub fn sort(numbers: &mut Vec<i32>) {
        numbers.sort_unstable();
        numbers.dedup();
    }
}

#[lua_module]
mod level {
    pub static LIVES: std::sync::atomic::AtomicI32 = std::sync::atomic::AtomicI32::new(3);
}

fn bindings() -> Bindings {
    Bindings::new().class::<Room>().class::<Widget>().module::<level::LuaModule>().class_helpers()
}

#[test]
fn a_state_from_elsewhere_is_refused() {
    drop(new_lua());
    let refusal = bindings().install(&Lua::new()).unwrap_err().to_string();
    assert!(refusal.contains("tolua_runtime::new_lua"), "{refusal}");
}

#[test]
fn garbage_is_dropped_at_the_next_native_call_or_when_the_host_asks() {
    let lua = expecting(&bindings());
    run(&lua, "kept = Room()");
    let steps: [&dyn Fn(); 3] =
        [&|| run(&lua, "eq(Room.count(), 1)"), &|| run(&lua, "kept:width()"), &|| run_finalizers(&lua).unwrap()];
    for step in steps {
        run(&lua, "Room()");
        lua.gc_collect().unwrap();
        assert_eq!(alive("Room"), 2);
        step();
        assert_eq!(alive("Room"), 1);
    }
}

#[test]
fn a_peer_or_a_view_that_refers_to_its_object_leaks_nothing() {
    let lua = expecting(&bindings());
    run(&lua, "seen = setmetatable({}, {__mode = 'v'}) local a = Room() a.me, a.door.room, seen[1] = a, a, a");
    run(&lua, "collectgarbage() eq(Room.count(), 0) collectgarbage() eq(seen[1], nil)");
}

#[test]
fn a_peer_that_is_set_while_the_collector_marks_survives() {
    run(
        &expecting(&bindings()),
        r"
        local rooms = {}
        for i = 1, 200 do rooms[i] = Room() end
        for round = 1, 100 do
          for i, room in rooms do
            if round > 1 then eq({room.note[1], room.door.note[1]}, {round - 1, i}) end
            tolua.setpeer(room, {note = {round}})
            room.door.note = {i}
            if i % 20 == 0 then collectgarbage('step', 1) end
          end
        end
        ",
    );
}

#[test]
fn a_weak_table_keeps_a_dead_object_for_one_more_cycle() {
    let lua = expecting(&bindings());
    run(&lua, "cache = setmetatable({Room()}, {__mode = 'v'})");
    run(&lua, "collectgarbage() assert(cache[1] and tolua.isnull(cache[1]))");
    run(&lua, "collectgarbage() eq(cache[1], nil)");
}

#[test]
fn a_handle_may_be_dropped_inside_the_collector_or_while_the_state_closes() {
    struct Holder(#[expect(dead_code, reason = "it is only dropped")] Obj<Widget>);
    impl UserData for Holder {}
    let lua = expecting(&bindings());
    let hold = |name: &str| {
        let script = format!("local w = Widget('{name}') w.me, w.onClick = w, function() return 1 end return w");
        lua.create_userdata(Holder(eval(&lua, &script))).unwrap()
    };
    drop(hold("early"));
    lua.globals().set("late", hold("late")).unwrap();
    crate::engine::collect(&lua);
    assert_eq!(logged(), "drop early with 0");
    drop(lua);
    assert_eq!(logged(), "drop late with 0");
}

#[test]
fn an_unfinished_iterator_is_dropped_when_collected_or_when_the_state_closes() {
    let lua = expecting(&bindings());
    run(&lua, "kept = Room():visits() eq({kept(), Room():visits()()}, {0, 0})");
    crate::engine::collect(&lua);
    assert_eq!(alive("Room"), 1);
    drop(lua);
    assert_eq!(alive("Room"), 0);
}

#[test]
fn a_view_is_its_own_iterator() {
    let script = "local room = Room() room.numbers = {5, 6}
        eq(steps(room.numbers), {{1, 5}, {2, 6}}) fails(function() pairs(room.numbers) end, 'table expected')";
    run(&expecting(&bindings()), script);
}

#[test]
fn frozen_tables_give_errors() {
    run(
        &expecting(&bindings()),
        r"
        local room = Room()
        tolua.setpeer(room, table.freeze({}))
        fails(function() room.note = 1 end, 'readonly')
        fails(function() Room.sort(table.freeze({2, 1})) end, 'const table')
        fails(function() tolua.inherit(table.freeze({}), room) end, 'readonly')
        table.freeze(rawget(Room, 'tolua_ubox'))
        fails(function() Room() end, 'readonly')
        eq(room:width(), 0)
        ",
    );
}

const PLAY: &str = "
    local Hall = class('Hall', function() return Room() end)
    function Hall:double() return self:width() * 2 end
    local hall = Hall.new()
    hall.door.x, hall.note = 2, 1
    return coroutine.wrap(function() return hall:double() + hall.note end)()";

#[test]
fn a_sandbox_freezes_the_classes_and_not_their_objects() {
    let lua = expecting(&bindings());
    lua.sandbox(true).unwrap();
    assert_eq!(eval::<i32>(&lua, PLAY), 5);
    run(&lua, "fails(function() Room.width = nil end, 'readonly') fails(function() Room.new2 = 1 end, 'readonly')");
    crate::engine::collect(&lua);
    assert_eq!(alive("Room"), 0);
}

/// Luau would read each of these paths once, as it loads the chunk.
#[test]
fn a_sandbox_takes_no_field_or_variable_for_a_constant() {
    for path in ["level.lives", "room.door.x", "room.note", "scores.best"] {
        let lua = expecting(&bindings());
        run(&lua, "room = Room() room.note = 1 scores = room.scores scores.best = 1");
        lua.sandbox(true).unwrap();
        let lose_one = format!("local before = {path} {path} = before - 1 return before - {path}");
        assert_eq!(eval::<i32>(&lua, &lose_one), 1, "{path}");
    }
}

#[test]
fn a_sandboxed_state_takes_bindings_in_an_environment() {
    let lua = new_lua();
    lua.sandbox(true).unwrap();
    let environment = lua.create_table().unwrap();
    environment.set_metatable(Some(lua.create_table_from([("__index", lua.globals())]).unwrap())).unwrap();
    bindings().install_into(&lua, &environment).unwrap();
    assert_eq!(lua.load(PLAY).set_environment(environment).eval::<i32>().unwrap(), 5);
    run(&lua, "assert(Room == nil)");
}
