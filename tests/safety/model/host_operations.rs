//! What an engine can do, collecting included, each with what the model expects of it.

use std::collections::BTreeSet;
use std::time::Duration;

use tolua_runtime::cocos::drain_pool;
use tolua_runtime::memory::{collect_cycles, collect_for, set_automatic_cycle_collection};
use tolua_runtime::mlua::ObjectLike;

use super::classes::{DROPS, Handle, Id, SHELTERED, WATCHED, is_dropped, watch};
use super::graph::{Bound, PLACES, REGISTERS, Use};
use super::script_operations::{choose_child, create_family};
use super::world::{Operation, World, despite_bombs};

pub const ALL: &[Operation] = &[
    (7, "hold", hold),
    (5, "let go", let_go),
    (5, "push", push),
    (4, "hold child", hold_child),
    (2, "drop child", drop_child),
    (1, "destroy", destroy),
    (3, "keep callback", keep_callback),
    (3, "call callback", call_callback),
    (4, "downgrade", downgrade),
    (4, "upgrade", upgrade),
    (2, "upgrade while collecting", upgrade_while_collecting),
    (5, "drain", drain),
    (3, "spend a budget", |world| Some(_ = collect_for(&world.lua, Duration::ZERO).unwrap())),
    (12, "step the collector", |world| world.script(true, "collect", "step").map(drop)),
    (4, "collect", |world| world.script(true, "collect", "collect").map(drop)),
    (1, "choose the moment", choose_the_moment),
    (2, "sweep", sweep),
    (1, "resurrect", resurrect),
];

fn keep(world: &World, place: usize, handle: Option<(Id, Handle)>) {
    let (id, handle) = handle.unzip();
    world.graph.borrow_mut().handles[place] = id;
    let old = std::mem::replace(&mut world.host.borrow_mut().handles[place], handle);
    despite_bombs(|| drop(old));
}

fn kept(world: &World) -> Option<(Id, Handle)> {
    let place = world.choose(PLACES);
    world.graph.borrow().handles[place].zip(world.host.borrow().handles[place].clone())
}

/// A kept handle whose object allows the access, having checked that no other does.
fn accessible(world: &World, access: Use) -> Option<(Id, Handle)> {
    let (id, handle) = kept(world)?;
    let found = if access == Use::Writing { handle.write(|body| body.id) } else { handle.read(|body| body.id) };
    assert_eq!(found.as_ref().ok(), world.graph.borrow().allows(id, access).then_some(&id));
    found.ok().map(|_| (id, handle))
}

fn hold(world: &World) -> Option<()> {
    let (register, id) = world.operand()?;
    let handle = world.scripts.call_function::<Handle>("get", register);
    assert_eq!(handle.is_ok(), world.object(id).is_some());
    keep(world, world.choose(PLACES), Some((id, handle.ok()?)));
    Some(())
}

fn let_go(world: &World) -> Option<()> {
    let place = world.choose(PLACES);
    let held = world.graph.borrow().handles[place];
    held.map(|_| keep(world, place, None))
}

fn push(world: &World) -> Option<()> {
    let ((id, handle), register) =
        (kept(world).filter(|&(id, _)| world.object(id).is_some())?, world.choose(REGISTERS));
    world.scripts.call_function::<()>("set", (register, handle)).unwrap();
    world.graph.borrow_mut().registers[register] = Some(id);
    Some(())
}

fn hold_child(world: &World) -> Option<()> {
    let (parent, handle) = accessible(world, Use::Reading)?;
    let (place, id) = choose_child(world, parent)?;
    let child = handle.read(|body| body.children[place].clone()).unwrap();
    drop(handle);
    keep(world, world.choose(PLACES), Some((id, child)));
    Some(())
}

fn drop_child(world: &World) -> Option<()> {
    let (parent, handle) = accessible(world, Use::Writing)?;
    let (place, _) = choose_child(world, parent)?;
    despite_bombs(|| drop(handle.write(|body| body.children.remove(place)).unwrap()));
    world.change(parent, |parent| _ = parent.children.remove(place));
    Some(())
}

fn destroy(world: &World) -> Option<()> {
    let (id, handle) = kept(world)?;
    despite_bombs(|| handle.destroy());
    world.change(id, |object| object.is_dead = true);
    Some(())
}

fn keep_callback(world: &World) -> Option<()> {
    let ((id, handle), place) = (accessible(world, Use::Reading)?, world.choose(PLACES));
    world.host.borrow_mut().callbacks[place] = handle.read(|body| body.on_click.clone()).unwrap();
    let closure = world.object(id)?.on_click;
    world.graph.borrow_mut().callbacks[place] = closure;
    Some(())
}

fn call_callback(world: &World) -> Option<()> {
    let (place, register) = (world.choose(PLACES), world.choose(REGISTERS));
    let (closure, callback) =
        world.graph.borrow().callbacks[place].zip(world.host.borrow().callbacks[place].clone())?;
    assert_eq!(callback.call(Some(register)).unwrap(), closure.serial);
    world.graph.borrow_mut().registers[register] = closure.captured;
    Some(())
}

fn downgrade(world: &World) -> Option<()> {
    let (id, handle) = kept(world)?;
    world.host.borrow_mut().weak[world.choose(PLACES)] = Some((id, handle.downgrade()));
    Some(())
}

fn upgrade(world: &World) -> Option<()> {
    let survivors = world.reconcile();
    let place = world.choose(PLACES);
    let (id, handle) = world.host.borrow().weak[place].as_ref().map(|(id, weak)| (*id, weak.upgrade()))?;
    accept_upgrade(world, &survivors, id, handle);
    Some(())
}

