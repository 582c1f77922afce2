//! One state beside its model, from opening to closing.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::{Rc, Weak};
use std::sync::LazyLock;

use tolua_runtime::memory::live_objects;
use tolua_runtime::mlua::{Function, IntoLuaMulti, ObjectLike, Table};
use tolua_runtime::prelude::*;

use super::classes::{Actor, BOMB, Click, DROPS, Handle, Id, LOST_CALLBACKS, Sprite, WeakHandle};
use super::graph::{Graph, Object, PLACES, REGISTERS};
use super::{host_operations, script_operations};

/// How often it is chosen, its name, and what it does. That gives none if it has stopped early.
pub type Operation = (usize, &'static str, fn(&World) -> Option<()>);

static IS_TRACING: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TOLUA_MODEL_TRACE").is_some());

thread_local! {
    /// How scripts reach their world. With the `send` feature, a Lua function cannot capture it.
    static CURRENT: RefCell<Weak<World>> = const { RefCell::new(Weak::new()) };
}

/// What the engine holds.
#[derive(Default)]
pub struct Host {
    pub handles: [Option<Handle>; PLACES],
    pub weak: [Option<(Id, WeakHandle)>; PLACES],
    pub callbacks: [Option<Click>; PLACES],
}

pub struct World {
    pub lua: Lua,
    pub scripts: Table,
    perform: Function,
    pub graph: RefCell<Graph>,
    pub host: RefCell<Host>,
    choices: RefCell<std::vec::IntoIter<u8>>,
    operations: Cell<u64>,
    pub is_manual: Cell<bool>,
    /// A script has broken what collection relies on, so garbage may stay until the state closes.
    pub is_vandalised: Cell<bool>,
}

/// Runs Rust code in which a destructor may panic on purpose.
pub fn despite_bombs(work: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(work))
        && payload.downcast_ref() != Some(&BOMB)
    {
        std::panic::resume_unwind(payload);
    }
}

impl World {
    pub fn new(choices: &[u8]) -> Rc<Self> {
        DROPS.take();
        let lua = new_lua();
        Bindings::new().class::<Sprite>().class::<Actor>().install(&lua).unwrap();
        Rc::new_cyclic(|world| {
            CURRENT.set(world.clone());
            let step =
                lua.create_function(|_, ()| Ok(CURRENT.with_borrow(Weak::upgrade).map(|it| it.step()).is_some()));
            let chunk = lua.load(include_str!("operations.lua")).set_name("@operations.lua");
            let (scripts, perform) = chunk.call(step.unwrap()).unwrap();
            Self {
                lua,
                scripts,
                perform,
                graph: RefCell::default(),
                host: RefCell::default(),
                choices: RefCell::new(Vec::from(choices).into_iter()),
                operations: Cell::new(0),
                is_manual: Cell::new(false),
                is_vandalised: Cell::new(false),
            }
        })
    }

    pub fn has_choices(&self) -> bool {
        self.choices.borrow().len() > 0
    }

    pub fn choose(&self, count: usize) -> usize {
        usize::from(self.choices.borrow_mut().next().unwrap_or(0)) % count
    }

    pub fn flip(&self) -> bool {
        self.choose(2) == 1
    }

    /// A number that no earlier operation has used.
    pub fn serial(&self) -> i64 {
        self.operations.get().cast_signed()
    }

    /// A register that holds an object, dead or alive.
    pub fn operand(&self) -> Option<(usize, Id)> {
        let (first, graph) = (self.choose(REGISTERS), self.graph.borrow());
        (first..REGISTERS).chain(0..first).find_map(|register| Some((register, graph.registers[register]?)))
    }

    pub fn object(&self, id: Id) -> Option<Object> {
        self.graph.borrow().alive(id).cloned()
    }

    pub fn change(&self, id: Id, change: impl FnOnce(&mut Object)) {
        self.graph.borrow_mut().objects.get_mut(&id).map(change);
    }

