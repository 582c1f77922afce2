//! What a script can do, each with what the model expects of it.

use super::classes::{Id, is_dropped, next_id};
use super::graph::{Bound, Class, Closure, Object, PLACES, REGISTERS, Use};
use super::world::{Operation, World};

pub const ALL: &[Operation] = &[
    (16, "inspect", inspect),
    (20, "create", create),
    (8, "forget", forget),
    (3, "cast", cast),
    (16, "adopt", adopt),
    (5, "spawn", spawn),
    (5, "disown", disown),
    (8, "child", child),
    (10, "listen", listen),
    (8, "click", click),
    (12, "write peer", write_peer),
    (5, "friend", friend),
    (2, "patch", patch),
    (4, "view", view),
    (5, "use view", use_view),
    (3, "delete", delete),
    (4, "move ownership", move_ownership),
    (5, "count", count),
    (1, "arm", arm),
    (1, "finalize early", finalize_early),
    (7, "re-enter", reenter),
    (3, "haunt", haunt),
    (1, "meddle", meddle),
];

const CLASSES: [Class; 3] = [Class::Node, Class::Sprite, Class::Actor];

fn allows(world: &World, id: Id, access: Use) -> bool {
    world.graph.borrow().allows(id, access)
}

fn load(world: &World, register: usize, id: Option<Id>) {
    world.graph.borrow_mut().registers[register] = id;
}

/// Any register, and what it holds.
fn any_register(world: &World) -> (usize, Option<Id>) {
    let register = world.choose(REGISTERS);
    (register, world.graph.borrow().registers[register])
}

/// An operand that is alive.
fn living(world: &World) -> Option<(usize, Id, Object)> {
    let (register, id) = world.operand()?;
    Some((register, id, world.object(id)?))
}

fn inspect(world: &World) -> Option<()> {
    let ((a, id), (b, other), tags) = (world.operand()?, any_register(world), world.graph.borrow().tags);
    let object = world.object(id);
    // A handle that outlives its object's userdata is given a new one.
    let b = if object.is_none() && other == Some(id) { a } else { b };
    let class = object.as_ref().map(|object| object.class);
    let tag = class.and_then(|class| tags[class as usize].or(tags[0].filter(|_| class == Class::Sprite)));
    let (name, mark) = (class.map(|class| format!("{class:?}")), object.and_then(|object| object.mark));
    let found = world.script(allows(world, id, Use::Reading), "inspect", (a, b, other == Some(id), name, mark, tag))?;
    assert_eq!(found, i64::try_from(id).ok());
    Some(())
}

fn create(world: &World) -> Option<()> {
    let (register, class, id) = (world.choose(REGISTERS), CLASSES[world.choose(3)], next_id());
    let is_pinned = world.choose(8) == 1 && class != Class::Actor;
    world.script(true, "create", (register, class as usize, is_pinned))?;
    let object = Object {
        class,
        pins: is_pinned.into(),
        is_owned: !is_pinned,
        is_pooled: class == Class::Actor,
        ..Object::default()
    };
    world.graph.borrow_mut().objects.insert(id, object);
    load(world, register, Some(id));
    Some(())
}

/// Makes a parent in register 0, with a child whose peer has a friend. Gives the parent.
pub fn create_family(world: &World) -> Option<Id> {
    let ids = [0, 1, 2].map(|register| {
        let id = next_id();
        world.script(true, "create", (register, Class::Node as usize, false));
        world.graph.borrow_mut().objects.insert(id, Object { is_owned: true, ..Object::default() });
        load(world, register, Some(id));
        id
    });
    world.script(true, "adopt", (0, 1))?;
    world.change(ids[0], |parent| parent.children.push(ids[1]));
    world.script(true, "befriend", (1, 2))?;
    world.change(ids[1], |child| child.friend = Some(ids[2]));
    Some(ids[0])
}

fn forget(world: &World) -> Option<()> {
    let (register, _) = world.operand()?;
    world.script(true, "forget", register).map(|_| load(world, register, None))
}

fn cast(world: &World) -> Option<()> {
    let (a, (b, id, object), class) = (world.choose(REGISTERS), living(world)?, CLASSES[world.choose(3)]);
    let is_one = object.class == class || (object.class, class) == (Class::Sprite, Class::Node);
    world.script(true, "cast", (a, b, format!("{class:?}"))).map(|_| load(world, a, is_one.then_some(id)))
}

