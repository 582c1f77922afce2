//! Types from another crate, bound with no newtype.

use std::cmp::Ordering;
use std::collections::HashMap;

use glam::{IVec2, Quat, Vec2};
use tolua_runtime::prelude::*;

use crate::support::{run, with};

#[derive(LuaClass)]
#[lua(remote = Vec2, value, from_table, ops(Add, Mul<f32>, f32: Mul, Neg, Eq, Display))]
struct Vec2Binding {
    pub x: f32,
    pub y: f32,
}

#[lua_methods]
impl Vec2Binding {
    pub const ONE: Vec2 = Vec2::ONE;

    #[lua(constructor)]
    fn make(x: f32, y: f32) -> Vec2 {
        Vec2::new(x, y)
    }

    pub fn length(this: Vec2) -> f32 {
        this.length()
    }

    pub fn double(this: &mut Vec2) {
        *this *= 2.0;
    }
}

/// Its fields are private, and it is aligned more strictly than Lua aligns userdata.
#[derive(LuaClass)]
#[lua(remote = Quat, value, ops(Mul))]
struct QuatBinding;

#[lua_methods]
impl QuatBinding {
    #[lua(constructor)]
    fn make(x: f32, y: f32, z: f32, w: f32) -> Quat {
        Quat::from_xyzw(x, y, z, w)
    }

    #[lua(get)]
    fn w(this: &Quat) -> f32 {
        assert!(std::ptr::from_ref(this).is_aligned());
        this.w
    }

    #[lua(set)]
    fn set_w(this: &mut Quat, w: f32) {
        this.w = w;
    }
}

#[derive(LuaClass)]
#[lua(remote = IVec2, table)]
struct IVec2Binding {
    x: i32,
    y: i32,
}

#[derive(LuaClass)]
#[lua(remote = Ordering, scoped)]
enum OrderingBinding {
    Less,
    Equal,
    Greater,
}

#[derive(LuaClass, Default)]
struct Ship {
    pub position: Vec2,
    pub rotation: Quat,
    pub path: Vec<Vec2>,
    pub goal: Option<Vec2>,
    pub cell: IVec2,
    pub mines: HashMap<IVec2, Vec2>,
}

#[lua_methods]
impl Ship {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn offset(points: &[Vec2], by: Option<Vec2>) -> (Vec<Vec2>, Option<Vec2>) {
        (points.iter().map(|point| *point + by.unwrap_or(Vec2::ONE)).collect(), by)
    }

    pub fn flip(cell: IVec2) -> IVec2 {
        -cell
    }

    pub fn reverse(ordering: Ordering) -> Ordering {
        ordering.reverse()
    }
}

#[test]
fn a_remote_class_has_fields_methods_and_operators() {
    run(
        &with::<Ship>(),
        r#"
        local v = Vec2(3, 4)
        eq({tolua.type(v), v:length(), tostring(v), v == Vec2(3, 4)}, {"Vec2", 5, "[3, 4]", true})
        v:double()
        eq({xy(v + Vec2.ONE), xy(v * 0.5), xy(2 * -v)}, {{7, 9}, {3, 4}, {-12, -16}})
        fails(function() Vec2.ONE.x = 2 end, "const")
        fails(function() Vec2.length(Quat(0, 0, 0, 1)) end, "is 'Quat'; 'const Vec2' expected.")
        for _ = 1, 100 do eq((Quat(1, 0, 0, 0) * Quat(1, 0, 0, 0)).w, -1) end
        "#,
    );
}

#[test]
fn remote_types_are_arguments_and_results_inside_collections() {
    run(
        &with::<Ship>(),
        r#"
        local moved, by = Ship.offset({Vec2(1, 2), {x = 3, y = 4}}, Vec2(10, 10))
        eq({xy(moved[1]), xy(moved[2]), xy(by), Ship.offset({})}, {{11, 12}, {13, 14}, {10, 10}, {}})
        eq({Ship.flip({x = 1, y = 2}), Ship.reverse(Ordering.Less), Ordering.Greater}, {{x = -1, y = -2}, 1, 1})
        fails(function() Ship.offset({1}) end, "is 'number'; 'Vec2' expected.", "'points[1]'")
        fails(function() Ship.flip({x = 1}) end, "'cell.y'")
        fails(function() Ship.reverse(2) end, "2 is not a value of Ordering")
        "#,
    );
}

#[test]
fn remote_types_are_fields_with_views() {
    let lua = with::<Ship>();
    run(
        &lua,
        r#"
        ship = Ship()
        ship.path[1], ship.goal, ship.mines[{x = 1, y = 2}] = Vec2(0, 0), {x = 1, y = 1}, Vec2(0, 0)
        ship.position.x, ship.path[1].y, ship.rotation.w, ship.cell.y, ship.mines[{x = 1, y = 2}].x = 1, 2, 3, 4, 5
        ship.goal:double()
        fails(function() ship.goal = "home" end, "value is 'string'; 'Vec2' expected.")
        "#,
    );
    let ship: Obj<Ship> = lua.globals().get("ship").unwrap();
    let ship = ship.borrow();
    assert_eq!((ship.position, ship.goal), (Vec2::X, Some(Vec2::splat(2.0))));
    assert_eq!(ship.path, [Vec2::new(0.0, 2.0)]);
    assert_eq!((ship.rotation, ship.cell), (Quat::from_xyzw(0.0, 0.0, 0.0, 3.0), IVec2::new(0, 4)));
    assert_eq!(ship.mines[&IVec2::new(1, 2)], Vec2::new(5.0, 0.0));
}
