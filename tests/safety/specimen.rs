//! Classes that use every feature and count their drops, and the states that the tests run them in.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use tolua_runtime::lend;
use tolua_runtime::mlua::{FromLua, Function, IntoLua, Table, Value};
use tolua_runtime::prelude::*;

use crate::support::{expecting, run};

thread_local! {
    static TOKENS: RefCell<BTreeSet<u64>> = const { RefCell::new(BTreeSet::new()) };
    static LAST_TOKEN: Cell<u64> = const { Cell::new(0) };
}

/// How many tokens have been made and not dropped.
pub fn tokens() -> usize {
    TOKENS.with_borrow(BTreeSet::len)
}

/// Shows a frame that an error has jumped over, or a value that is dropped twice. A script passes `"panic"` for a
/// conversion that panics, and `"bomb"` for a destructor that does.
pub struct Token {
    serial: u64,
    text: String,
}

impl Token {
    fn new(text: &str) -> Self {
        LAST_TOKEN.set(LAST_TOKEN.get() + 1);
        TOKENS.with_borrow_mut(|tokens| tokens.insert(LAST_TOKEN.get()));
        Self { serial: LAST_TOKEN.get(), text: text.to_owned() }
    }
}

impl Default for Token {
    fn default() -> Self {
        Self::new("token")
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        assert!(self.text != "panic on clone", "in a clone");
        Self::new(&self.text)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        // A panic would be taken for one of the deliberate ones.
        if !TOKENS.with_borrow_mut(|tokens| tokens.remove(&self.serial)) {
            std::process::abort();
        } else if self.text == "bomb" {
            std::panic::resume_unwind(Box::new("in a destructor"));
        }
    }
}

impl FromLua for Token {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let token = Self::new(&String::from_lua(value, lua)?);
        assert!(token.text != "panic", "in a conversion");
        Ok(token)
    }
}

impl IntoLua for Token {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        assert!(self.text != "panic on return", "in a conversion");
        self.text.as_str().into_lua(lua)
    }
}

#[derive(LuaClass, Clone, Copy, Default, PartialEq)]
#[lua(value, from_table, ops(Add, Eq))]
pub struct Point {
    pub x: f64,
}

impl std::ops::Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x }
    }
}

#[derive(LuaClass, Clone, Default)]
#[lua(table)]
pub struct Tree {
    #[lua(default)]
    label: Token,
    #[lua(default)]
    branches: Vec<Tree>,
}

#[derive(LuaClass)]
#[lua(table)]
pub struct BareTree {
    #[lua(default)]
    branches: Vec<BareTree>,
}

#[derive(LuaClass, Clone, Default)]
pub enum Order {
    #[default]
    Idle,
    Say(String),
}

#[derive(LuaClass, Default)]
pub struct Item {
    pub token: Token,
    pub at: Point,
    pub tree: Tree,
    pub order: Order,
    #[lua(on_change = Self::notify)]
    pub path: Vec<Point>,
    pub prices: BTreeMap<String, Point>,
    pub children: Vec<Obj<Item>>,
    pub on_event: Option<Callback<(), Option<String>>>,
    pub on_drop: Option<Callback>,
    tags: Vec<String>,
}

impl Drop for Item {
    fn drop(&mut self) {
        drop(self.on_drop.as_ref().map(|callback| callback.call(())));
    }
}

#[lua_methods]
impl Item {
    pub fn new(#[lua(default)] token: Token) -> Self {
        let mut item = Self::default();
        item.token = token;
        item
    }

    fn notify(&mut self) -> Result<()> {
        self.on_event.as_ref().map_or(Ok(()), |callback| callback.call(()).map(drop))
    }

    pub fn echo(&self, token: Token, text: String, tree: Tree) -> (Token, String, Tree) {
        (token, text, tree)
    }

    pub fn spawn(count: usize) -> Vec<Self> {
        (0..count).map(|_| Self::default()).collect()
    }

    pub fn lengths(list: Vec<i32>, sparse: Vec<Option<i32>>, map: BTreeMap<String, Vec<i32>>) -> usize {
        list.len() + sparse.len() + map.len()
    }

    pub fn weigh(tree: BareTree) -> usize {
        tree.branches.len()
    }

    pub fn grow(_token: Token, list: &mut Vec<String>) {
        list.extend((0..20).map(|number| format!("entry {number}")));
    }