    pub fn step(&self) {
        let all = || script_operations::ALL.iter().chain(host_operations::ALL);
        let mut choice = self.choose(all().map(|(weight, ..)| weight).sum());
        let is_chosen = |(weight, ..): &&Operation| choice.checked_sub(*weight).map(|rest| choice = rest).is_none();
        let (_, name, operation) = all().find(is_chosen).unwrap();
        self.operations.set(self.operations.get() + 1);
        if *IS_TRACING {
            let graph = self.graph.borrow();
            eprintln!("{} {name}: {:?} {:?} {:?}", self.serial(), graph.registers, graph.handles, graph.objects.keys());
        }
        operation(self);
        self.reconcile();
    }

    /// Also forgets each counted object that only garbage holds, since it may die in the middle of any operation.
    pub fn reconcile(&self) -> BTreeSet<Id> {
        let survivors = self.graph.borrow_mut().reconcile();
        let is_doubtful = |id: Id| !survivors.contains(&id) && self.graph.borrow().alive(id).is_some();
        let (registers, views) = (self.graph.borrow().registers, self.graph.borrow().views);
        for register in (0..REGISTERS).filter(|&register| registers[register].is_some_and(is_doubtful)) {
            self.graph.borrow_mut().registers[register] = None;
            self.scripts.call_function::<()>("forget", register).unwrap();
        }
        for place in (0..PLACES).filter(|&place| views[place].is_some_and(|(owner, _)| is_doubtful(owner))) {
            self.graph.borrow_mut().views[place] = None;
            self.scripts.call_function::<()>("forget_view", place).unwrap();
        }
        let lost = LOST_CALLBACKS.take();
        assert!(lost.is_empty() || self.is_vandalised.get(), "a destructor could not call its callback: {lost:?}");
        survivors
    }

    /// Runs a function of `operations.lua`, now and then in a coroutine. A destructor's panic is no failure.
    pub fn attempt(&self, name: &str, arguments: impl IntoLuaMulti + std::fmt::Debug) -> Result<Option<i64>, String> {
        let in_coroutine = self.choose(4) == 1;
        if *IS_TRACING {
            eprintln!("    {name}{arguments:?}{}", if in_coroutine { " in a coroutine" } else { "" });
        }
        match self.perform.call((name, in_coroutine, arguments)).unwrap() {
            (result, None::<String>) => Ok(result),
            (_, Some(error)) if error.contains(BOMB) => Ok(None),
            (_, Some(error)) => Err(error),
        }
    }

    /// Runs a function that must succeed exactly if `succeeds`, and gives its result if it did.
    #[track_caller]
    #[expect(clippy::option_option, reason = "a refusal ends an operation through `?`")]
    pub fn script(
        &self,
        succeeds: bool,
        name: &str,
        arguments: impl IntoLuaMulti + std::fmt::Debug,
    ) -> Option<Option<i64>> {
        let outcome = self.attempt(name, arguments);
        let is_refusal = |error: &String| ["destroyed", "borrowed", "retain"].iter().any(|why| error.contains(why));
        let is_right = if succeeds { outcome.is_ok() } else { outcome.as_ref().is_err_and(is_refusal) };
        assert!(is_right, "{name} gave {outcome:?} in {:#?}", self.graph.borrow());
        outcome.ok()
    }

    /// Closes the state before or after the engine lets go. Either way every value is dropped, once.
    pub fn close(self: Rc<Self>) -> u64 {
        let Self { lua, scripts, perform, host, operations, .. } = Rc::into_inner(self).unwrap();
        let mut host = host.into_inner();
        if operations.get() % 2 == 0 {
            despite_bombs(|| drop(std::mem::take(&mut host)));
        }
        drop((scripts, perform, lua));
        assert!(host.callbacks.iter().flatten().all(|callback| callback.call(None).is_err()));
        // With no state left, a cycle of handles is as a cycle of `Rc`s.
        let mut survivors: Vec<_> = host.handles.into_iter().flatten().collect();
        while let Some(survivor) = survivors.pop() {
            survivors.extend(survivor.read(|body| body.children.clone()).unwrap_or_default());
            despite_bombs(|| survivor.destroy());
        }
        let wrong = DROPS.take().into_iter().enumerate().find(|&(_, drops)| drops != 1);
        assert_eq!(wrong, None, "an object, and how often it was dropped");
        assert_eq!(live_objects(), [].into());
        LOST_CALLBACKS.take();
        operations.get()
    }
}
