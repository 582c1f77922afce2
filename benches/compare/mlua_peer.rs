//! The fixture's classes as an experienced user would bind them with mlua's `UserData`.
//!
//! Where tolua++'s behaviour would cost mlua time and the workloads do not need it, mlua is spared: inherited members
//! are registered flat, only nodes have peers, a peer takes string keys and cannot shadow a member, and surplus
//! arguments go unchecked. `anchor` and `slots` write through a proxy that each read makes: a node that kept its
//! proxies could never be collected.

use std::cell::Cell;
use std::marker::PhantomData;
use std::thread::LocalKey;

use tolua_runtime::mlua::{
    AnyUserData, BorrowedStr, Either, Error, FromLua, IntoLua, Lua, MetaMethod, Result, Table, UserData,
    UserDataFields, UserDataMethods, UserDataRef, UserDataRegistry, Value,
};

thread_local! {
    static ZOOM: Cell<i32> = const { Cell::new(1) };
    static GRAVITY: Cell<i32> = const { Cell::new(10) };
    static DESTROYED_NODES: Cell<i32> = const { Cell::new(0) };
}

/// Defines the classes that the workloads use, as globals.
pub fn install(lua: &Lua) -> Result<()> {
    define_class::<Counter>(lua, "Counter")?;
    define_class::<Grid>(lua, "Grid")?;
    define_class::<Sprite>(lua, "Sprite")?;
    define_class::<Button>(lua, "Button")?;

    let node = define_class::<Node>(lua, "Node")?;
    node.set("version", lua.create_function(|_, ()| Ok(42))?)?;
    node.set("destroyedCount", lua.create_function(|_, ()| Ok(DESTROYED_NODES.get()))?)?;
    add_variable(lua, &node, "zoom", &ZOOM)?;

    let lerp = lua.create_function(|_, (a, b, t): (f64, f64, f64)| Ok(a + (b - a) * t))?;
    let world = lua.create_table_from([("lerp", lerp)])?;
    add_variable(lua, &world, "gravity", &GRAVITY)?;
    lua.globals().set("world", world)?;

    let new_label = lua.create_function(|_, ()| Ok(Label::default()))?;
    lua.globals().set("ui", lua.create_table_from([("Label", lua.create_table_from([("new_local", new_label)])?)])?)?;

    let tolua = [
        ("type", lua.create_function(|_, object: AnyUserData| object.type_name())?),
        ("getpeer", lua.create_function(|_, object: AnyUserData| object.user_value::<Value>())?),
        ("setpeer", lua.create_function(|_, (object, peer): (AnyUserData, Table)| object.set_user_value(peer))?),
    ];
    lua.globals().set("tolua", lua.create_table_from(tolua)?)?;

    let new_vec2 = lua.create_function(|_, (_class, x, y): (Value, Option<f64>, Option<f64>)| {
        Ok(Vec2 { x: x.unwrap_or(0.0), y: y.unwrap_or(0.0) })
    })?;
    lua.globals().set("Vec2", lua.create_table_from([("new", &new_vec2), ("new_local", &new_vec2)])?)
}

/// A class is a plain table: a proxy userdata would put its `__index` before every constructor call.
pub fn define_class<T: UserData + Default + 'static>(lua: &Lua, name: &str) -> Result<Table> {
    let new = lua.create_function(|_, ()| Ok(T::default()))?;
    let class = lua.create_table_from([("new", &new), ("new_local", &new)])?;
    lua.globals().set(name, &class)?;
    Ok(class)
}

/// Gives a table its one variable.
fn add_variable(lua: &Lua, table: &Table, name: &'static str, variable: &'static LocalKey<Cell<i32>>) -> Result<()> {
    let get =
        lua.create_function(move |_, (_, key): (Value, BorrowedStr)| Ok((*key == *name).then(|| variable.get())))?;
    let set = lua.create_function(move |lua, (table, key, value): (Table, BorrowedStr, Value)| {
        if *key == *name {
            i32::from_lua(value, lua).map(|value| variable.set(value))
        } else {
            table.raw_set(&*key, value)
        }
    })?;
    table.set_metatable(Some(lua.create_table_from([("__index", get), ("__newindex", set)])?))
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Vec2 {
    x: f64,
    y: f64,
}

impl Vec2 {
    fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }
}

