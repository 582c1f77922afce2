//! Pictures.

use std::sync::Arc;

use tiny_skia::Pixmap;
use tolua_runtime::prelude::*;

use super::canvas::Canvas;
use super::geometry::{Color4F, Rect, cc};
use super::node::Node;
use super::scripts::Assets;

/// The side of the square that stands in for an image that cannot be read.
const PLACEHOLDER_SIDE: f64 = 32.0;

/// A part of an image, or with none a rectangle in the node's colour.
#[derive(LuaClass)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Sprite {
    #[lua(base)]
    node: Node,
    image: Option<Arc<Pixmap>>,
    part: Rect,
    flipped_x: bool,
    flipped_y: bool,
}

#[lua_methods]
impl Sprite {
    /// Makes a sprite of a PNG file beside the script, or of `part` of it. A missing file gives a plain square.
    pub fn create(lua: &Lua, file: Option<&str>, part: Option<Rect>) -> Self {
        let node = Node::centred(cc::size(0.0, 0.0));
        let mut sprite = Self { node, image: None, part: Rect::default(), flipped_x: false, flipped_y: false };
        if let Some(file) = file {
            sprite.set_texture(lua, file);
        }
        sprite.set_texture_rect(part.unwrap_or(sprite.part));
        sprite
    }

    /// Shows the whole of another file.
    pub fn set_texture(&mut self, lua: &Lua, file: &str) {
        self.image = lua.app_data_mut::<Assets>().and_then(|mut assets| assets.image(file));
        let sides = self.image.as_ref().map(|image| (image.width().into(), image.height().into()));
        let (width, height) = sides.unwrap_or((PLACEHOLDER_SIDE, PLACEHOLDER_SIDE));
        self.set_texture_rect(cc::rect(0.0, 0.0, width, height));
    }

    /// Shows a part of the image, measured from its top left, and takes that size.
    pub fn set_texture_rect(&mut self, part: Rect) {
        (self.part, self.node.size) = (part, cc::size(part.width, part.height));
    }

    /// The part of the image that is shown.
    pub fn get_texture_rect(&self) -> Rect {
        self.part
    }

    /// Mirrors the image from left to right.
    pub fn set_flipped_x(&mut self, flipped: bool) {
        self.flipped_x = flipped;
    }

    /// Mirrors the image from top to bottom.
    pub fn set_flipped_y(&mut self, flipped: bool) {
        self.flipped_y = flipped;
    }

    #[lua(override, skip)]
    fn draw(&self, canvas: &mut Canvas) {
        match &self.image {
            Some(image) => canvas.fill_image(self.node.size, image, self.part, (self.flipped_x, self.flipped_y)),
            None => canvas.fill_polygon(&self.node.size.corners(), Color4F::WHITE),
        }
    }
}
