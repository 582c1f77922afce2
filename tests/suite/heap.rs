//! Lua's collector feels the memory that objects own in Rust's heap.

#![expect(dead_code, reason = "most fields are there to be measured")]

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use tolua_runtime::memory::set_automatic_cycle_collection;
use tolua_runtime::prelude::*;

use crate::engine::alive;
use crate::support::{eval, run, state};

const BIG: usize = 4_000_000;

/// Memory that is reserved and never touched.
fn big<T>() -> Vec<T> {
    Vec::with_capacity(BIG / size_of::<T>())
}

/// Derives nothing.
struct Foreign(u64);

type Mesh = Vec<Foreign>;
type Rows = Vec<Vec<u8>>;

#[derive(LuaTrace)]
enum Shape {
    Text { text: String },
    Pair((Foreign, Vec<u8>)),
    Boxed(Option<Box<Shape>>),
    Grid(Vec<Vec<Foreign>>),
    Aliases(Mesh, Rows),
    Keys(BTreeMap<String, Foreign>),
    Values(HashMap<u32, VecDeque<Foreign>>),
    Slices([Box<[Vec<u8>]>; 1]),
    Locked(Arc<Mutex<Vec<u8>>>),
    Class(Box<Image>),
    Table(Layer),
    Many(Vec<String>),
    Generic(Pool<Foreign>),
    Figure(Vec<VideoMemory>),
    Handle(Obj<Blob>),
}

#[derive(LuaTrace)]
struct Pool<T>(Vec<T>);

#[derive(LuaTrace)]
#[lua(external_size = |memory| memory.0)]
struct VideoMemory(usize);

#[derive(LuaClass, Clone)]
#[lua(table)]
struct Layer {
    text: String,
}

#[derive(LuaClass)]
struct Blob(Vec<u8>);

#[derive(LuaClass)]
struct Holder(Shape);

/// With `send`, an object that no state has seen is under another lock.
const SHAPES: usize = if cfg!(feature = "send") { 15 } else { 16 };

#[lua_methods]
impl Holder {
    pub fn create(shape: usize) -> Self {
        let text = || String::with_capacity(BIG);
        Self(match shape {
            0 => Shape::Text { text: text() },
            1 => Shape::Pair((Foreign(0), big())),
            2 => Shape::Boxed(Some(Box::new(Self::create(0).0))),
            3 => Shape::Grid(vec![big()]),
            4 => Shape::Aliases(big(), Vec::new()),
            5 => Shape::Aliases(Vec::new(), vec![big()]),
            6 => Shape::Keys([(text(), Foreign(0))].into()),
            7 => Shape::Values([(0, big().into())].into()),
            8 => Shape::Slices([[big()].into()]),
            9 => Shape::Locked(Arc::new(Mutex::new(big()))),
            10 => Shape::Class(Box::new(Image::create(BIG))),
            11 => Shape::Table(Layer { text: text() }),
            12 => Shape::Many((0..10_000).map(|_| String::with_capacity(400)).collect()),
            13 => Shape::Generic(Pool(big())),
            14 => Shape::Figure(vec![VideoMemory(BIG)]),
            _ => Shape::Handle(Obj::new(Blob(big()))),
        })
    }
}

#[derive(LuaClass, Default)]
struct Image {
    pixels: Vec<u8>,
    pub width: i32,
    pub title: String,
    pub notes: Vec<String>,
    pub on_load: Option<Callback>,
}

#[lua_methods]
impl Image {
    pub fn create(bytes: usize) -> Self {
        Self { pixels: Vec::with_capacity(bytes), ..Self::default() }
    }

    pub fn load(&mut self) {
        self.pixels = big();
    }

    pub fn load_by_handle(this: &Obj<Self>) {
        this.borrow_mut().load();
    }
}

#[derive(LuaClass)]
struct Photo {
    #[lua(base)]
    image: Image,
}

#[lua_methods]
impl Photo {
    pub fn create() -> Self {
        Self { image: Image::create(BIG) }
    }
}

mod audio {
    pub struct Sound {
        pub samples: Vec<f32>,
    }
}

#[derive(LuaClass)]
#[lua(remote = audio::Sound)]
struct SoundMirror {
    pub samples: Vec<f32>,
}

thread_local! {
    static MEASUREMENTS: Cell<usize> = const { Cell::new(0) };
}

#[derive(LuaClass)]
#[lua(external_size = Self::video_bytes)]
struct Texture {
    bytes: usize,
    pub on_measure: Option<Callback>,
}

#[lua_methods]
impl Texture {
    pub fn create(bytes: usize) -> Self {
        Self { bytes, on_measure: None }
    }

    fn video_bytes(&self) -> usize {
        MEASUREMENTS.set(MEASUREMENTS.get() + 1);
        self.on_measure.iter().for_each(|callback| callback.call(()).unwrap());
        self.bytes
    }
}

#[derive(LuaClass, Clone, Default)]
struct Page {
    pub text: String,
}

#[derive(LuaClass, Default)]
struct Book {
    pub pages: Vec<Page>,
    textures: Vec<Texture>,
}

#[lua_methods]
impl Book {
    pub fn create() -> Self {
        Self::default()
    }

    pub fn read_aloud(&self) -> audio::Sound {
        audio::Sound { samples: big() }
    }

    pub fn add_page(&mut self) {
        self.pages.push(Page { text: String::with_capacity(BIG) });
    }

    pub fn add_textures(&mut self, count: usize) {
        self.textures.extend((0..count).map(|_| Texture::create(0)));
    }

    #[lua(get)]
    pub fn index(&self) -> Vec<f64> {
        big()
    }
}