impl UserData for Vec2 {
    fn register(class: &mut UserDataRegistry<Self>) {
        type Other = UserDataRef<Vec2>;
        add_property(class, "x", |this| this.x, |this, x| this.x = x);
        add_property(class, "y", |this| this.y, |this, y| this.y = y);
        class.add_method("dot", |_, this, other: Other| Ok(this.dot(*other)));
        class.add_meta_method(MetaMethod::Add, |_, a, b: Other| Ok(Self { x: a.x + b.x, y: a.y + b.y }));
        class.add_meta_method(MetaMethod::Sub, |_, a, b: Other| Ok(Self { x: a.x - b.x, y: a.y - b.y }));
        class.add_meta_method(MetaMethod::Mul, |_, a, k: f64| Ok(Self { x: a.x * k, y: a.y * k }));
        class.add_meta_method(MetaMethod::Div, |_, a, k: f64| Ok(Self { x: a.x / k, y: a.y / k }));
        class.add_meta_method(MetaMethod::Eq, |_, a, b: Other| Ok(*a == *b));
        class.add_meta_method(MetaMethod::Lt, |_, a, b: Other| Ok(a.dot(*a) < b.dot(*b)));
        class.add_meta_method(MetaMethod::Le, |_, a, b: Other| Ok(a.dot(*a) <= b.dot(*b)));
    }
}

/// With methods alone, mlua makes `__index` a plain table: its fastest path.
#[derive(Default)]
struct Counter {
    sum: f64,
}

impl UserData for Counter {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_method_mut("add", |_, this, amount: f64| {
            this.sum += amount;
            Ok(())
        });
        class.add_method("total", |_, this, ()| Ok(this.sum));
    }
}

#[derive(Default)]
struct Label {
    text: String,
}

impl UserData for Label {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_field_method_get("text", |lua, this| lua.create_string(&this.text));
        class.add_field_method_set("text", |_, this, text: String| {
            this.text = text;
            Ok(())
        });
    }
}

struct Grid {
    cells: [i32; 4],
}

impl Default for Grid {
    fn default() -> Self {
        Self { cells: [5; 4] }
    }
}

impl UserData for Grid {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_method("sum", |_, this, ()| Ok(this.cells.iter().sum::<i32>()));
        class.add_meta_method(MetaMethod::Index, |_, this, index: usize| Ok(this.cells[index & 3]));
        class.add_meta_method_mut(MetaMethod::NewIndex, |_, this, (index, value): (usize, i32)| {
            this.cells[index & 3] = value;
            Ok(())
        });
    }
}

#[derive(Clone, Copy)]
enum Blend {
    Alpha = 0,
    Add = 5,
}

impl FromLua for Blend {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        match i32::from_lua(value, lua)? {
            0 => Ok(Self::Alpha),
            5 => Ok(Self::Add),
            other => Err(Error::runtime(format!("{other} is not a Blend"))),
        }
    }
}

impl IntoLua for Blend {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        (self as i32).into_lua(lua)
    }
}

struct Node {
    x: f64,
    y: f64,
    depth: i32,
    visible: bool,
    blend: Blend,
    anchor: Vec2,
    slots: [i32; 3],
    opacity: i32,
    name: String,
    /// Holding the userdata itself keeps one userdata an object with no lookup.
    children: Vec<AnyUserData>,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            x: 0.0,
            y: 0.0,
            depth: 9,
            visible: true,
            blend: Blend::Alpha,
            anchor: Vec2::default(),
            slots: [10, 11, 12],
            opacity: 255,
            name: String::new(),
            children: Vec::new(),
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        DESTROYED_NODES.set(DESTROYED_NODES.get() + 1);
    }
}

struct Sprite {
    node: Node,
    alpha: f64,
}

impl Default for Sprite {
    fn default() -> Self {
        Self { node: Node::default(), alpha: 1.0 }
    }
}

#[derive(Default)]
struct Button {
    sprite: Sprite,
    pressed: bool,
}

