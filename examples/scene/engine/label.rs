//! Text, in a built-in bitmap font.

use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use tolua_runtime::prelude::*;

use super::canvas::Canvas;
use super::geometry::{Color4B, Rect, Size, cc};
use super::node::Node;

/// A character's cell, in dots. The glyph is 8 by 8.
const CELL: Size = Size { width: 8.0, height: 10.0 };

/// A font for `createWithTTF`. Only its size counts.
#[derive(LuaClass)]
#[lua(table, module = "cc", name = "TTFConfig", rename_all = "camelCase")]
pub struct FontConfig {
    #[lua(default = 12.0)]
    font_size: f64,
}

/// Lines of text. Every font name gives the same font.
#[derive(LuaClass)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Label {
    #[lua(base)]
    node: Node,
    text: String,
    /// The side of one dot of a glyph.
    dot: f64,
    color: Color4B,
    shadow: Option<(Color4B, Size)>,
}

#[lua_methods]
impl Label {
    /// Makes an empty label.
    pub fn create() -> Self {
        Self::create_with_system_font(String::new(), "", 12.0)
    }

    /// Makes a label whose lines are about `size` high.
    pub fn create_with_system_font(text: String, _font: &str, size: f64) -> Self {
        let mut label =
            Self { node: Node::centred(Size::default()), text, dot: 1.0, color: Color4B::WHITE, shadow: None };
        label.set_system_font_size(size);
        label
    }

    /// The same as `createWithSystemFont`.
    #[lua(name = "createWithTTF")]
    pub fn create_with_font_file(text: String, file: &str, size: f64) -> Self {
        Self::create_with_system_font(text, file, size)
    }

    /// Makes a label with the size in `config`.
    #[lua(name = "createWithTTF")]
    pub fn create_with_config(config: FontConfig, text: String) -> Self {
        Self::create_with_system_font(text, "", config.font_size)
    }

    /// Changes the text.
    pub fn set_string(&mut self, text: String) {
        self.text = text;
        self.measure();
    }

    /// The text.
    pub fn get_string(&self) -> &str {
        &self.text
    }

    /// Changes the height of a line. It is rounded so that the dots stay sharp.
    pub fn set_system_font_size(&mut self, size: f64) {
        self.dot = (size / CELL.height).round().max(1.0);
        self.measure();
    }

    /// Colours the text.
    pub fn set_text_color(&mut self, color: Color4B) {
        self.color = color;
    }

    /// Draws the text again behind itself; by default in black, below and to the right.
    pub fn enable_shadow(&mut self, color: Option<Color4B>, offset: Option<Size>) {
        self.shadow = Some((color.unwrap_or(cc::c4b(0, 0, 0, 255)), offset.unwrap_or(cc::size(2.0, -2.0))));
    }

    #[lua(override, skip)]
    fn draw(&self, canvas: &mut Canvas) {
        for (color, offset) in self.shadow.into_iter().chain([(self.color, Size::default())]) {
            let dots = self.dots().map(|dot| Rect { x: dot.x + offset.width, y: dot.y + offset.height, ..dot });
            canvas.fill_rects(dots, color.into());
        }
    }
}

impl Label {
    /// Each character, with its line and column.
    fn characters(&self) -> impl Iterator<Item = (f64, f64, char)> {
        self.text.lines().zip(0..).flat_map(|(text, line)| {
            text.chars().zip(0..).map(move |(character, column)| (f64::from(line), f64::from(column), character))
        })
    }

    fn measure(&mut self) {
        self.node.size = self.characters().fold(Size::default(), |size, (line, column, _)| Size {
            width: size.width.max((column + 1.0) * CELL.width * self.dot),
            height: (line + 1.0) * CELL.height * self.dot,
        });
    }

    fn dots(&self) -> impl Iterator<Item = Rect> {
        self.characters().flat_map(move |(line, column, character)| {
            let glyph =
                BASIC_FONTS.get(character).or_else(|| LATIN_FONTS.get(character)).or_else(|| BASIC_FONTS.get('?'));
            let bits = u64::from_le_bytes(glyph.unwrap_or_default());
            (0..64).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| {
                let (across, down) =
                    (column * CELL.width + f64::from(bit % 8), line * CELL.height + f64::from(bit / 8 + 2));
                cc::rect(across * self.dot, self.node.size.height - down * self.dot, self.dot, self.dot)
            })
        })
    }
}
