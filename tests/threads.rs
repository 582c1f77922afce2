//! With the `send` feature: states, handles and callbacks between threads. CI runs these under `ThreadSanitizer`.

#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "suite/support.rs"]
mod support;

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, mpsc};
use std::thread::{scope, spawn};

use mlua::UserData;
use support::{eval, run, with};
use tolua_runtime::lend;
use tolua_runtime::memory::collect_cycles;
use tolua_runtime::prelude::*;

/// Counts how many of its clones exist, and so how many units that were made from one have yet to be dropped.
type Token = Arc<()>;

#[derive(LuaClass, Default)]
struct Unit {
    pub health: i32,
    pub squad: Vec<Obj<Unit>>,
    pub on_hit: Option<Callback<i32, i32>>,
    token: Token,
}

#[lua_methods]
impl Unit {
    pub fn recruit(&self) -> Self {
        Self { token: self.token.clone(), ..Self::default() }
    }

    pub fn heal(&mut self, amount: i32) {
        self.health += amount;
    }

    pub fn countdown(&self) -> impl Iterator<Item = i32> + 'static {
        (0..self.health).rev()
    }

    #[lua(virtual)]
    pub fn rank(this: &Obj<Self>) -> Result<i32> {
        Ok(this.try_borrow()?.health)
    }
}

#[cfg(feature = "async")]
#[lua_methods(handle_trait = "Rest")]
impl Unit {
    pub async fn rest(this: Obj<Self>) -> Result<i32> {
        tokio::task::yield_now().await;
        this.try_borrow_mut()?.health += 1;
        Ok(this.try_borrow()?.health)
    }
}

/// A state whose global `leader` is the unit.
fn army() -> (Lua, Obj<Unit>, Token) {
    let (lua, token) = (with::<Unit>(), Token::default());
    let leader = Obj::new(Unit { token: token.clone(), ..Unit::default() });
    lua.globals().set("leader", &leader).unwrap();
    (lua, leader, token)
}

fn units(token: &Token) -> usize {
    Arc::strong_count(token) - 1
}

#[test]
fn what_an_engine_stores_is_send_and_sync() {
    fn store<T: Send + Sync + 'static>() {}
    store::<(Lua, Bindings, Obj<Unit>, ConstObj<Unit>, WeakObj<Unit>, Callback<Lent<Unit>, i32>, Unit)>();
}

#[test]
fn a_state_and_its_objects_move_from_thread_to_thread() {
    let (mut lua, mut leader, token) = army();
    run(
        &lua,
        "leader.turns, leader.health = 0, 100 step = leader:countdown() function leader:rank() return self.turns end",
    );
    for turn in 1..=20 {
        let play = move || {
            run(&lua, "leader.turns = leader.turns + 1 leader.squad[#leader.squad + 1] = leader:recruit() gc()");
            assert_eq!((leader.rank().unwrap(), eval::<i32>(&lua, "return step()")), (turn, 100 - turn));
            (lua, leader)
        };
        (lua, leader) = spawn(play).join().unwrap();
    }
    assert_eq!(units(&token), 21);
    spawn(move || drop(lua)).join().unwrap();
    assert_eq!(leader.borrow().squad.len(), 20);
    drop(leader);
    assert_eq!(units(&token), 0);
}

#[test]
fn no_write_is_lost_while_scripts_and_other_threads_compete() {
    let (lua, leader, _) = army();
    let writes = AtomicUsize::new(0);
    scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                for _ in 0..2000 {
                    if let Ok(mut unit) = leader.clone().try_borrow_mut() {
                        unit.health += 1;
                        writes.fetch_add(1, Ordering::Relaxed);
                    }
                }
            });
            scope.spawn(|| {
                let script = "local done = 0 for _ = 1, 100 do
                    if pcall(function() leader:heal(1) end) then done = done + 1 end
                    if pcall(function() leader.health = leader.health + 1 end) then done = done + 1 end
                end return done";
                (0..20).for_each(|_| _ = writes.fetch_add(eval(&lua, script), Ordering::Relaxed));
            });
        }
    });
    assert_eq!(leader.borrow().health, i32::try_from(writes.into_inner()).unwrap());
}

#[test]
fn other_threads_use_and_drop_handles_and_callbacks_while_cycles_are_collected() {
    let (lua, leader, token) = army();
    let (sender, receiver) = mpsc::channel::<Obj<Unit>>();
    let worker = spawn(move || {
        let hit = |unit: Obj<Unit>| {
            let (weak, callback) = (unit.downgrade(), unit.borrow().on_hit.clone().unwrap());
            let helper = Obj::new(unit.borrow().recruit());
            unit.borrow_mut().squad.push(helper);
            drop(unit);
            // The callback's function holds the unit.
            callback.call(1).unwrap() + weak.upgrade().unwrap().rank().unwrap()
        };
        receiver.into_iter().map(hit).sum::<i32>()
    });
    let script = "local unit = leader:recruit() unit.bonus = 2 function unit:rank() return self.bonus end
        unit.on_hit = function(damage) return damage + unit.bonus end collectgarbage('step') return unit";
    (0..500).for_each(|_| sender.send(eval(&lua, script)).unwrap());
    drop(sender);
    assert_eq!(worker.join().unwrap(), 500 * 5);
    collect_cycles(&lua).unwrap();
    assert_eq!((units(&token), leader.reference_count()), (1, 1));
}

/// Uses its handle when Lua finalizes it, which may be before or after any finalizer of the runtime's.
struct Mourner(Obj<Unit>);

impl UserData for Mourner {}

impl Drop for Mourner {
    fn drop(&mut self) {
        assert!(self.0.clone().is_alive());
    }
}

