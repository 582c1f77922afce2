//! Paints a scene with tiny-skia.

use glam::{DAffine2, DVec2};
use tiny_skia as skia;
use tolua_runtime::prelude::*;

use super::geometry::{Color4B, Color4F, Rect, Size, Vec2};
use super::node::{Node, NodeExt};
use super::tree;

/// The picture, and the place and tint of the node that is being painted.
pub struct Canvas {
    pixels: skia::Pixmap,
    transform: skia::Transform,
    tint: Color4F,
}

pub fn render(scene: Option<&Obj<Node>>, screen: Size) -> Result<skia::Pixmap> {
    let pixels = skia::Pixmap::new(screen.width as u32, screen.height as u32);
    let pixels = pixels.ok_or_else(|| mlua::Error::runtime("the screen has no area"))?;
    let mut canvas = Canvas { pixels, transform: skia::Transform::identity(), tint: Color4F::WHITE };
    canvas.pixels.fill(skia::Color::BLACK);
    let y_up = DAffine2::from_cols(DVec2::X, DVec2::NEG_Y, DVec2::new(0.0, screen.height));
    scene.map_or(Ok(()), |scene| canvas.visit(scene, y_up, 1.0))?;
    Ok(canvas.pixels)
}

impl Canvas {
    fn visit(&mut self, handle: &Obj<Node>, parent: DAffine2, parent_alpha: f32) -> Result<()> {
        // No script runs while painting, so the borrow can stay.
        let node = handle.borrow();
        if !node.visible {
            return Ok(());
        }
        let transform = parent * node.to_parent();
        let mut tint = Color4F::from(Color4B { r: node.color.r, g: node.color.g, b: node.color.b, a: node.opacity });
        tint.a *= parent_alpha;
        let alpha = if node.cascades_opacity { tint.a } else { 1.0 };
        let (behind, in_front) = tree::behind_and_in_front(handle);
        behind.iter().try_for_each(|child| self.visit(child, transform, alpha))?;
        let [sx, ky, kx, sy, tx, ty] = transform.to_cols_array().map(|it| it as f32);
        (self.transform, self.tint) = (skia::Transform::from_row(sx, ky, kx, sy, tx, ty), tint);
        handle.draw(self)?;
        in_front.iter().try_for_each(|child| self.visit(child, transform, alpha))
    }

    pub fn fill_polygon(&mut self, points: &[Vec2], color: Color4F) {
        self.fill(path(points), skia::Shader::SolidColor(self.tinted(color)));
    }

    pub fn fill_rects(&mut self, rects: impl Iterator<Item = Rect>, color: Color4F) {
        let mut path = skia::PathBuilder::new();
        rects
            .filter_map(|it| skia::Rect::from_xywh(it.x as f32, it.y as f32, it.width as f32, it.height as f32))
            .for_each(|rect| path.push_rect(rect));
        self.fill(path.finish(), skia::Shader::SolidColor(self.tinted(color)));
    }

    pub fn fill_gradient(&mut self, size: Size, top: Color4F, bottom: Color4F) {
        let stops = [(0.0, bottom), (1.0, top)].map(|(at, color)| skia::GradientStop::new(at, self.tinted(color)));
        let (start, end) = (skia::Point::zero(), skia::Point::from_xy(0.0, size.height as f32));
        let shader =
            skia::LinearGradient::new(start, end, stops.into(), skia::SpreadMode::Pad, skia::Transform::identity());
        if let Some(shader) = shader {
            self.fill(path(&size.corners()), shader);
        }
    }

    /// Stretches `part` of the image over `size`. It takes the node's opacity, but not its colour.
    pub fn fill_image(&mut self, size: Size, image: &skia::Pixmap, part: Rect, (flip_x, flip_y): (bool, bool)) {
        let sign = |is_flipped| if is_flipped { -1.0 } else { 1.0 };
        let placing =
            skia::Transform::from_translate(-(part.x + part.width / 2.0) as f32, -(part.y + part.height / 2.0) as f32)
                .post_scale(
                    sign(flip_x) * (size.width / part.width) as f32,
                    sign(!flip_y) * (size.height / part.height) as f32,
                )
                .post_translate(size.width as f32 / 2.0, size.height as f32 / 2.0);
        let shader = skia::Pattern::new(
            image.as_ref(),
            skia::SpreadMode::Pad,
            skia::FilterQuality::Bilinear,
            self.tint.a,
            placing,
        );
        self.fill(path(&size.corners()), shader);
    }

    pub fn stroke(&mut self, points: &[Vec2], width: f64, color: Color4F) {
        let Some(path) = path(points) else { return };
        let paint = skia::Paint { shader: skia::Shader::SolidColor(self.tinted(color)), ..skia::Paint::default() };
        let stroke = skia::Stroke { width: width as f32, line_cap: skia::LineCap::Round, ..skia::Stroke::default() };
        self.pixels.stroke_path(&path, &paint, &stroke, self.transform, None);
    }

    fn fill(&mut self, path: Option<skia::Path>, shader: skia::Shader<'_>) {
        let Some(path) = path else { return };
        let paint = skia::Paint { shader, ..skia::Paint::default() };
        self.pixels.fill_path(&path, &paint, skia::FillRule::Winding, self.transform, None);
    }

    fn tinted(&self, color: Color4F) -> skia::Color {
        let tint = self.tint;
        let [r, g, b, a] =
            [color.r * tint.r, color.g * tint.g, color.b * tint.b, color.a * tint.a].map(|it| it.clamp(0.0, 1.0));
        skia::Color::from_rgba(r, g, b, a).unwrap_or(skia::Color::TRANSPARENT)
    }
}

fn path(points: &[Vec2]) -> Option<skia::Path> {
    let (first, rest) = points.split_first()?;
    let mut path = skia::PathBuilder::new();
    path.move_to(first.x as f32, first.y as f32);
    rest.iter().for_each(|point| path.line_to(point.x as f32, point.y as f32));
    path.finish()
}