fn adopt(world: &World) -> Option<()> {
    let ((a, parent), (b, child)) = (world.operand()?, world.operand()?);
    world.script(allows(world, parent, Use::Writing) && allows(world, child, Use::Holding), "adopt", (a, b))?;
    world.change(parent, |parent| parent.children.push(child));
    Some(())
}

fn spawn(world: &World) -> Option<()> {
    let ((a, parent), (b, captured), is_actor, id) = (world.operand()?, any_register(world), world.flip(), next_id());
    world.script(allows(world, parent, Use::Writing), "spawn", (a, is_actor, world.serial(), b))?;
    let class = if is_actor { Class::Actor } else { Class::Node };
    let on_click = Some(Closure { serial: world.serial(), captured });
    world.graph.borrow_mut().objects.insert(id, Object { class, on_click, ..Object::default() });
    world.change(parent, |parent| parent.children.push(id));
    Some(())
}

pub fn choose_child(world: &World, parent: Id) -> Option<(usize, Id)> {
    let children = world.object(parent).filter(|parent| !parent.children.is_empty())?.children;
    let place = world.choose(children.len());
    Some((place, children[place]))
}

fn disown(world: &World) -> Option<()> {
    let (a, parent) = world.operand()?;
    let (place, _) = choose_child(world, parent)?;
    world.script(allows(world, parent, Use::Writing), "disown", (a, place))?;
    world.change(parent, |parent| _ = parent.children.remove(place));
    Some(())
}

fn child(world: &World) -> Option<()> {
    let ((a, parent), b) = (world.operand()?, world.choose(REGISTERS));
    let (place, child) = choose_child(world, parent).filter(|&(_, child)| world.object(child).is_some())?;
    world.script(allows(world, parent, Use::Reading), "child", (a, place, b)).map(|_| load(world, b, Some(child)))
}

fn listen(world: &World) -> Option<()> {
    let ((a, id), (b, captured)) = (world.operand()?, any_register(world));
    let serial = (world.choose(8) > 0).then(|| world.serial());
    world.script(allows(world, id, Use::Writing), "listen", (a, serial, b))?;
    world.change(id, |object| object.on_click = serial.map(|serial| Closure { serial, captured }));
    Some(())
}

fn click(world: &World) -> Option<()> {
    let ((a, id), b) = (world.operand()?, world.choose(REGISTERS));
    let serial = world.script(allows(world, id, Use::Reading), "click", (a, b))?;
    let closure = world.object(id)?.on_click;
    assert_eq!(serial, closure.map(|closure| closure.serial));
    closure.map(|closure| load(world, b, closure.captured))
}

fn write_peer(world: &World) -> Option<()> {
    let ((a, id, object), (b, friend), serial) = (living(world)?, any_register(world), Some(world.serial()));
    let peer = match world.choose(8) {
        0 => world.script(true, "set_peer", a).map(|_| (None, None)),
        1 => world.script(true, "set_peer", (a, serial, b)).map(|_| (serial, friend)),
        2..5 => world.script(true, "mark", (a, serial)).map(|_| (serial, object.friend)),
        _ => world.script(true, "befriend", (a, b)).map(|_| (object.mark, friend)),
    }?;
    world.change(id, |object| (object.mark, object.friend) = peer);
    Some(())
}

fn friend(world: &World) -> Option<()> {
    let ((a, id), b) = (world.operand()?, world.choose(REGISTERS));
    world.script(true, "friend", (a, b)).map(|_| load(world, b, world.object(id).and_then(|object| object.friend)))
}

fn patch(world: &World) -> Option<()> {
    let (class, tag) = (world.choose(3), world.flip().then(|| world.serial()));
    world.script(true, "patch", (class, tag)).map(|_| world.graph.borrow_mut().tags[class] = tag)
}

fn view(world: &World) -> Option<()> {
    let (place, (a, id), which) = (world.choose(PLACES), world.operand()?, world.choose(2));
    allows(world, id, Use::Reading).then_some(())?;
    assert_eq!(world.script(true, "read_point", (a, which))?, Some(world.object(id)?.x[which]));
    world.script(true, "view", (place, a, which)).map(|_| world.graph.borrow_mut().views[place] = Some((id, which)))
}

