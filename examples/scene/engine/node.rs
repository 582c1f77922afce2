//! `cc.Ref`, and a node's place and look. Its family is in `tree`, and what it does over time in `timing`.

use glam::{DAffine2, DVec2};
use tolua_runtime::prelude::*;

use super::canvas::Canvas;
use super::geometry::{Color3B, Rect, Size, Vec2};
use super::timing::Timing;
use super::touch::Touch;
use super::tree::Family;

/// An object that lives while something holds it. A new one lasts until the end of the frame.
#[derive(LuaClass, Default)]
#[lua(module = "cc", refcounted)]
pub struct Ref;

/// Something in the scene, which may have children.
#[derive(LuaClass)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Node {
    #[lua(base)]
    pub(super) counted: Ref,
    pub(super) position: Vec2,
    pub(super) scale: Vec2,
    pub(super) rotation: f64,
    pub(super) anchor: Vec2,
    pub(super) placed_by_corner: bool,
    pub(super) size: Size,
    pub(super) visible: bool,
    pub(super) color: Color3B,
    pub(super) opacity: u8,
    pub(super) cascades_opacity: bool,
    pub(super) tag: i32,
    pub(super) name: String,
    pub(super) z_order: i32,
    pub(super) family: Family,
    pub(super) timing: Timing,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            counted: Ref,
            position: Vec2::default(),
            scale: Vec2 { x: 1.0, y: 1.0 },
            rotation: 0.0,
            anchor: Vec2::default(),
            placed_by_corner: false,
            size: Size::default(),
            visible: true,
            color: Color3B { r: 255, g: 255, b: 255 },
            opacity: 255,
            cascades_opacity: false,
            tag: -1,
            name: String::new(),
            z_order: 0,
            family: Family::default(),
            timing: Timing::default(),
        }
    }
}

impl Node {
    pub fn centred(size: Size) -> Self {
        Self { size, anchor: Vec2 { x: 0.5, y: 0.5 }, ..Self::default() }
    }

    pub fn to_parent(&self) -> DAffine2 {
        let pivot = DVec2::from(self.anchor) * DVec2::new(self.size.width, self.size.height);
        let place = DVec2::from(self.position) + if self.placed_by_corner { pivot } else { DVec2::ZERO };
        DAffine2::from_scale_angle_translation(self.scale.into(), -self.rotation.to_radians(), place)
            * DAffine2::from_translation(-pivot)
    }

    fn to_world(&self) -> DAffine2 {
        self.get_parent().map_or(DAffine2::IDENTITY, |parent| parent.borrow().to_world()) * self.to_parent()
    }
}

#[lua_methods]
impl Node {
    /// Makes an empty node.
    pub fn create() -> Self {
        Self::default()
    }

    /// Moves the anchor point to a place in the parent.
    pub fn set_position(&mut self, x: f64, y: f64) {
        self.position = Vec2 { x, y };
    }

    /// Moves the anchor point to a place in the parent.
    #[lua(name = "setPosition")]
    pub fn set_position_to(&mut self, position: Vec2) {
        self.position = position;
    }

    /// The position, as x and y.
    pub fn get_position(&self) -> (f64, f64) {
        (self.position.x, self.position.y)
    }

    /// Sets the position's x.
    pub fn set_position_x(&mut self, x: f64) {
        self.position.x = x;
    }

    /// The position's x.
    pub fn get_position_x(&self) -> f64 {
        self.position.x
    }

    /// Sets the position's y.
    pub fn set_position_y(&mut self, y: f64) {
        self.position.y = y;
    }

    /// The position's y.
    pub fn get_position_y(&self) -> f64 {
        self.position.y
    }

    /// Scales about the anchor point; along y by `y`, if that is given.
    pub fn set_scale(&mut self, scale: f64, y: Option<f64>) {
        self.scale = Vec2 { x: scale, y: y.unwrap_or(scale) };
    }

    /// The scale; along x, if the two differ.
    pub fn get_scale(&self) -> f64 {
        self.scale.x
    }

    /// Scales along x.
    pub fn set_scale_x(&mut self, scale: f64) {
        self.scale.x = scale;
    }

    /// The scale along x.
    pub fn get_scale_x(&self) -> f64 {
        self.scale.x
    }

    /// Scales along y.
    pub fn set_scale_y(&mut self, scale: f64) {
        self.scale.y = scale;
    }

    /// The scale along y.
    pub fn get_scale_y(&self) -> f64 {
        self.scale.y
    }

