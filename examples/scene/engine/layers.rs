//! The nodes that are as large as the screen.

use tolua_runtime::prelude::*;

use super::canvas::Canvas;
use super::director::Director;
use super::geometry::{Color4B, Color4F, cc};
use super::node::Node;

fn full_screen(lua: &Lua) -> Result<Node> {
    let size = Director::get_instance(lua)?.borrow().get_win_size();
    Ok(Node { placed_by_corner: true, ..Node::centred(size) })
}

/// The root of all that is shown at one time.
#[derive(LuaClass)]
#[lua(module = "cc")]
pub struct Scene(#[lua(base)] Node);

#[lua_methods]
impl Scene {
    /// Makes an empty scene.
    pub fn create(lua: &Lua) -> Result<Self> {
        full_screen(lua).map(Self)
    }
}

/// A group of nodes, placed by its bottom left corner.
#[derive(LuaClass)]
#[lua(module = "cc")]
pub struct Layer(#[lua(base)] Node);

#[lua_methods]
impl Layer {
    /// Makes an empty layer.
    pub fn create(lua: &Lua) -> Result<Self> {
        full_screen(lua).map(Self)
    }
}

/// A layer that is filled with its colour.
#[derive(LuaClass)]
#[lua(module = "cc")]
pub struct LayerColor(#[lua(base)] Layer);

#[lua_methods]
impl LayerColor {
    /// Makes a layer of one colour; by default transparent, and as large as the screen.
    pub fn create(lua: &Lua, #[lua(default)] color: Color4B, width: Option<f64>, height: Option<f64>) -> Result<Self> {
        let mut node = full_screen(lua)?;
        node.size = cc::size(width.unwrap_or(node.size.width), height.unwrap_or(node.size.height));
        (node.color, node.opacity) = (cc::c3b(color.r, color.g, color.b), color.a);
        Ok(Self(Layer(node)))
    }

    #[lua(override, skip)]
    fn draw(&self, canvas: &mut Canvas) {
        canvas.fill_polygon(&self.0.0.size.corners(), Color4F::WHITE);
    }
}

/// A layer that shades from one colour at the top to another at the bottom.
#[derive(LuaClass)]
#[lua(module = "cc")]
pub struct LayerGradient {
    #[lua(base)]
    layer: Layer,
    top: Color4B,
    bottom: Color4B,
}

#[lua_methods]
impl LayerGradient {
    /// Makes one as large as the screen.
    pub fn create(lua: &Lua, top: Color4B, bottom: Color4B) -> Result<Self> {
        Ok(Self { layer: Layer::create(lua)?, top, bottom })
    }

    #[lua(override, skip)]
    fn draw(&self, canvas: &mut Canvas) {
        canvas.fill_gradient(self.layer.0.size, self.top.into(), self.bottom.into());
    }
}
