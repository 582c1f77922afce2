//! `Obj`, `WeakObj` and `ConstObj`.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tolua_runtime::prelude::*;

use crate::support::{eval, run, with};

#[derive(LuaClass, Default)]
struct Unit {
    pub health: i32,
    pub ally: Option<Obj<Unit>>,
    pub leader: WeakObj<Unit>,
    pub model: Option<ConstObj<Unit>>,
    drops: Arc<AtomicU32>,
}

impl Drop for Unit {
    fn drop(&mut self) {
        self.drops.fetch_add(1, Relaxed);
    }
}

#[lua_methods]
impl Unit {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn heal(&mut self) {
        self.health += 1;
    }

    pub fn health_of(unit: &Self) -> i32 {
        unit.health
    }

    pub fn same(unit: Obj<Self>) -> Obj<Self> {
        unit
    }

    pub fn as_const(unit: &Obj<Self>) -> ConstObj<Self> {
        unit.to_const()
    }
}

#[derive(LuaClass, Default)]
struct Hero(#[lua(base)] Unit);

/// A handle, and the number of times that its value has been dropped.
fn counted() -> (Obj<Unit>, Arc<AtomicU32>) {
    let unit = Obj::<Unit>::default();
    let drops = Arc::clone(&unit.borrow().drops);
    (unit, drops)
}

#[test]
fn borrows_exclude_each_other_and_scripts() {
    let (lua, unit) = (with::<Unit>(), Obj::<Unit>::default());
    lua.globals().set("unit", &unit).unwrap();
    let reading = unit.borrow();
    assert!(unit.try_borrow().is_ok());
    assert!(!unit.try_borrow_mut().err().unwrap().is_dead());
    run(&lua, "eq(unit.health, 0) fails(function() unit:heal() end, 'heal', 'already borrowed')");
    drop(reading);
    unit.borrow_mut().health = 5;
    run(&lua, "unit:heal()");
    assert_eq!(unit.borrow().health, 6);
}

#[test]
fn a_peer_survives_while_rust_holds_the_object() {
    let lua = with::<Unit>();
    let from_lua: Obj<Unit> = eval(&lua, "local unit = Unit() unit.note = 'made by Lua' return unit");
    let from_rust = Obj::<Unit>::default();
    lua.globals().set("unit", &from_rust).unwrap();
    run(&lua, "unit.note = 'made by Rust' unit = nil gc()");
    lua.globals().set("units", [from_lua, from_rust]).unwrap();
    run(&lua, "gc() eq({units[1].note, units[2].note}, {'made by Lua', 'made by Rust'})");
}

#[test]
fn an_object_that_is_handed_over_dies_with_its_last_reference() {
    let (lua, (unit, drops)) = (with::<Unit>(), counted());
    let weak = unit.downgrade();
    lua.globals().set("unit", unit).unwrap();
    run(&lua, "gc() unit:heal()");
    assert_eq!(weak.upgrade().unwrap().borrow().health, 1);
    run(&lua, "unit = nil gc()");
    if cfg!(feature = "luau") {
        assert_eq!((drops.load(Relaxed), weak.upgrade()), (0, None));
        tolua_runtime::memory::run_finalizers(&lua).unwrap();
    }
    assert_eq!((drops.load(Relaxed), weak.upgrade()), (1, None));
}

#[test]
fn destroying_waits_for_the_last_borrow() {
    let (lua, (unit, drops)) = (with::<Unit>(), counted());
    lua.globals().set("unit", &unit).unwrap();
    let reading = unit.borrow();
    unit.destroy();
    assert_eq!((unit.is_alive(), drops.load(Relaxed), reading.health), (false, 0, 0));
    drop(reading);
    assert_eq!(drops.load(Relaxed), 1);
    assert!(unit.try_borrow().err().unwrap().is_dead());
    run(&lua, "eq(tolua.isnull(unit), true) fails(function() Unit.same(unit) end, 'has been destroyed')");
    drop((lua, unit));
    assert_eq!(drops.load(Relaxed), 1);
}

/// Its memory goes at once, so the next object is likely to have its address.
#[test]
fn a_deleted_object_is_not_taken_for_its_successor() {
    run(
        &with::<Unit>(),
        r#"
        collectgarbage("stop")
        local before = Unit:new()
        for turn = 1, 100 do
            before.mark = turn
            before:delete()
            local after = Unit:new()
            eq({ tolua.isnull(before), tolua.isnull(after), tolua.type(before), before == after }, { true, false, "Unit", false })
            assert(before.mark == nil and after.mark == nil and rawequal(Unit.same(after), after))
            fails(function() before:heal() end, "invalid 'self'")
            fails(function() before:delete() end, "invalid 'self'")
            collectgarbage(turn % 10 == 0 and "collect" or "stop")
            before = after
        end
        "#,
    );
}

#[test]
fn a_scripts_delete_reaches_rusts_handles() {
    let (lua, (unit, drops)) = (with::<Unit>(), counted());
    lua.globals().set("unit", &unit).unwrap();
    run(&lua, "unit:delete()");
    assert_eq!((unit.is_alive(), drops.load(Relaxed), unit.downgrade().upgrade()), (false, 1, None));
}

#[test]
fn casts_keep_identity_and_the_dynamic_type() {
    let (lua, hero) = (with::<Hero>(), Obj::<Hero>::default());
    let unit: Obj<Unit> = hero.upcast();
    assert_eq!((unit.downcast::<Hero>().as_ref(), unit.type_name()), (Some(&hero), "Hero"));
    assert_eq!(Obj::<Unit>::default().downcast::<Hero>(), None);
    lua.globals().set("unit", unit).unwrap();
    lua.globals().set("hero", hero).unwrap();
    run(&lua, "eq({unit, tolua.type(unit), Unit.same(hero)}, {hero, 'Hero', hero})");
    let refusal = lua.load("Unit()").eval::<Obj<Hero>>().unwrap_err().to_string();
    assert!(refusal.contains("is 'Unit'; 'Hero' expected"), "{refusal}");
}

#[test]
fn handles_are_fields() {
    run(
        &with::<Unit>(),
        r#"
        local unit = Unit()
        eq({unit.ally, unit.leader, unit.model}, {})
        local function populate()
          unit.ally, unit.leader = Unit(), Unit()
          unit.ally.note = "kept"
        end
        populate()
        gc()
        eq({unit.ally.note, unit.leader}, {"kept"})
        unit.leader, unit.model = unit.ally, unit.ally
        eq({unit.leader, unit.model}, {unit.ally, unit.ally})
        unit.ally:delete()
        eq({tolua.isnull(unit.ally), unit.leader}, {true})
        for _, field in ipairs({"ally", "leader", "model"}) do
          fails(function() unit[field] = 1 end, "value is 'number'", "Unit' expected.")
        end
        "#,
    );
}

#[test]
fn a_mutable_push_lifts_const_and_a_const_push_never_adds_it() {
    let (lua, unit) = (with::<Unit>(), Obj::<Unit>::default());
    lua.globals().set("unit", unit.to_const()).unwrap();
    run(
        &lua,
        r#"
        eq({tolua.type(unit), unit.health, Unit.health_of(unit)}, {"const Unit", 0, 0})
        fails(function() unit:heal() end, "argument #1 is 'const Unit'; 'Unit' expected.")
        fails(function() unit.health = 1 end, "const")
        fails(function() Unit.same(unit) end, "is 'const Unit'; 'Unit' expected.")
        "#,
    );
    assert_eq!(eval::<ConstObj<Unit>>(&lua, "return unit").try_borrow().unwrap().health, 0);
    lua.globals().set("again", &unit).unwrap();
    run(&lua, "unit:heal() eq({again, Unit.as_const(unit), tolua.type(unit)}, {unit, unit, 'Unit'})");
}

#[test]
fn a_handle_outlives_its_state_and_belongs_to_one_at_a_time() {
    let (first, second, (unit, drops)) = (with::<Unit>(), with::<Unit>(), counted());
    first.globals().set("unit", &unit).unwrap();
    let refusal = second.globals().set("unit", &unit).unwrap_err().to_string();
    assert!(refusal.contains("another Lua state"), "{refusal}");
    run(&first, "unit:heal()");
    drop(first);
    second.globals().set("unit", unit).unwrap();
    run(&second, "eq(unit.health, 1)");
    drop(second);
    assert_eq!(drops.load(Relaxed), 1);
}

#[test]
fn const_and_weak_handles_cast_and_compare_as_others_do() {
    use crate::engine::{Boss, Node, Sprite};

    let sprite = Obj::new(Sprite { node: Node::create("a".into()) });
    let (node, weak) = (sprite.to_const().upcast::<Node>(), sprite.downgrade());
    assert_eq!((node.borrow().name.as_str(), node.type_name()), ("a", "cc.Sprite"));
    assert!(node.downcast::<Sprite>().unwrap() == sprite && node.downcast::<Boss>().is_none());
    assert!(weak == node && sprite == weak && weak != WeakObj::<Node>::new() && weak.is_alive());
    sprite.destroy();
    assert!(!node.is_alive() && !weak.is_alive());
}

#[derive(LuaClass, Clone, Default, PartialEq, Debug)]
#[lua(table)]
struct Entry {
    rank: i32,
}

#[derive(LuaClass, Default)]
struct Roster {
    entries: Vec<Entry>,
}

#[lua_methods]
impl Roster {
    pub fn entries(this: &Obj<Self>) -> impl Iterator<Item = Entry> + use<> {
        this.borrow().entries.clone().into_iter()
    }

    #[lua(skip)]
    pub fn labelled<'a>(this: &Obj<Self>, label: &'a str) -> Option<impl Iterator<Item = (&'a str, Obj<Self>)>> {
        (!label.is_empty()).then(|| std::iter::once((label, this.clone())))
    }

    #[cfg(any())]
    pub fn absent(this: &Obj<Self>) -> impl Iterator<Item = Absent> {}
}

#[test]
fn a_method_on_a_handle_may_give_an_iterator_of_a_private_type() {
    let roster = Obj::new(Roster { entries: vec![Entry { rank: 2 }] });
    assert_eq!(roster.entries().collect::<Vec<_>>(), [Entry { rank: 2 }]);
    assert_eq!(roster.labelled("first").unwrap().next().unwrap().0, "first");
}
