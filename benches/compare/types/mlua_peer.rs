//! The same types, bound by hand with mlua.
//!
//! mlua has no views, so each level of `actor.body.shapes[2].size` is a proxy that shares the actor. A proxy is made
//! once and kept by the level above, which spares mlua an allocation for each access.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use tolua_runtime::mlua::{
    AnyUserData, Error, FromLua, Function, IntoLua, Lua, MetaMethod, Result, Table, UserData, UserDataFields,
    UserDataMethods, UserDataRef, UserDataRegistry, Value,
};

use super::ours::{Actor, Crowd, Point, Rect, Store};
use crate::mlua_peer::define_class;

pub fn install(lua: &Lua) -> Result<()> {
    define_class::<Store>(lua, "Store")?;
    define_class::<CrowdProxy>(lua, "Crowd")?;
    define_class::<ActorProxy>(lua, "Actor").map(drop)
}

impl FromLua for Rect {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let table = Table::from_lua(value, lua)?;
        Ok(Self { x: table.get("x")?, y: table.get("y")?, width: table.get("width")?, height: table.get("height")? })
    }
}

impl IntoLua for Rect {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let fields = [("x", self.x), ("y", self.y), ("width", self.width), ("height", self.height)];
        lua.create_table_from(fields).map(Value::Table)
    }
}

impl UserData for Store {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_method("area", |_, this, rect| Ok(this.area(rect)));
        class.add_method("square", |_, this, side| Ok(this.square(side)));
        class.add_method_mut("setNumbers", |_, this, numbers| Ok(this.set_numbers(numbers)));
        class.add_method("numbers", |lua, this, ()| lua.create_sequence_from(this.numbers().iter().copied()));
        class.add_method_mut("setWords", |_, this, words| Ok(this.set_words(words)));
        class.add_method("words", |lua, this, ()| lua.create_sequence_from(this.words().iter().map(String::as_str)));
        class.add_method_mut("setScores", |_, this, scores| Ok(this.set_scores(scores)));
        class.add_method("scores", |lua, this, ()| {
            lua.create_table_from(this.scores().iter().map(|(name, score)| (name.as_str(), *score)))
        });
        class.add_method("ones", |lua, this, ()| stepper(lua, this.ones()));
        class.add_method("eachNumber", |lua, this, ()| {
            let snapshot: Vec<_> = this.each_number().collect();
            stepper(lua, snapshot.into_iter())
        });
        class.add_method("lookUp", |_, this, (options, key, fallback)| this.look_up(options, key, fallback));
    }
}

fn stepper(lua: &Lua, mut items: impl Iterator<Item: IntoLua> + 'static) -> Result<Function> {
    lua.create_function_mut(move |_, ()| Ok(items.next()))
}

type Shared = Rc<RefCell<Actor>>;

/// The proxy of a part, made on first use.
#[derive(Default)]
struct Kept(OnceCell<AnyUserData>);

impl Kept {
    fn get<T: UserData + 'static>(&self, lua: &Lua, make: impl FnOnce() -> T) -> Result<AnyUserData> {
        if let Some(proxy) = self.0.get() {
            return Ok(proxy.clone());
        }
        let proxy = lua.create_userdata(make())?;
        Ok(self.0.get_or_init(|| proxy).clone())
    }
}

struct ActorProxy {
    actor: Shared,
    body: Kept,
    position: Kept,
}

impl Default for ActorProxy {
    fn default() -> Self {
        let actor = Rc::new(RefCell::new(Actor::with_three_shapes()));
        Self { actor, body: Kept::default(), position: Kept::default() }
    }
}

impl UserData for ActorProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_method("width", |_, this, shape| Ok(this.actor.borrow().width(shape)));
        class.add_method("moves", |_, this, ()| Ok(this.actor.borrow().moves()));
        class.add_field_method_get("body", |lua, this| {
            this.body.get(lua, || BodyProxy { actor: this.actor.clone(), shapes: Kept::default() })
        });
        class
            .add_field_method_get("position", |lua, this| this.position.get(lua, || PositionProxy(this.actor.clone())));
    }
}

struct PositionProxy(Shared);

impl UserData for PositionProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_field_method_get("x", |_, this| Ok(this.0.borrow().position().x));
        class.add_field_method_set("x", |_, this, x| {
            let mut actor = this.0.borrow_mut();
            let position = Point { x, ..actor.position() };
            actor.set_position(position);
            Ok(())
        });
    }
}

struct BodyProxy {
    actor: Shared,
    shapes: Kept,
}

impl UserData for BodyProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_field_method_get("shapes", |lua, this| {
            this.shapes.get(lua, || ShapesProxy { actor: this.actor.clone(), elements: Vec::new() })
        });
    }
}

struct ShapesProxy {
    actor: Shared,
    elements: Vec<Kept>,
}

impl UserData for ShapesProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_meta_method_mut(MetaMethod::Index, |lua, this, index: usize| {
            let position = index.wrapping_sub(1);
            this.elements.resize_with(this.actor.borrow().body.shapes.len(), Kept::default);
            let make = || ShapeProxy { actor: this.actor.clone(), position, size: Kept::default() };
            this.elements.get(position).map(|element| element.get(lua, make)).transpose()
        });
    }
}

struct ShapeProxy {
    actor: Shared,
    position: usize,
    size: Kept,
}

impl UserData for ShapeProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_field_method_get("size", |lua, this| {
            this.size.get(lua, || SizeProxy { actor: this.actor.clone(), position: this.position })
        });
    }
}

struct SizeProxy {
    actor: Shared,
    position: usize,
}

impl UserData for SizeProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        let gone = || Error::runtime("the shape is gone");
        class.add_field_method_get("x", move |_, this| this.actor.borrow().width(this.position).ok_or_else(gone));
        class.add_field_method_set("x", move |_, this, x| {
            this.actor.borrow_mut().body.shapes.get_mut(this.position).ok_or_else(gone)?.size.x = x;
            Ok(())
        });
    }
}

impl UserData for Point {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_field_method_get("x", |_, this| Ok(this.x));
    }
}

/// Its points are read as copies, which is the cheapest way to let a script keep one.
#[derive(Default)]
struct CrowdProxy(Rc<RefCell<Crowd>>);

impl UserData for CrowdProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_method("point", |_, this, x| Ok(this.0.borrow().point(x)));
        class.add_method("scatter", |_, this, count| {
            this.0.borrow_mut().scatter(count);
            Ok(())
        });
        class.add_field_method_get("centre", |_, this| Ok(this.0.borrow().centre));
        class.add_field_method_set("centre", |_, this, centre: UserDataRef<Point>| {
            this.0.borrow_mut().centre = *centre;
            Ok(())
        });
        class.add_field_method_get("members", |_, this| Ok(MembersProxy(this.0.clone())));
    }
}

struct MembersProxy(Rc<RefCell<Crowd>>);

impl UserData for MembersProxy {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_meta_method(MetaMethod::Index, |_, this, index: usize| {
            Ok(this.0.borrow().members.get(index.wrapping_sub(1)).copied())
        });
        class.add_method("sort", |lua, this, comes_before: Function| {
            let copies = lua.create_sequence_from(this.0.borrow().members.iter().copied())?;
            lua.globals().get::<Table>("table")?.get::<Function>("sort")?.call::<()>((&copies, comes_before))?;
            let sorted = copies.sequence_values().map(|copy| copy.map(|copy: UserDataRef<Point>| *copy));
            this.0.borrow_mut().members = sorted.collect::<Result<_>>()?;
            Ok(())
        });
    }
}
