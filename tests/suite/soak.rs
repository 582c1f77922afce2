//! Under steady churn, memory stays flat and dead objects stay few.

use tolua_runtime::cocos::drain_pool;
use tolua_runtime::memory::{collect_cycles, live_objects};
use tolua_runtime::mlua::{Function, Value};
use tolua_runtime::prelude::*;

use crate::support::{eval, expecting, run};

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value)]
struct Point {
    pub x: f64,
}

#[derive(LuaClass)]
struct Label;

#[derive(LuaClass, Default)]
struct Part {
    pub at: Point,
    pub on_event: Option<Callback>,
    pub parts: Vec<Obj<Part>>,
    label: Option<Obj<Label>>,
}

#[lua_methods]
impl Part {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn nudge(&mut self) {
        self.at.x += 1.0;
    }

    pub fn add(&mut self, part: Obj<Self>) {
        self.parts.push(part);
    }

    /// Adds a part that no script has seen.
    pub fn add_hidden(&mut self, on_event: Callback) {
        self.parts.push(Obj::new(Self { on_event: Some(on_event), ..Self::default() }));
    }

    pub fn give_label(&mut self) {
        self.label = Some(Obj::new(Label));
    }

    pub fn label(&self) -> Option<Obj<Label>> {
        self.label.clone()
    }
}

#[derive(LuaClass, Default)]
#[lua(refcounted)]
struct Counted {
    pub on_event: Option<Callback>,
    children: Vec<Obj<Counted>>,
    moves: u32,
}

#[lua_methods]
impl Counted {
    pub fn create() -> Self {
        Self::default()
    }

    pub fn nudge(&mut self) {
        self.moves += 1;
    }

    pub fn add(&mut self, child: Obj<Self>) {
        self.children.push(child);
    }
}

/// About how many objects are reachable at a time.
const REACHABLE: usize = 400;
/// Whether the collector takes many cycles to reach its steady state.
const SETTLES_SLOWLY: bool = cfg!(any(feature = "lua52", feature = "lua53", feature = "lua55"));
/// How many times they are all replaced in each half of a run.
const TURNS: usize = if !cfg!(debug_assertions) {
    250
} else if SETTLES_SLOWLY {
    80
} else {
    20
};

fn objects() -> usize {
    live_objects().values().sum()
}

fn open() -> (Lua, Vec<(String, Function)>) {
    let lua = expecting(&Bindings::new().class::<Part>().class::<Counted>());
    let shapes: std::collections::BTreeMap<String, Function> =
        lua.load(include_str!("soak.lua")).set_name("@tests/suite/soak.lua").eval().unwrap();
    (lua, shapes.into_iter().collect())
}

fn soak(setup: &str) {
    let count = open().1.len();
    assert_eq!(count, 10);
    let mut failures = Vec::new();
    for shape in 0..count {
        let (lua, mut shapes) = open();
        let (name, make) = shapes.swap_remove(shape);
        let sample: Value = make.call(()).unwrap();
        let size = REACHABLE / objects();
        drop(sample);
        run(&lua, setup);
        let ring = "local ring, at = {}, 0
            return function(make, size)
              for _ = 1, math.ceil(size / 20) do
                at = at % size + 1
                ring[at] = make(ring[(at + math.floor(size / 2)) % size + 1])
              end
            end";
        let frame: Function = eval(&lua, ring);
        let halves = [(); 2].map(|()| {
            (0..TURNS * 20).fold([0; 2], |[most_objects, most_bytes], _| {
                frame.call::<()>((&make, size)).unwrap();
                drain_pool(&lua);
                [most_objects.max(objects()), most_bytes.max(lua.used_memory())]
            })
        });
        collect_cycles(&lua).unwrap();
        let ([first, second], reachable) = (halves, objects());
        println!("{name}: {reachable} reachable; objects and bytes peak at {first:?}, then at {second:?}");
        // Peaks differ by chance: of objects by a quarter, and of bytes by two thirds once the generational collector
        // turns to major collections. Steady growth would double the objects, or leave bytes that no collection frees.
        let is_near = |figure: usize, first: usize| figure <= first + first / 2;
        let is_flat = is_near(second[0], first[0]) && second[1] < 2 * first[1] && is_near(lua.used_memory(), first[1]);
        if !is_flat || second[0] >= 10 * reachable || reachable > 2 * REACHABLE {
            failures.push(name);
        }
    }
    assert_eq!(failures, [""; 0]);
}

#[test]
fn memory_stays_flat_with_the_default_collector() {
    soak("");
}

#[cfg(any(feature = "lua54", feature = "lua55"))]
#[test]
fn memory_stays_flat_with_the_generational_collector() {
    soak("collectgarbage('generational')");
}
