//! Shapes that a script draws, so that a game needs no image files.

use std::f64::consts::TAU;

use tolua_runtime::prelude::*;

use super::canvas::Canvas;
use super::geometry::{Color4F, Vec2, cc};
use super::node::Node;

enum Shape {
    Polygon(Vec<Vec2>),
    Line { from: Vec2, to: Vec2, width: f64 },
}

/// A node that keeps the shapes drawn on it.
#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct DrawNode {
    #[lua(base)]
    node: Node,
    shapes: Vec<(Shape, Color4F)>,
}

#[lua_methods]
impl DrawNode {
    /// Makes one with no shapes.
    pub fn create() -> Self {
        Self::default()
    }

    /// Removes every shape.
    pub fn clear(&mut self) {
        self.shapes.clear();
    }

    /// Fills the polygon of the first `count` points.
    pub fn draw_solid_poly(&mut self, mut points: Vec<Vec2>, count: usize, color: Color4F) {
        points.truncate(count);
        self.shapes.push((Shape::Polygon(points), color));
    }

    /// Fills the rectangle between two corners.
    pub fn draw_solid_rect(&mut self, from: Vec2, to: Vec2, color: Color4F) {
        self.draw_solid_poly(vec![from, cc::p(to.x, from.y), to, cc::p(from.x, to.y)], 4, color);
    }

    /// Fills a regular polygon whose first corner is at `angle`, in radians.
    pub fn draw_solid_circle(&mut self, centre: Vec2, radius: f64, angle: f64, segments: u16, color: Color4F) {
        let corner = |place| {
            let (sin, cos) = (angle + TAU * f64::from(place) / f64::from(segments)).sin_cos();
            cc::p(centre.x + radius * cos, centre.y + radius * sin)
        };
        self.shapes.push((Shape::Polygon((0..segments).map(corner).collect()), color));
    }

    /// Fills a circle.
    pub fn draw_dot(&mut self, centre: Vec2, radius: f64, color: Color4F) {
        self.draw_solid_circle(centre, radius, 0.0, 64, color);
    }

    /// Draws a line with round ends, `radius` thick on each side.
    pub fn draw_segment(&mut self, from: Vec2, to: Vec2, radius: f64, color: Color4F) {
        self.shapes.push((Shape::Line { from, to, width: radius * 2.0 }, color));
    }

    /// Draws a thin line.
    pub fn draw_line(&mut self, from: Vec2, to: Vec2, color: Color4F) {
        self.draw_segment(from, to, 0.5, color);
    }

    #[lua(override, skip)]
    fn draw(&self, canvas: &mut Canvas) {
        for (shape, color) in &self.shapes {
            match shape {
                Shape::Polygon(points) => canvas.fill_polygon(points, *color),
                Shape::Line { from, to, width } => canvas.stroke(&[*from, *to], *width, *color),
            }
        }
    }
}