/// An upcast, resolved at compile time, so an inherited member costs the same as the class's own.
trait Is<Base>: 'static {
    fn base(&self) -> &Base;
    fn base_mut(&mut self) -> &mut Base;
}

macro_rules! upcasts {
    ($($class:ty => $base:ty { self $(.$field:ident)* })*) => {$(
        impl Is<$base> for $class {
            fn base(&self) -> &$base {
                &(*self)$(.$field)*
            }

            fn base_mut(&mut self) -> &mut $base {
                &mut (*self)$(.$field)*
            }
        }
    )*};
}

upcasts! {
    Node => Node { self }
    Sprite => Node { self.node }
    Sprite => Sprite { self }
    Button => Node { self.sprite.node }
    Button => Sprite { self.sprite }
}

impl UserData for Node {
    fn register(class: &mut UserDataRegistry<Self>) {
        add_node_members(class);
    }
}

impl UserData for Sprite {
    fn register(class: &mut UserDataRegistry<Self>) {
        add_node_members(class);
        add_sprite_members(class);
    }
}

impl UserData for Button {
    fn register(class: &mut UserDataRegistry<Self>) {
        add_node_members(class);
        add_sprite_members(class);
        add_property(class, "pressed", |this| this.pressed, |this, pressed| this.pressed = pressed);
        class.add_method_mut("press", |_, this, ()| {
            this.pressed = true;
            Ok(())
        });
    }
}

pub fn add_property<T, V: FromLua + IntoLua>(
    class: &mut UserDataRegistry<T>,
    name: &str,
    get: impl Fn(&T) -> V + 'static,
    set: impl Fn(&mut T, V) + 'static,
) {
    class.add_field_method_get(name, move |_, this| Ok(get(this)));
    class.add_field_method_set(name, move |_, this, value| {
        set(this, value);
        Ok(())
    });
}

fn add_node_members<T: Is<Node>>(class: &mut UserDataRegistry<T>) {
    add_node_fields(class);
    add_node_methods(class);
    add_child_methods(class);
    add_peer(class);
}

fn add_node_fields<T: Is<Node>>(class: &mut UserDataRegistry<T>) {
    add_property(class, "zoom", |_| ZOOM.get(), |_, zoom| ZOOM.set(zoom));
    add_property(class, "x", |this| this.base().x, |this, x| this.base_mut().x = x);
    add_property(class, "y", |this| this.base().y, |this, y| this.base_mut().y = y);
    add_property(class, "visible", |this| this.base().visible, |this, visible| this.base_mut().visible = visible);
    add_property(class, "blend", |this| this.base().blend, |this, blend| this.base_mut().blend = blend);
    class.add_field_function_get("slots", |_, this| Ok(SlotsOf::<T>(this, PhantomData)));
    add_property(class, "opacity", |this| this.base().opacity, |this, to| this.base_mut().opacity = to.clamp(0, 255));
    class.add_field_method_get("depth", |_, this| Ok(this.base().depth));
    class.add_field_function_get("anchor", |_, this| Ok(AnchorOf::<T>(this, PhantomData)));
    class.add_field_method_set("anchor", |_, this, anchor: UserDataRef<Vec2>| {
        this.base_mut().anchor = *anchor;
        Ok(())
    });
}

struct AnchorOf<T>(AnyUserData, PhantomData<T>);

impl<T: Is<Node>> UserData for AnchorOf<T> {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_field_method_get("x", |_, this| this.0.borrow_scoped(|node: &T| node.base().anchor.x));
        class.add_field_method_set("x", |_, this, x| {
            this.0.borrow_mut_scoped(|node: &mut T| node.base_mut().anchor.x = x)
        });
    }
}

struct SlotsOf<T>(AnyUserData, PhantomData<T>);

impl<T: Is<Node>> UserData for SlotsOf<T> {
    fn register(class: &mut UserDataRegistry<Self>) {
        let out_of_range = || Error::runtime("array indexing out of range");
        class.add_meta_method(MetaMethod::Index, move |_, this, index: usize| {
            this.0.borrow_scoped(|node: &T| node.base().slots.get(index).copied())?.ok_or_else(out_of_range)
        });
        class.add_meta_method(MetaMethod::NewIndex, move |_, this, (index, value): (usize, i32)| {
            let assign = |node: &mut T| node.base_mut().slots.get_mut(index).map(|slot| *slot = value);
            this.0.borrow_mut_scoped(assign)?.ok_or_else(out_of_range)
        });
    }
}