    pub fn spread(_token: Token, count: i32) -> Variadic<i32> {
        (0..count).collect()
    }

    pub fn count(_token: Token, map: BTreeMap<String, i32>, rest: Variadic<Value>) -> usize {
        map.len() + rest.len()
    }

    pub fn each_tag(&self) -> impl Iterator<Item = &String> {
        self.tags.iter()
    }

    pub fn endless(&self) -> impl Iterator<Item = &Point> {
        std::iter::repeat(&self.at)
    }

    pub fn tokens(count: usize) -> impl Iterator<Item = Token> + use<> {
        vec![Token::default(); count].into_iter()
    }

    #[lua(get)]
    fn tags(&self) -> Vec<String> {
        self.tags.clone()
    }

    #[lua(set)]
    fn set_tags(&mut self, tags: Vec<String>) {
        self.tags = tags;
    }

    #[lua(name = "pick")]
    fn pick_number(_token: Token, number: i32) -> i32 {
        number
    }

    #[lua(name = "pick")]
    fn pick_list(_token: Token, list: Vec<String>) -> usize {
        list.len()
    }

    pub fn fire(this: &Obj<Self>) -> Result<Option<String>> {
        let (_token, callback) = (Token::default(), this.try_borrow()?.on_event.clone());
        callback.map_or(Ok(None), |callback| callback.call(()))
    }

    pub fn reading(&self, script: Callback) -> Result<f64> {
        script.call(()).map(|()| self.at.x)
    }

    pub fn through_mlua(lua: &Lua, _token: Token, script: Function) -> Result<Table> {
        lua.create_sequence_from([script.call::<Value>(lua.current_thread())?])
    }

    pub fn lend(script: Callback<Lent<Item>>) -> Result<f64> {
        let mut item = Self::default();
        lend(&mut item, |item| script.call(item)).map(|()| item.at.x)
    }

    pub fn explode(&mut self, _token: Token) {
        std::panic::resume_unwind(Box::new("in a method"));
    }

    #[lua(virtual)]
    pub fn describe(this: &Obj<Self>) -> Result<String> {
        Ok(this.try_borrow()?.token.text.clone())
    }

    pub fn ask(this: &Obj<Self>) -> Result<String> {
        this.describe()
    }
}

#[derive(LuaClass, Default)]
#[lua(module = "game")]
pub struct Sword(#[lua(base)] Item);

#[lua_methods]
impl Sword {
    pub fn new() -> Self {
        Self::default()
    }
}

#[derive(LuaClass)]
#[lua(refcounted)]
pub struct Counted {
    pub token: Token,
}

#[lua_methods]
impl Counted {
    pub fn create(#[lua(default)] token: Token) -> Self {
        Self { token }
    }
}

pub fn bindings() -> Bindings {
    Bindings::new().class::<Sword>().class::<Counted>().class_helpers()
}

/// A state with the classes, the assertions of `expect.lua`, and `on_collect(finalizer)`.
pub fn specimens() -> Lua {
    let lua = expecting(&bindings());
    let on_collect = "function on_collect(finalizer)
          if not newproxy then return setmetatable({}, { __gc = finalizer }) end
          local proxy = newproxy(true)
          getmetatable(proxy).__gc = finalizer
          return proxy
        end";
    run(&lua, on_collect);
    lua
}

/// Makes each check for garbage run a whole collection.
pub fn collect_at_every_chance(lua: &Lua) {
    let script = "if _VERSION == 'Lua 5.1' then collectgarbage('setstepmul', 0)
        else collectgarbage('incremental', 100, 1000, 30) end
        collectgarbage('setpause', 0) collectgarbage()";
    run(lua, script);
}

/// Runs `test` with the collector at its ordinary pace and at every chance. No token may outlive either state.
pub fn at_both_paces(test: impl Fn(&Lua)) {
    for is_eager in [false, true] {
        let lua = specimens();
        if is_eager {
            collect_at_every_chance(&lua);
        }
        test(&lua);
        drop(lua);
        assert_eq!(tokens(), 0);
    }
}

/// The same for a script, on the main thread and then in a coroutine.
pub fn check(script: &str) {
    at_both_paces(|lua| run(lua, script));
    at_both_paces(|lua| run(lua, &format!("coroutine.wrap(function() {script} end)()")));
}
