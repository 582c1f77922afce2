//! Every kind of item and option, with no prelude and with the usual names meaning something else.

#![no_implicit_prelude]

use ::core::primitive::{f64 as Real, i32 as Int};
use ::tolua_runtime::{Bindings, Callback, Lent, LuaClass, LuaTrace, Obj, lua_methods, lua_module};

/// Takes every name that an expansion might be tempted to use bare, whether as a type, a macro or a local.
macro_rules! shadow {
    () => {
        shadow!(@types
            Option Result Some None Ok Err String Vec Box Default Clone Copy From Into Iterator IntoIterator Sized Fn
            FnOnce PartialEq PartialOrd Drop Lua Value bool str u8 i32 i128 usize f64 core std mlua inventory
            tolua_runtime this other left index value call result arguments field
        );
        shadow!(@macros vec concat panic assert unreachable matches file line module_path offset_of stringify);
    };
    (@types $($name:ident)*) => { $(#[allow(dead_code, non_camel_case_types)] struct $name;)* };
    (@macros $($name:ident)*) => { $(#[allow(unused_macros)] macro_rules! $name { (never) => {}; })* };
}

shadow!();

pub fn bindings() -> Bindings {
    Bindings::new()
        .class::<Sprite>()
        .class::<Atlas>()
        .class::<Ring<Int, 2>>()
        .class::<RangeDef>()
        .class::<Align>()
        .module::<world::LuaModule>()
        .module::<globals::LuaModule>()
}

/// Documented.
#[derive(LuaClass, ::core::clone::Clone, ::core::marker::Copy, ::core::cmp::PartialEq, ::core::cmp::PartialOrd)]
#[lua(value, from_table, ops(Add, Sub, Mul<Real>, Real: Mul, Div<Real>, Rem<Real>, Neg, Eq, Ord, Display))]
#[lua(ops(Index<Int>, IndexMut<Int>))]
pub struct Span {
    #[lua(default = 1.0)]
    pub length: Real,
    #[lua(readonly)]
    pub spare: Int,
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident($left:ident $operator:tt $right:ident))*) => {$(
        impl ::core::ops::$trait<$right> for $left {
            type Output = Span;

            fn $method(self, right: $right) -> Span {
                let real = <Real as ::core::convert::From<$left>>::from(self);
                Span::new(real $operator <Real as ::core::convert::From<$right>>::from(right))
            }
        }
    )*};
}

arithmetic! {
    Add add(Span + Span) Sub sub(Span - Span) Mul mul(Span * Real) Mul mul(Real * Span) Div div(Span / Real)
    Rem rem(Span % Real)
}

impl ::core::convert::From<Span> for Real {
    fn from(span: Span) -> Self {
        span.length
    }
}

impl ::core::ops::Neg for Span {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.length)
    }
}

impl ::core::ops::Index<Int> for Span {
    type Output = Real;

    fn index(&self, _: Int) -> &Real {
        &self.length
    }
}

impl ::core::ops::IndexMut<Int> for Span {
    fn index_mut(&mut self, _: Int) -> &mut Real {
        &mut self.length
    }
}

impl ::core::fmt::Display for Span {
    fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
        ::core::write!(formatter, "{} long", self.length)
    }
}

#[lua_methods]
impl Span {
    pub const UNIT: Self = Self { length: 1.0, spare: 0 };

    pub fn new(length: Real) -> Self {
        Self { length, ..Self::UNIT }
    }

    pub fn doubled(self) -> Self {
        self + self
    }
}

#[derive(LuaClass)]
#[lua(table, rename_all = "PascalCase")]
pub struct Point {
    x: Real,
    #[lua(default, name = "y")]
    height: Real,
    #[lua(skip)]
    cache: Int,
}

#[derive(LuaClass)]
#[lua(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Moved { to: Point },
    Key(Int),
    Quit,
}

#[derive(LuaClass)]
#[lua(in_class = Node, prefix = "ALIGN_", rename_all = "SCREAMING_SNAKE_CASE", no_mlua_traits)]
pub enum Align {
    Left,
    #[lua(name = "FAR")]
    Right = 4,
}

#[derive(LuaClass)]
#[lua(flags, scoped, prefix = "ON_", remote = ::tolua_test_renamed::Layers)]
pub struct LayersDef;

#[derive(LuaClass, ::core::default::Default)]
#[lua(module = "cc", rename_all = "camelCase", index_base = 1, crate = ::tolua_runtime)]
pub struct Node {
    #[lua(on_change = Self::count_change)]
    pub z_order: Int,
    #[lua(index_base = 0, on_change = |node| node.changes += 10)]
    pub slots: [Int; 2],
    #[lua(expose)]
    changes: Int,
    #[lua(skip)]
    pub depth: Int,
}

#[lua_methods(crate = ::tolua_runtime)]
impl Node {
    fn count_change(&mut self) {
        self.changes += 1;
    }

    #[lua(constructor)]
    fn make() -> ::tolua_runtime::Result<Obj<Self>> {
        let node = Obj::new(<Self as ::core::default::Default>::default());
        node.try_borrow_mut().map_err(::tolua_runtime::mlua::Error::runtime)?.depth = 1;
        ::core::result::Result::Ok(node)
    }

    #[lua(get)]
    fn get_depth(&self) -> Int {
        self.depth
    }

    #[lua(set)]
    fn set_depth(&mut self, depth: Int) {
        self.depth = depth;
    }

    #[lua(geti)]
    fn offset(&self, by: Int) -> Int {
        self.depth + by
    }

    #[lua(seti)]
    fn set_offset(&mut self, by: Int, to: Int) {
        self.depth = to - by;
    }