fn add_node_methods<T: Is<Node>>(class: &mut UserDataRegistry<T>) {
    class.add_function("delete", |_, this: AnyUserData| this.destroy());
    class.add_method("getX", |_, this, ()| Ok(this.base().x));
    class.add_method("getPosition", |_, this, ()| Ok((this.base().x, this.base().y)));
    class.add_method_mut("setPosition", |_, this, arguments: (Either<f64, UserDataRef<Vec2>>, Option<f64>)| {
        let node = this.base_mut();
        (node.x, node.y) = match arguments {
            (Either::Left(x), Some(y)) => (x, y),
            (Either::Right(point), None) => (point.x, point.y),
            _ => return Err(Error::runtime("setPosition takes two numbers or a Vec2")),
        };
        Ok(())
    });
    class.add_method_mut("moveBy", |_, this, (dx, dy): (f64, f64)| {
        let node = this.base_mut();
        node.x += dx;
        node.y += dy;
        Ok(())
    });
    class.add_method("gap", |_, this, other: AnyNode| Ok(as_node(&other).x - this.base().x));
    class.add_method_mut("setVisible", |_, this, visible| {
        this.base_mut().visible = visible;
        Ok(())
    });
    class.add_method_mut("setBlend", |_, this, blend| {
        this.base_mut().blend = blend;
        Ok(())
    });
    class.add_method_mut("setName", |_, this, name: String| {
        this.base_mut().name = name;
        Ok(())
    });
    class.add_method("getName", |lua, this, ()| lua.create_string(&this.base().name));
    class.add_method("step", |_, _, count: Option<i32>| Ok(count.unwrap_or(3)));
}

fn add_child_methods<T: Is<Node>>(class: &mut UserDataRegistry<T>) {
    class.add_method_mut("addChild", |_, this, child: AnyUserData| {
        if !(child.is::<Node>() || child.is::<Sprite>() || child.is::<Button>()) {
            return Err(Error::UserDataTypeMismatch);
        }
        this.base_mut().children.push(child);
        Ok(())
    });
    class.add_method("childCount", |_, this, ()| Ok(this.base().children.len()));
    class.add_method("getChild", |_, this, index: i32| {
        Ok(usize::try_from(index).ok().and_then(|index| this.base().children.get(index)).cloned())
    });
    class.add_method("hasChild", |_, this, child: Option<AnyUserData>| {
        Ok(child.is_some_and(|child| this.base().children.contains(&child)))
    });
}

/// mlua tries its own members first and falls back on these, so a peer slows no native member.
fn add_peer<T>(class: &mut UserDataRegistry<T>) {
    class.add_meta_function(MetaMethod::Index, |_, (this, key): (AnyUserData, BorrowedStr)| {
        this.named_user_value::<Value>(&key)
    });
    class.add_meta_function(MetaMethod::NewIndex, |_, (this, key, value): (AnyUserData, BorrowedStr, Value)| {
        this.set_named_user_value(&key, value)
    });
}

fn add_sprite_members<T: Is<Sprite>>(class: &mut UserDataRegistry<T>) {
    add_property(class, "alpha", |this| this.base().alpha, |this, alpha| this.base_mut().alpha = alpha);
    class.add_method_mut("fade", |_, this, by: f64| {
        this.base_mut().alpha -= by;
        Ok(())
    });
}

/// mlua matches types exactly, so an argument lists the subclasses. This beats testing an `AnyUserData`'s type.
type AnyNode = Either<UserDataRef<Node>, Either<UserDataRef<Sprite>, UserDataRef<Button>>>;

fn as_node(any: &AnyNode) -> &Node {
    match any {
        Either::Left(node) => node,
        Either::Right(Either::Left(sprite)) => &sprite.node,
        Either::Right(Either::Right(button)) => &button.sprite.node,
    }
}
