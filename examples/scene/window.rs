//! Shows the game in a window, with the mouse as the finger.

use std::error::Error;

use minifb::{Key, MouseButton, MouseMode, Window, WindowOptions};

use crate::engine::{Engine, Vec2};

pub fn play_in_window(engine: &mut Engine, frames: Option<u32>) -> Result<(), Box<dyn Error>> {
    let size = engine.render()?;
    let (width, height, top) = (size.width().try_into()?, size.height().try_into()?, f64::from(size.height()));
    let mut window = Window::new("scene", width, height, WindowOptions::default())?;
    window.set_target_fps(60);
    for _ in 0..frames.unwrap_or(u32::MAX) {
        if !window.is_open() || window.is_key_down(Key::Escape) || engine.has_ended() {
            break;
        }
        let mouse = window.get_mouse_pos(MouseMode::Clamp).filter(|_| window.get_mouse_down(MouseButton::Left));
        engine.frame(mouse.map(|(x, y)| Vec2 { x: x.into(), y: top - f64::from(y) }))?;
        let picture = engine.render()?;
        let pixels = picture.pixels().iter().map(|it| u32::from_be_bytes([0, it.red(), it.green(), it.blue()]));
        window.update_with_buffer(&pixels.collect::<Vec<_>>(), width, height)?;
    }
    Ok(())
}