fn use_view(world: &World) -> Option<()> {
    let place = world.choose(PLACES);
    let (id, which) = world.graph.borrow().views[place]?;
    if world.flip() {
        world.script(allows(world, id, Use::Writing), "write_view", (place, world.serial()))?;
        world.change(id, |object| object.x[which] = world.serial());
    }
    let x = world.script(allows(world, id, Use::Reading), "read_view", place)?;
    assert_eq!(x, Some(world.object(id)?.x[which]));
    Some(())
}

fn delete(world: &World) -> Option<()> {
    let (a, id, _) = living(world).filter(|(.., object)| object.class != Class::Actor)?;
    world.script(true, "call", (a, "delete")).map(|_| world.change(id, |object| object.is_dead = true))
}

fn move_ownership(world: &World) -> Option<()> {
    let ((a, id), pins) = (world.operand()?, world.choose(3) == 1);
    let moves = world.object(id).is_some_and(|object| object.class != Class::Actor && object.is_owned == pins);
    let moved = world.script(true, "move_ownership", (a, if pins { "releaseownership" } else { "takeownership" }))?;
    assert_eq!(moved, Some(moves.into()));
    moves.then(|| world.change(id, |object| (object.pins, object.is_owned) = (pins.into(), !pins)))
}

fn count(world: &World) -> Option<()> {
    let (a, id, object) = living(world).filter(|(.., object)| object.class == Class::Actor)?;
    let (method, change) = if world.choose(3) == 1 { ("retain", 1) } else { ("release", -1) };
    let pins = object.pins.checked_add_signed(change);
    world.script(pins.is_some(), "call", (a, method)).map(|_| world.change(id, |object| object.pins = pins.unwrap()))
}

fn arm(world: &World) -> Option<()> {
    let (a, id) = world.operand()?;
    world.script(allows(world, id, Use::Writing), "call", (a, "arm")).map(drop)
}

/// Ends an object that Rust does not hold, and leaves any other as it was.
fn finalize_early(world: &World) -> Option<()> {
    let (a, id) = world.operand().filter(|_| !world.is_vandalised.get() && world.graph.borrow().frames.is_empty())?;
    let survivors = world.graph.borrow().survivors(Bound::Must);
    let must_live = world.graph.borrow().is_held(id, |holder| survivors.contains(&holder));
    let must_die = !world.graph.borrow().is_held(id, |_| true);
    world.script(true, "finalize", a)?;
    world.change(id, |object| {
        object.is_dead |= must_die || (!must_live && is_dropped(id));
        object.is_rearmed = true;
    });
    Some(())
}

/// Runs further operations from inside a method, which then returns, raises or panics.
fn reenter(world: &World) -> Option<()> {
    let (a, id, object) = living(world).filter(|_| world.graph.borrow().frames.len() < 4)?;
    let uses = [(Use::Holding, "holding"), (Use::Reading, "reading"), (Use::Writing, "writing")];
    // A borrow does not hold a counted object, and the model cannot see one die before it is dropped.
    let (access, method) = uses[if object.class == Class::Actor { 0 } else { world.choose(3) }];
    let (steps, ending) = (1 + world.choose(5), world.choose(3));
    if !allows(world, id, access) {
        return world.script(false, "reenter", (a, method, steps, ending)).map(drop);
    }
    world.graph.borrow_mut().frames.push((id, access));
    let outcome = world.attempt("reenter", (a, method, steps, ending));
    world.graph.borrow_mut().frames.pop();
    match outcome {
        Ok(_) => assert!(ending == 0 || is_dropped(id), "the failure was lost"),
        Err(error) => assert!(ending > 0 && error.contains("on purpose"), "{error}"),
    }
    Some(())
}

fn haunt(world: &World) -> Option<()> {
    world.script(true, "haunt", (world.operand()?.0, world.flip())).map(drop)
}

fn meddle(world: &World) -> Option<()> {
    match world.choose(16) {
        1 => {
            world.is_vandalised.set(true);
            world.script(true, "vandalise", (world.choose(3), world.choose(3)))
        }
        2..6 => world.script(true, "replace_collector", world.choose(2)),
        6..10 => world.script(true, "churn", 60 + world.choose(100)),
        _ => world.script(true, "tune", world.choose(4)),
    }
    .map(drop)
}
