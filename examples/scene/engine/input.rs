//! Stands in for a player when there is no display.

use super::geometry::{Size, Vec2};

pub enum Input {
    /// A finger that drags from side to side, and lifts for a moment every two seconds.
    Sweep,
    /// Touches that last one frame, each with the number of that frame.
    Taps(Vec<(u32, Vec2)>),
}

impl Input {
    pub(super) fn finger(&self, frame: u32, screen: Size) -> Option<Vec2> {
        match self {
            Self::Taps(taps) => taps.iter().find(|(at, _)| *at == frame).map(|(_, place)| *place),
            Self::Sweep => (frame % 120 >= 10).then(|| {
                let across = f64::from(((frame + 70) % 320).abs_diff(160)) / 160.0;
                Vec2 { x: screen.width * (0.15 + 0.7 * across), y: screen.height / 2.0 }
            }),
        }
    }
}