    /// Turns it clockwise about the anchor point, in degrees.
    pub fn set_rotation(&mut self, rotation: f64) {
        self.rotation = rotation;
    }

    /// The clockwise rotation, in degrees.
    pub fn get_rotation(&self) -> f64 {
        self.rotation
    }

    /// Sets the point that it is placed, scaled and turned by, as fractions of its size.
    pub fn set_anchor_point(&mut self, anchor: Vec2) {
        self.anchor = anchor;
    }

    /// The anchor point.
    pub fn get_anchor_point(&self) -> Vec2 {
        self.anchor
    }

    /// Sets the anchor point from two fractions.
    #[lua(name = "setAnchorPoint")]
    pub fn set_anchor_fractions(&mut self, x: f64, y: f64) {
        self.anchor = Vec2 { x, y };
    }

    /// With true, the position is that of the bottom left corner, as for a layer.
    pub fn set_ignore_anchor_point_for_position(&mut self, ignore: bool) {
        self.placed_by_corner = ignore;
    }

    /// The older name of `setIgnoreAnchorPointForPosition`.
    pub fn ignore_anchor_point_for_position(&mut self, ignore: bool) {
        self.placed_by_corner = ignore;
    }

    /// Sets the size before scaling.
    pub fn set_content_size(&mut self, size: Size) {
        self.size = size;
    }

    /// The size before scaling.
    pub fn get_content_size(&self) -> Size {
        self.size
    }

    /// Sets the size before scaling.
    #[lua(name = "setContentSize")]
    pub fn set_content_sides(&mut self, width: f64, height: f64) {
        self.size = Size { width, height };
    }

    /// Shows or hides it, with its children.
    pub fn set_visible(&mut self, visible: bool) {
        self.visible = visible;
    }

    /// Whether it is shown.
    pub fn is_visible(&self) -> bool {
        self.visible
    }

    /// Tints it.
    pub fn set_color(&mut self, color: Color3B) {
        self.color = color;
    }

    /// The tint.
    pub fn get_color(&self) -> Color3B {
        self.color
    }

    /// Sets the opacity, from 0 to 255.
    pub fn set_opacity(&mut self, opacity: f64) {
        self.opacity = opacity as u8;
    }

    /// The opacity, from 0 to 255.
    pub fn get_opacity(&self) -> u8 {
        self.opacity
    }

    /// With true, its opacity applies to its children too.
    pub fn set_cascade_opacity_enabled(&mut self, enabled: bool) {
        self.cascades_opacity = enabled;
    }

    /// Sets the number that `getChildByTag` finds it by.
    pub fn set_tag(&mut self, tag: i32) {
        self.tag = tag;
    }

    /// The tag; -1 if it has none.
    pub fn get_tag(&self) -> i32 {
        self.tag
    }

    /// Sets the name that `getChildByName` finds it by.
    pub fn set_name(&mut self, name: String) {
        self.name = name;
    }

    /// The name; empty if it has none.
    pub fn get_name(&self) -> &str {
        &self.name
    }

    /// Sets its place among its siblings. Higher is in front, and below 0 is behind the parent.
    pub fn set_local_z_order(&mut self, z_order: i32) {
        self.z_order = z_order;
    }

    /// Its place among its siblings.
    pub fn get_local_z_order(&self) -> i32 {
        self.z_order
    }

    /// The upright rectangle round it, in the parent's space.
    pub fn get_bounding_box(&self) -> Rect {
        let corners = self.size.corners().map(|corner| self.to_parent().transform_point2(corner.into()));
        let low = corners.into_iter().fold(DVec2::INFINITY, DVec2::min);
        let high = corners.into_iter().fold(DVec2::NEG_INFINITY, DVec2::max);
        Rect { x: low.x, y: low.y, width: high.x - low.x, height: high.y - low.y }
    }

    /// Where a point of this node is on the screen.
    pub fn convert_to_world_space(&self, point: Vec2) -> Vec2 {
        self.to_world().transform_point2(point.into()).into()
    }

    /// Where a point of the screen is in this node.
    pub fn convert_to_node_space(&self, point: Vec2) -> Vec2 {
        self.to_world().inverse().transform_point2(point.into()).into()
    }

    /// Where a touch is in this node.
    pub fn convert_touch_to_node_space(&self, touch: &Touch) -> Vec2 {
        self.convert_to_node_space(touch.get_location())
    }

    /// Paints the node alone, in its own space.
    #[lua(virtual, skip)]
    pub fn draw(&self, _canvas: &mut Canvas) {}
}
