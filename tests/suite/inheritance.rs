//! Bases at any depth, second bases, and sealed classes.

use tolua_runtime::prelude::*;

use crate::shapes::Point;
use crate::support::{expecting, run};

#[derive(LuaClass, Default)]
struct Root {
    pub id: i32,
    pub at: Point,
}

#[lua_methods]
impl Root {
    pub const LIMIT: i32 = 3;

    pub fn new() -> Self {
        Self::default()
    }

    pub fn name(&self) -> &'static str {
        "root"
    }

    pub fn bump(&mut self) -> &mut Self {
        self.id += 1;
        self
    }

    pub fn copy_id(&mut self, from: &Self) {
        self.id = from.id;
    }
}

/// Each level puts its base at another offset.
macro_rules! levels {
    ($($level:ident: $base:ident after $padding:ty;)*) => {$(
        #[derive(LuaClass, Default)]
        #[repr(C)]
        struct $level {
            pub padding: $padding,
            #[lua(base)]
            base: $base,
        }
    )*};
}

levels! {
    First: Root after u8;
    Second: First after u128;
    Third: Second after String;
    Fourth: Third after u16;
    Leaf: Fourth after f64;
}

#[lua_methods]
impl Third {
    pub fn name(&self) -> &'static str {
        "third"
    }
}

#[derive(LuaClass, Default)]
struct Clickable {
    pub clicks: i32,
}

#[lua_methods]
impl Clickable {
    pub fn click(&mut self) {
        self.clicks += 1;
    }
}

#[derive(LuaClass, Default)]
#[lua(sealed)]
struct Strict {
    #[lua(base)]
    root: Root,
    #[lua(second_base)]
    clickable: Clickable,
    #[lua(readonly)]
    pub serial: i32,
}

#[derive(LuaClass, Default)]
struct Stricter(#[lua(base)] Strict);

fn state() -> Lua {
    let lua = expecting(&Bindings::new().class::<Leaf>().class::<Stricter>());
    lua.globals().set("leaf", Leaf::default()).unwrap();
    lua.globals().set("strict", Strict::default()).unwrap();
    lua.globals().set("stricter", Stricter::default()).unwrap();
    lua
}

#[test]
fn members_come_from_any_depth() {
    let lua = state();
    run(
        &lua,
        r#"
        local root = Root()
        leaf.at.x, leaf.padding = 2, 0.5
        root:copy_id(leaf:bump():bump())
        eq({leaf:bump(), root.id, leaf:name(), Root.name(leaf), Leaf.LIMIT}, {leaf, 2, "third", "root", 3})
        eq({tolua.iskindof(leaf, "First"), tolua.cast(leaf, "Root"), getmetatable(Leaf), Leaf.new},
           {true, leaf, Fourth})
        fails(function() Third.name(root) end, "is 'Root'; 'const Third' expected.")
        "#,
    );
    let leaf: Obj<Leaf> = lua.globals().get("leaf").unwrap();
    assert_eq!(leaf.borrow().base.base.base.base.base.at, Point::new(2.0, 0.0));
    assert_eq!(leaf.upcast::<Root>().borrow().id, 3);
    assert_eq!(leaf.upcast::<Second>().borrow().padding, 0);
}

#[test]
fn a_second_base_is_a_field() {
    run(
        &state(),
        r#"
        stricter.__Clickable__:click()
        Clickable.click(stricter.__Clickable__)
        eq({stricter.__Clickable__.clicks, tolua.iskindof(stricter, "Clickable"), stricter.click}, {2, false})
        "#,
    );
}

#[test]
fn a_sealed_class_and_its_subclasses_refuse_unknown_keys() {
    run(
        &state(),
        r#"
        for _, object in ipairs({strict, stricter}) do
          object.id = 4
          for _, key in ipairs({"idd", "serial", "name"}) do
            fails(function() object[key] = 1 end, "has no writable field '" .. key .. "'")
          end
          eq({object.id, object.serial, object.idd, tolua.getpeer(object)}, {4, 0})
        end
        leaf.idd = 1
        eq(leaf.idd, 1)
        "#,
    );
}