/// Gives scripts `most(class, rounds, body)`: the most objects of the class that are alive after a round.
fn engine() -> Lua {
    let bindings = Bindings::new().class::<Holder>().class::<Photo>().class::<Texture>().class::<Book>();
    let lua = state(&bindings);
    lua.globals().set("alive", lua.create_function(|_, class: String| Ok(alive(&class))).unwrap()).unwrap();
    let most = "function most(class, rounds, body)
          local before, most = alive(class), 0
          for round = 1, rounds do body(round) most = math.max(most, alive(class) - before) end
          return most
        end";
    run(&lua, most);
    lua
}

#[track_caller]
fn assert_under(bound: usize, script: &str) {
    let most: usize = eval(&engine(), script);
    assert!((1..bound).contains(&most), "{most} were alive at once in: {script}");
}

#[test]
fn memory_is_felt_in_every_shape() {
    for shape in 0..SHAPES {
        assert_under(10, &format!("return most('Holder', 30, function() Holder:create({shape}) end)"));
    }
    assert_under(10, "local book = Book:create() return most('Sound', 100, function() book:read_aloud() end)");
    assert_under(10, "return most('Photo', 100, function() Photo:create() end)");
    assert_under(10, "return most('Texture', 100, function() Texture:create(4e6) end)");
}

#[test]
fn growth_is_felt_however_it_comes() {
    let writes = ["it:load()", "it:load_by_handle()", "it.title = text", "it.notes[1] = text", "it.notes = { text }"];
    for write in writes {
        let body = format!("function() local it = Image:create(0) {write} end");
        assert_under(12, &format!("local text = ('x'):rep(4e6) return most('Image', 30, {body})"));
    }
}

#[test]
fn growth_is_felt_after_other_objects_have_been_made() {
    let body = "function() local it = Image:create(0) for _ = 1, 4 do Book:create() end it.width = 1 it:load() end";
    assert_under(24, &format!("return most('Image', 500, {body})"));
}

#[test]
fn growth_is_felt_in_old_objects_among_many() {
    let script = "local all = {} for i = 1, 5000 do all[i] = Image:create(0) end
        return most('Image', 2000, function(i) all[i]:load() all[i] = Image:create(0) end)";
    assert_under(80, script);
}

#[test]
fn growth_is_felt_when_no_object_is_made() {
    let script = "local all, most = {}, 0 for i = 1, 1000 do all[i] = Image:create(0) end
        for i = 2, 1000 do all[i]:load() all[i] = nil most = math.max(most, alive('Image') - (1001 - i)) end
        return most";
    assert_under(48, script);
}

#[test]
fn big_objects_on_cycles_are_freed_in_time() {
    let body = "function() local it = Image:create(4e6) it.on_load = function() return it end end";
    assert_under(24, &format!("return most('Image', 300, {body})"));
}

#[test]
fn what_views_own_is_felt() {
    let detach =
        "function() book:add_page() local page = book.pages[1] book.pages[1] = nil assert(page.text == '') end";
    assert_under(24, &format!("local book = Book:create() return most('collection', 200, {detach})"));
    assert_under(12, "return most('Book', 200, function() assert(#Book:create().index == 0) end)");
}

#[cfg(any(feature = "lua54", feature = "lua55"))]
#[test]
fn big_objects_that_have_grown_old_are_freed() {
    let body = "function(i) ring[i % 4] = Image:create(4e6) for _ = 1, 2000 do ring.junk = {} end end";
    assert_under(16, &format!("collectgarbage('generational') local ring = {{}} return most('Image', 200, {body})"));
}

#[test]
fn a_large_live_heap_does_not_keep_the_collector_running() {
    // Each cycle clears the weak table.
    let script = "local kept, weak, cycles = {}, setmetatable({}, { __mode = 'v' }), 0
        local function count() if not weak[1] then weak[1], cycles = {}, cycles + 1 end end
        local ballast = ('x'):rep(4e6)
        for i = 1, 1000 do kept[i] = Texture:create(4e6) count() end
        for _ = 1, 2000 do Texture:create(4e6) count() end
        return cycles";
    assert_under(30, script);
}

#[test]
fn a_large_collection_is_not_walked_for_each_write_or_frame() {
    let lua = engine();
    run(&lua, "book = Book:create() book:add_textures(200000)");
    run(&lua, "for _ = 1, 5000 do book:add_textures(1) Image:create(0) end");
    assert!((1..50_000).contains(&MEASUREMENTS.get()), "{} elements were measured", MEASUREMENTS.get());
}

#[test]
fn a_stopped_collector_stays_stopped_and_catches_up_later() {
    let lua = engine();
    // Through the C API, Lua 5.1 does not tell that it was stopped.
    set_automatic_cycle_collection(&lua, cfg!(not(all(feature = "lua51", feature = "c-api-only")))).unwrap();
    run(&lua, "collectgarbage('stop') for _ = 1, 100 do Texture:create(4e6) end");
    assert_eq!(alive("Texture"), 100);
    set_automatic_cycle_collection(&lua, true).unwrap();
    run(&lua, "collectgarbage('restart') for _ = 1, 5 do Texture:create(4e6) end");
    assert!(alive("Texture") < 10);
}

#[test]
fn a_figure_may_be_absurd_run_scripts_or_panic() {
    let lua = engine();
    let script = "local calls = 0
        for i = 1, 200 do
          local it = Texture:create(i % 50 == 0 and 2^31 or 4e6)
          it.on_measure = function()
            calls = calls + 1
            Texture:create(4e6)
            it:delete()
            collectgarbage()
            assert(i % 100 ~= 1)
          end
        end
        return calls";
    assert!(eval::<usize>(&lua, script) >= 199);
    assert!(eval::<usize>(&lua, "return most('Texture', 100, function() Texture:create(4e6) end)") < 12);
}