#[test]
fn a_state_closes_while_other_threads_use_its_objects() {
    for _ in 0..40 {
        let (lua, leader, token) = army();
        lua.globals().set("early", Mourner(leader.clone())).unwrap();
        run(
            &lua,
            "Unit['.collector'] = function() pcall(function() return leader.health end) end
            leader.on_hit = function() return 1 end
            for place = 1, 50 do leader.squad[place] = leader:recruit() _G[place] = leader:recruit() end gc()",
        );
        lua.globals().set("late", Mourner(leader.clone())).unwrap();
        let (weak, start, is_closed) = (leader.downgrade(), Barrier::new(3), AtomicBool::new(false));
        scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    start.wait();
                    while !is_closed.load(Ordering::Relaxed) {
                        let Ok(unit) = leader.try_borrow() else { continue };
                        let (member, callback) = (unit.squad[0].clone(), unit.on_hit.clone());
                        drop(unit);
                        drop((member.try_borrow_mut().map(|mut member| member.health += 1), callback, weak.upgrade()));
                    }
                });
            }
            start.wait();
            drop(lua);
            is_closed.store(true, Ordering::Relaxed);
        });
        assert_eq!(units(&token), 51);
        drop(leader);
        assert_eq!(units(&token), 0);
    }
}

#[test]
fn exactly_one_of_two_racing_states_gets_an_object() {
    let states = [with::<Unit>(), with::<Unit>()];
    let objects: Vec<_> = (0..300).map(|_| Obj::<Unit>::default()).collect();
    let claim = |lua: &Lua| objects.iter().filter(|&unit| lua.globals().set("unit", unit).is_ok()).count();
    let claimed = scope(|scope| states.each_ref().map(|lua| scope.spawn(|| claim(lua))).map(|it| it.join().unwrap()));
    assert_eq!(claimed.iter().sum::<usize>(), objects.len());
    drop(states);
    assert_eq!(claim(&with::<Unit>()), objects.len());
}

#[test]
fn objects_that_no_state_knows_are_shared_too() {
    let token = Token::default();
    let recruit = |squad| Obj::new(Unit { squad, token: token.clone(), ..Unit::default() });
    for _ in 0..100 {
        let chain = (0..10).fold(recruit(Vec::new()), |inner, _| recruit(vec![inner]));
        let (weak, copy) = (chain.downgrade(), chain.clone());
        scope(|scope| {
            scope.spawn(|| drop(copy));
            scope.spawn(|| weak.upgrade().inspect(Obj::destroy));
            drop(chain);
        });
        assert_eq!((units(&token), weak.is_alive()), (0, false));
    }
}

#[test]
fn a_loan_ends_only_when_another_thread_has_done_with_it() {
    let (lua, borrowed) = (with::<Unit>(), Barrier::new(2));
    let mut unit = Unit::default();
    scope(|scope| {
        lend(&mut unit, |lent| {
            lua.globals().set("lent", lent).unwrap();
            scope.spawn(|| {
                let write = |unit: &mut Unit| {
                    borrowed.wait();
                    (0..100).for_each(|_| std::thread::yield_now());
                    unit.health = 7;
                };
                let fetch: Callback<(), Lent<Unit>> = eval(&lua, "return function() return lent end");
                fetch.call(()).unwrap().with_mut(write).unwrap();
            });
            borrowed.wait();
        });
    });
    assert_eq!(unit.health, 7);
}

/// `println!` holds the lock of stdout while it formats, and a running script may be waiting to print.
#[test]
fn formatting_a_handle_does_not_wait_for_its_state() {
    let (lua, leader, _) = army();
    let format_elsewhere = lua.create_function(move |_, ()| {
        let ((sender, receiver), leader) = (mpsc::channel(), leader.clone());
        spawn(move || sender.send(format!("{leader:?}")));
        Ok(receiver.recv_timeout(std::time::Duration::from_secs(5)).is_ok())
    });
    assert!(format_elsewhere.unwrap().call::<bool>(()).unwrap());
}

#[derive(LuaClass)]
struct Transport {
    cargo: Obj<Unit>,
}

#[test]
fn a_state_does_not_take_an_object_whose_class_it_lacks() {
    let (lua, transport) = (with::<Transport>(), Obj::new(Transport { cargo: Obj::default() }));
    lua.globals().set("transport", &transport).unwrap();
    collect_cycles(&lua).unwrap();
    with::<Unit>().globals().set("unit", &transport.borrow().cargo).unwrap();
}

#[cfg(feature = "async")]
#[test]
fn a_script_that_awaits_runs_on_any_of_an_executors_threads() {
    let (lua, leader, _) = army();
    let executor = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build().unwrap();
    let scripts: Vec<_> =
        (0..4).map(|_| executor.spawn(lua.load("for _ = 1, 50 do leader:rest() end").exec_async())).collect();
    scripts.into_iter().for_each(|script| executor.block_on(script).unwrap().unwrap());
    assert_eq!(leader.borrow().health, 200);
}

#[test]
#[ignore = "races on purpose, to show that the sanitizer works"]
fn a_race_between_a_script_and_a_write_that_takes_no_lock() {
    let (lua, leader, _) = army();
    let health = AtomicPtr::new(&raw mut leader.borrow_mut().health);
    let has_healed = AtomicBool::new(false);
    scope(|scope| {
        scope.spawn(|| {
            while !has_healed.load(Ordering::Relaxed) {
                std::thread::yield_now();
            }
            // SAFETY: none. Nothing orders this write after the script's.
            unsafe { health.load(Ordering::Relaxed).write(0) };
        });
        run(&lua, "leader:heal(1)");
        has_healed.store(true, Ordering::Relaxed);
    });
}