    #[lua(op = "len")]
    fn size(&self) -> Int {
        self.depth
    }

    #[lua(chain)]
    fn sink(&mut self, #[lua(default = 1)] by: Int, #[lua(default)] more: Int) {
        self.depth += by + more;
    }

    #[lua(name = "sink")]
    fn sink_to(&mut self, node: &Self) -> &mut Self {
        self.depth = node.depth;
        self
    }

    #[lua(iter)]
    fn levels(&self) -> ::core::ops::Range<Int> {
        0..self.depth
    }

    pub fn each_slot(&self) -> impl ::core::iter::Iterator<Item = &Int> {
        self.slots.iter()
    }

    pub fn handle(&mut self, mut event: Event, log: &mut ::std::vec::Vec<Int>) -> Event {
        if let Event::Moved { to } = &mut event {
            to.x += to.height;
            log.push(self.depth + to.cache);
        }
        event
    }

    #[lua(skip)]
    pub fn plain() -> Self {
        <Self as ::core::default::Default>::default()
    }
}

#[derive(LuaClass)]
#[lua(name = "Image", type_name = "cc::Image", sealed)]
pub struct Sprite {
    #[lua(base)]
    node: Node,
    #[lua(second_base)]
    span: Span,
}

#[lua_methods(chain)]
impl Sprite {
    pub fn new() -> Self {
        Self { node: Node::plain(), span: Span::UNIT }
    }

    pub fn stretch(&mut self, by: impl ::core::convert::Into<Real>) {
        self.span.length *= ::core::convert::Into::into(by);
    }

    pub fn as_node(sprite: &Obj<Self>) -> Obj<Node> {
        sprite.upcast()
    }
}

#[derive(LuaClass)]
#[lua(refcounted)]
pub struct Texture;

#[lua_methods(handle_trait = "Measured")]
impl Texture {
    #[lua(virtual)]
    fn area(_this: &Obj<Self>, side: Int) -> Int {
        side * side
    }

    #[lua(virtual, skip)]
    fn count(_this: &Obj<Self>, total: &mut Int) {
        *total += 1;
    }

    pub fn measure(texture: &Obj<Self>, side: Int) -> ::tolua_runtime::Result<Int> {
        let mut total = texture.area(side)?;
        texture.count(&mut total)?;
        ::core::result::Result::Ok(total)
    }
}

type Listener = Callback<(&'static ::core::primitive::str, Lent<Node>)>;

#[derive(LuaTrace)]
#[lua(crate = ::tolua_runtime)]
enum Watcher {
    Nobody,
    Script(Listener),
}

#[derive(LuaClass)]
#[lua(index_base = 1)]
pub struct Atlas {
    #[lua(base)]
    texture: Texture,
    pages: Int,
    watcher: Watcher,
}

#[lua_methods]
impl Atlas {
    pub fn create(pages: Int) -> Obj<Atlas> {
        Obj::new(Self { texture: Texture, pages, watcher: Watcher::Nobody })
    }

    #[lua(override)]
    fn area(&self, side: Int) -> Int {
        self.pages * side * side
    }

    pub fn watch(&mut self, listener: Callback<(&'static ::core::primitive::str, Lent<Node>)>) {
        self.watcher = Watcher::Script(listener);
    }

    pub fn ask_depth(&self) -> ::tolua_runtime::Result<Int> {
        let mut node = Node::plain();
        if let Watcher::Script(listener) = &self.watcher {
            ::tolua_runtime::lend(&mut node, |node| listener.call(("depth", node)))?;
        }
        ::core::result::Result::Ok(node.depth)
    }

    #[lua(get)]
    fn page_counts(&self) -> [Int; 1] {
        [self.pages]
    }
}

#[derive(LuaClass)]
#[lua(instances(IntRing = Ring<Int, 2>, RealRing = Ring<Real, 3>))]
pub struct Ring<T, const N: ::core::primitive::usize>(pub [T; N]);

#[lua_methods(instances(Ring<Int, 2>, Ring<Real, 3>))]
impl<T: ::core::marker::Copy, const N: ::core::primitive::usize> Ring<T, N> {
    pub fn new(fill: T) -> Self {
        Self([fill; N])
    }
}

#[derive(LuaClass)]
#[lua(remote = ::core::ops::Range<Int>)]
pub struct RangeDef {
    pub start: Int,
    pub end: Int,
}

#[lua_methods]
impl RangeDef {
    #[lua(constructor)]
    pub fn between(start: Int, end: Int) -> ::core::ops::Range<Int> {
        start..end
    }
}

#[lua_module(module = "cc", name = "World", rename_all = "camelCase")]
mod world {
    use ::core::sync::atomic::AtomicI32;

    use super::{Int, LuaClass};
    use ::tolua_test_renamed::Layers;

    shadow!();

    pub const LIMIT: Int = 9;
    pub static FRAME_COUNT: AtomicI32 = AtomicI32::new(0);
    #[lua(readonly, name = "seed")]
    static RANDOM_SEED: AtomicI32 = AtomicI32::new(5);

    #[derive(LuaClass)]
    #[lua(scoped)]
    pub enum Season {
        Spring,
        Autumn,
    }

    pub fn same_layers(layers: Layers) -> Layers {
        layers
    }

    #[lua(name = "forces")]
    pub mod physics {
        pub fn gravity() -> super::Int {
            10
        }
    }

    #[lua(skip)]
    pub mod internals {}
}

#[lua_module(global)]
mod globals {
    #[lua(get)]
    fn answer() -> super::Int {
        42
    }
}
