//! A small engine for the case files beside it.

use std::collections::{BTreeMap, HashMap};

use tolua_runtime::prelude::*;

#[derive(LuaClass, Clone, Copy, Default, PartialEq)]
#[lua(value, ops(Eq))]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[lua_methods]
impl Point {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

#[derive(LuaClass, Clone, Default)]
pub struct Item {
    pub name: String,
    pub price: i32,
}

#[lua_methods]
impl Item {
    pub fn new(name: String, price: i32) -> Self {
        Self { name, price }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.price += other.price;
    }
}

#[derive(LuaClass, Clone, Default)]
#[lua(table)]
pub struct Card {
    rank: i32,
}

#[derive(LuaClass, Clone, Default)]
pub enum Order {
    #[default]
    Idle,
    Wait {
        seconds: f64,
    },
}

/// Has only mlua's conversions.
#[derive(Clone, Default)]
pub struct Stats(BTreeMap<String, i32>);

pub type Tagged = BTreeMap<u64, Stats>;

impl mlua::IntoLua for Stats {
    fn into_lua(self, lua: &Lua) -> Result<mlua::Value> {
        self.0.into_lua(lua)
    }
}

impl mlua::FromLua for Stats {
    fn from_lua(value: mlua::Value, lua: &Lua) -> Result<Self> {
        lua.unpack(value).map(Self)
    }
}

#[derive(LuaClass, Default)]
pub struct Unit {
    pub at: Point,
    pub left: Item,
    pub right: Item,
    pub held: Option<Item>,
    pub items: Vec<Item>,
    pub path: Vec<Point>,
    pub cards: Vec<Card>,
    pub numbers: Vec<i32>,
    pub grid: Vec<Vec<i32>>,
    pub pockets: HashMap<String, Item>,
    pub order: Order,
    pub stats: Stats,
    pub tags: Vec<&'static str>,
    #[lua(readonly)]
    pub max_hp: i32,
    route: Vec<i32>,
}

#[lua_methods]
impl Unit {
    pub fn new() -> Self {
        Self { max_hp: 10, tags: vec!["old"], ..Self::default() }
    }

    pub fn give(&mut self, item: Item) {
        self.items.push(item);
    }

    /// What Rust sees.
    pub fn names(&self) -> String {
        self.items.iter().map(|item| item.name.as_str()).collect()
    }

    #[lua(get)]
    fn power(&self) -> i32 {
        self.max_hp * 2
    }

    #[lua(get)]
    fn route(&self) -> Vec<i32> {
        self.route.clone()
    }

    #[lua(set)]
    fn set_route(&mut self, route: Vec<i32>) {
        self.route = route;
    }

    pub fn step(&mut self, to: i32) {
        self.route.push(to);
    }

    pub fn sum(numbers: Vec<i32>) -> i32 {
        numbers.iter().sum()
    }

    pub fn count(rows: Vec<mlua::Table>) -> usize {
        rows.len()
    }

    pub fn tagged() -> Tagged {
        [((1 << 63) + 1, Stats::default())].into()
    }

    pub fn run(job: Callback) -> Result<()> {
        job.call(())
    }
}

#[derive(LuaClass, Default)]
pub struct Animal;

#[lua_methods]
impl Animal {
    pub fn new() -> Self {
        Self
    }

    #[lua(virtual)]
    pub fn sound(&self) -> String {
        "animal".into()
    }

    #[lua(virtual)]
    pub fn warning(&self) -> String {
        "warning".into()
    }

    /// The engine's own call of `sound`.
    pub fn speak(this: &Obj<Self>) -> Result<String> {
        this.sound()
    }

    #[lua(name = "meet")]
    fn meet_animal(&self, _other: &Self) -> &'static str {
        "Animal"
    }

    #[lua(name = "meet")]
    fn meet_dog(&self, _other: &Dog) -> &'static str {
        "Dog"
    }

    #[lua(name = "weigh")]
    fn weigh_whole(&self, _weight: i32) -> &'static str {
        "integer"
    }

    #[lua(name = "weigh")]
    fn weigh_exactly(&self, _weight: f64) -> &'static str {
        "float"
    }
}

#[derive(LuaClass, Default)]
pub struct Dog(#[lua(base)] Animal);

#[lua_methods]
impl Dog {
    pub fn new() -> Self {
        Self::default()
    }

    #[lua(override)]
    pub fn sound(&self) -> String {
        "dog".into()
    }
}

#[derive(LuaClass, Default)]
pub struct Tree {
    pub x: f64,
    pub children: Vec<Obj<Tree>>,
    listener: Option<Callback>,
    watched: Vec<WeakObj<Tree>>,
}

#[lua_methods]
impl Tree {
    pub fn create() -> Self {
        Self::default()
    }

    pub fn add(&mut self, child: Obj<Self>) {
        self.children.push(child);
    }

    pub fn remove(&mut self, index: usize) {
        self.children.swap_remove(index - 1);
    }

    pub fn nudge(&mut self, by: f64) {
        self.x += by;
    }

    pub fn on(&mut self, listener: Callback) {
        self.listener = Some(listener);
    }

    pub fn watch(&mut self, other: Obj<Self>) {
        self.watched.push(other.downgrade());
    }

    pub fn watched(&self, index: usize) -> Option<Obj<Self>> {
        self.watched[index - 1].upgrade()
    }
}

#[derive(LuaClass)]
pub struct Image {
    _pixels: Vec<u8>,
}

#[lua_methods]
impl Image {
    /// The memory is reserved and never touched.
    pub fn create(bytes: usize) -> Self {
        Self { _pixels: Vec::with_capacity(bytes) }
    }
}

pub fn bindings() -> Bindings {
    Bindings::new().class::<Unit>().class::<Dog>().class::<Tree>().class::<Image>().class_helpers()
}