/// An upgrade gives nothing, or an object that is whole. From then on the model expects all that it reaches to live.
fn accept_upgrade(world: &World, survivors: &BTreeSet<Id>, id: Id, handle: Option<Handle>) {
    assert!(handle.is_some() || !survivors.contains(&id), "a reachable object's weak handle is empty");
    let Some(handle) = handle else { return };
    assert!(world.object(id).is_some(), "a dead object's weak handle is not empty");
    // With no finalizer, a published parent can lose its userdata and leave its children without theirs.
    if world.is_vandalised.get() && !survivors.contains(&id) {
        despite_bombs(|| drop(handle));
    } else {
        keep(world, world.choose(PLACES), Some((id, handle)));
    }
}

/// Forgets most things, and upgrades a handle to one of them between two steps of the collector or in a destructor.
fn upgrade_while_collecting(world: &World) -> Option<()> {
    let (register, id) = if world.flip() { (0, create_family(world)?) } else { world.operand()? };
    let handle = world.scripts.call_function::<Handle>("get", register).ok()?;
    let child = choose_child(world, id).and_then(|(place, child)| {
        handle.read(|body| (child, body.children[place].downgrade())).ok().filter(|_| world.choose(4) > 0)
    });
    let (id, weak) = child.unwrap_or_else(|| (id, handle.downgrade()));
    despite_bombs(|| drop(handle));
    collect_fully(world);
    for register in (0..REGISTERS).filter(|_| world.choose(8) > 0) {
        world.scripts.call_function::<()>("forget", register).unwrap();
        world.graph.borrow_mut().registers[register] = None;
    }
    (0..PLACES).filter(|_| world.choose(8) > 0).for_each(|place| keep(world, place, None));
    let drops = || DROPS.with_borrow(|drops| drops.iter().filter(|&&count| count > 0).count());
    let (survivors, before, is_early) = (world.reconcile(), drops(), world.choose(4) == 1);
    WATCHED.set(Some((world.choose(if is_early { 50 } else { 3 }), weak)));
    world.scripts.call_function::<()>("take_small_steps", ()).unwrap();
    for _ in 0..400 {
        world.scripts.call_function::<()>("collect", "step").unwrap();
        if WATCHED.with_borrow(Option::is_none) {
            break;
        } else if is_early || drops() > before {
            watch();
        }
    }
    while WATCHED.with_borrow(Option::is_some) {
        watch();
    }
    accept_upgrade(world, &survivors, id, SHELTERED.take());
    world.reconcile();
    collect_fully(world);
    Some(())
}

#[expect(clippy::unnecessary_wraps, reason = "it is an operation")]
fn drain(world: &World) -> Option<()> {
    despite_bombs(|| drain_pool(&world.lua));
    world.graph.borrow_mut().objects.values_mut().for_each(|object| object.is_pooled = false);
    Some(())
}

fn choose_the_moment(world: &World) -> Option<()> {
    world.is_manual.set(world.choose(4) == 1);
    set_automatic_cycle_collection(&world.lua, !world.is_manual.get()).unwrap();
    world.flip().then(|| collect_cycles(&world.lua).unwrap())
}

fn collect_fully(world: &World) {
    world.scripts.call_function::<()>("collect", "collect").unwrap();
    if world.is_manual.get() {
        collect_cycles(&world.lua).unwrap();
    }
}

/// Garbage must go. A collection may free only one link of a chain, so each object earns a few.
fn sweep(world: &World) -> Option<()> {
    (world.graph.borrow().frames.is_empty() && !world.is_vandalised.get()).then_some(())?;
    let (mut fruitless, mut fewest) = (0, usize::MAX);
    loop {
        collect_fully(world);
        world.reconcile();
        let graph = world.graph.borrow();
        let survivors = graph.survivors(Bound::May);
        let garbage: Vec<_> = graph.objects.keys().filter(|id| !survivors.contains(id)).collect();
        garbage.first()?;
        fruitless = if garbage.len() < fewest { 0 } else { fruitless + 1 };
        fewest = garbage.len();
        assert!(fruitless < 12, "{garbage:?} are never freed in {graph:#?}");
    }
}

/// A finalizer puts an object back in its register, and may hand it to Rust.
fn resurrect(world: &World) -> Option<()> {
    let (register, id) = world.operand().filter(|_| !world.is_vandalised.get())?;
    world.script(true, "resurrect", (register, world.flip()))?;
    world.graph.borrow_mut().registers[register] = None;
    let survivors = world.graph.borrow().survivors(Bound::Must);
    (0..2).for_each(|_| collect_fully(world));
    accept_resurrection(world, &survivors, SHELTERED.take().map(|handle| (id, handle)));
    world.graph.borrow_mut().registers[register] = Some(id);
    Some(())
}

/// What was garbage may have been finalized, or be about to be. Only what the rescued handle holds must live.
fn accept_resurrection(world: &World, survivors: &BTreeSet<Id>, rescued: Option<(Id, Handle)>) {
    (0..3).for_each(|_| collect_fully(world));
    let mut graph = world.graph.borrow_mut();
    let held = rescued.as_ref().map_or_default(|&(id, _)| graph.descendants(id));
    for (id, object) in graph.objects.iter_mut().filter(|(id, _)| !survivors.contains(id)) {
        object.is_rearmed = true;
        object.is_dead |= is_dropped(*id) && !held.contains(id);
    }
    drop(graph);
    if rescued.is_some() {
        keep(world, world.choose(PLACES), rescued);
    }
}
