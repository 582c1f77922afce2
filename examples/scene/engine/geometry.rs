//! Points, sizes, rectangles and colours. Scripts see plain tables.

use glam::DVec2;
use tolua_runtime::prelude::*;

/// A point or a direction. The y axis points up.
#[derive(LuaClass, Clone, Copy, Default, PartialEq)]
#[lua(table, module = "cc")]
pub struct Vec2 {
    pub x: f64,
    pub y: f64,
}

/// A width and a height.
#[derive(LuaClass, Clone, Copy, Default)]
#[lua(table, module = "cc")]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

/// An upright rectangle, from its bottom left corner.
#[derive(LuaClass, Clone, Copy, Default)]
#[lua(table, module = "cc")]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// An opaque colour, with channels from 0 to 255.
#[derive(LuaClass, Clone, Copy)]
#[lua(table, module = "cc")]
pub struct Color3B {
    pub r: u8,
    pub g: u8,
    pub b: u8,
}

/// A colour with channels from 0 to 255.
#[derive(LuaClass, Clone, Copy, Default)]
#[lua(table, module = "cc")]
pub struct Color4B {
    pub r: u8,
    pub g: u8,
    pub b: u8,
    #[lua(default = 255)]
    pub a: u8,
}

/// A colour with channels from 0 to 1.
#[derive(LuaClass, Clone, Copy)]
#[lua(table, module = "cc")]
pub struct Color4F {
    pub r: f32,
    pub g: f32,
    pub b: f32,
    #[lua(default = 1.0)]
    pub a: f32,
}

impl Color4F {
    pub const WHITE: Self = Self { r: 1.0, g: 1.0, b: 1.0, a: 1.0 };
}

impl Color4B {
    pub const WHITE: Self = Self { r: 255, g: 255, b: 255, a: 255 };
}

impl From<Color4B> for Color4F {
    fn from(color: Color4B) -> Self {
        let [r, g, b, a] = [color.r, color.g, color.b, color.a].map(|channel| f32::from(channel) / 255.0);
        Self { r, g, b, a }
    }
}

impl From<Vec2> for DVec2 {
    fn from(Vec2 { x, y }: Vec2) -> Self {
        Self { x, y }
    }
}

impl From<DVec2> for Vec2 {
    fn from(DVec2 { x, y }: DVec2) -> Self {
        Self { x, y }
    }
}

impl Size {
    pub fn corners(self) -> [Vec2; 4] {
        [(0.0, 0.0), (self.width, 0.0), (self.width, self.height), (0.0, self.height)].map(|(x, y)| Vec2 { x, y })
    }
}

/// The engine's classes and helpers.
#[lua_module(rename_all = "camelCase")]
pub mod cc {
    use glam::DVec2;

    use super::{Color3B, Color4B, Color4F, Rect, Size, Vec2};

    /// Makes a point.
    pub fn p(x: f64, y: f64) -> Vec2 {
        Vec2 { x, y }
    }

    /// Copies a point.
    #[lua(name = "p")]
    pub fn copy_point(point: Vec2) -> Vec2 {
        point
    }

    /// Makes a size.
    pub fn size(width: f64, height: f64) -> Size {
        Size { width, height }
    }

    /// Makes a rectangle.
    pub fn rect(x: f64, y: f64, width: f64, height: f64) -> Rect {
        Rect { x, y, width, height }
    }

    /// Makes an opaque colour.
    #[lua(name = "c3b")]
    pub fn c3b(r: u8, g: u8, b: u8) -> Color3B {
        Color3B { r, g, b }
    }

    /// Makes a colour from bytes.
    #[lua(name = "c4b")]
    pub fn c4b(r: u8, g: u8, b: u8, #[lua(default = 255)] a: u8) -> Color4B {
        Color4B { r, g, b, a }
    }

    /// Makes a colour from fractions.
    #[lua(name = "c4f")]
    pub fn c4f(r: f32, g: f32, b: f32, #[lua(default = 1.0)] a: f32) -> Color4F {
        Color4F { r, g, b, a }
    }

    /// The sum of two vectors.
    pub fn p_add(a: Vec2, b: Vec2) -> Vec2 {
        p(a.x + b.x, a.y + b.y)
    }

    /// The vector from `b` to `a`.
    pub fn p_sub(a: Vec2, b: Vec2) -> Vec2 {
        p(a.x - b.x, a.y - b.y)
    }

    /// A vector, scaled.
    pub fn p_mul(vector: Vec2, factor: f64) -> Vec2 {
        p(vector.x * factor, vector.y * factor)
    }

    /// The dot product.
    pub fn p_dot(a: Vec2, b: Vec2) -> f64 {
        a.x * b.x + a.y * b.y
    }

    /// The length of a vector.
    pub fn p_get_length(vector: Vec2) -> f64 {
        DVec2::from(vector).length()
    }

    /// How far apart two points are.
    pub fn p_get_distance(a: Vec2, b: Vec2) -> f64 {
        p_get_length(p_sub(a, b))
    }

    /// The direction of a vector, with length 1. That of a zero vector is along x.
    pub fn p_normalize(vector: Vec2) -> Vec2 {
        DVec2::from(vector).normalize_or(DVec2::X).into()
    }

    /// The left edge.
    pub fn rect_get_min_x(rect: Rect) -> f64 {
        rect.x
    }

    /// Halfway across.
    pub fn rect_get_mid_x(rect: Rect) -> f64 {
        rect.x + rect.width / 2.0
    }

    /// The right edge.
    pub fn rect_get_max_x(rect: Rect) -> f64 {
        rect.x + rect.width
    }

    /// The bottom edge.
    pub fn rect_get_min_y(rect: Rect) -> f64 {
        rect.y
    }

    /// Halfway up.
    pub fn rect_get_mid_y(rect: Rect) -> f64 {
        rect.y + rect.height / 2.0
    }

    /// The top edge.
    pub fn rect_get_max_y(rect: Rect) -> f64 {
        rect.y + rect.height
    }

    /// Whether two rectangles are exactly the same.
    pub fn rect_equal_to_rect(a: Rect, b: Rect) -> bool {
        p(a.x, a.y) == p(b.x, b.y) && p(a.width, a.height) == p(b.width, b.height)
    }

    /// Whether a point is inside a rectangle or on its edge.
    pub fn rect_contains_point(rect: Rect, point: Vec2) -> bool {
        (rect.x..=rect_get_max_x(rect)).contains(&point.x) && (rect.y..=rect_get_max_y(rect)).contains(&point.y)
    }

    /// Whether two rectangles overlap or touch.
    pub fn rect_intersects_rect(a: Rect, b: Rect) -> bool {
        let overlap = rect_intersection(a, b);
        overlap.width >= 0.0 && overlap.height >= 0.0
    }

    /// What two rectangles share. A side is negative if they are apart.
    pub fn rect_intersection(a: Rect, b: Rect) -> Rect {
        let (x, y) = (a.x.max(b.x), a.y.max(b.y));
        rect(x, y, rect_get_max_x(a).min(rect_get_max_x(b)) - x, rect_get_max_y(a).min(rect_get_max_y(b)) - y)
    }

    /// The smallest rectangle that holds both.
    pub fn rect_union(a: Rect, b: Rect) -> Rect {
        let (x, y) = (a.x.min(b.x), a.y.min(b.y));
        rect(x, y, rect_get_max_x(a).max(rect_get_max_x(b)) - x, rect_get_max_y(a).max(rect_get_max_y(b)) - y)
    }
}
