//! How actions play out. An action is a description; each run advances a copy of its own.

use glam::DVec3;
use tolua_runtime::prelude::*;

use super::geometry::{Color3B, Vec2};
use super::node::Node;
use super::tree::NodeTree;

/// Sixty sixtieths fall a little short of a second.
pub const ROUNDING: f64 = 1e-9;

#[derive(LuaTrace, Clone)]
pub enum Animation {
    Tween(Tween),
    Call(Callback<(Obj<Node>, Option<mlua::Table>)>, Option<mlua::Table>),
    SetVisible(bool),
    Remove {
        cleanup: bool,
    },
    Sequence(Vec<Animation>),
    Spawn(Vec<Animation>),
    /// With no count, for ever.
    Repeat {
        pattern: Box<Animation>,
        current: Option<Box<Animation>>,
        count: Option<u32>,
    },
}

#[derive(Clone, Copy)]
pub enum Property {
    Position,
    Scale,
    Rotation,
    Opacity,
    Color,
    /// Holds the number of blinks so far.
    Blink,
    Nothing,
}

#[derive(Clone, Copy)]
pub enum Goal {
    To(DVec3),
    By(DVec3),
    Times(DVec3),
}

#[derive(Clone, Copy)]
pub enum Easing {
    In(f64),
    Out(f64),
    InOut(f64),
    SineIn,
    SineOut,
    SineInOut,
    BackOut,
}

#[derive(Clone)]
pub struct Tween {
    property: Property,
    goal: Goal,
    easing: Easing,
    duration: f64,
    elapsed: f64,
    /// The value at the start, and the one last written.
    trail: Option<(DVec3, DVec3)>,
}

impl Animation {
    pub fn tween(duration: f64, property: Property, goal: Goal) -> Self {
        let duration = duration.max(0.0);
        Self::Tween(Tween { property, goal, easing: Easing::In(1.0), duration, elapsed: 0.0, trail: None })
    }

    pub fn repeat(pattern: Self, count: Option<u32>) -> Self {
        Self::Repeat { pattern: Box::new(pattern), current: None, count }
    }

    pub fn duration(&self) -> f64 {
        match self {
            Self::Tween(tween) => tween.duration,
            Self::Sequence(parts) => parts.iter().map(Self::duration).sum(),
            Self::Spawn(parts) => parts.iter().map(Self::duration).fold(0.0, f64::max),
            Self::Repeat { pattern, count, .. } => count.map_or(f64::INFINITY, |it| pattern.duration() * f64::from(it)),
            _ => 0.0,
        }
    }

    /// Eases each part separately.
    pub fn eased(self, easing: Easing) -> Self {
        let all = |parts: Vec<Self>| parts.into_iter().map(|part| part.eased(easing)).collect();
        match self {
            Self::Tween(tween) => Self::Tween(Tween { easing, ..tween }),
            Self::Sequence(parts) => Self::Sequence(all(parts)),
            Self::Spawn(parts) => Self::Spawn(all(parts)),
            Self::Repeat { pattern, count, .. } => Self::repeat(pattern.eased(easing), count),
            instant => instant,
        }
    }

    /// None if it has a goal that does not say where it came from.
    pub fn reversed(&self) -> Option<Self> {
        let all = |parts: &[Self]| parts.iter().rev().map(Self::reversed).collect::<Option<_>>();
        Some(match self {
            Self::Tween(tween) => {
                let goal = match (tween.goal, tween.property) {
                    (Goal::By(step), _) => Goal::By(-step),
                    (Goal::Times(factor), _) => Goal::Times(factor.recip()),
                    (Goal::To(opacity), Property::Opacity) => Goal::To(255.0 - opacity),
                    (Goal::To(_), _) => return None,
                };
                Self::Tween(Tween { goal, ..*tween })
            }
            Self::SetVisible(visible) => Self::SetVisible(!visible),
            Self::Sequence(parts) => Self::Sequence(all(parts)?),
            Self::Spawn(parts) => Self::Spawn(all(parts)?),
            Self::Repeat { pattern, count, .. } => Self::repeat(pattern.reversed()?, *count),
            Self::Call(..) | Self::Remove { .. } => self.clone(),
        })
    }

    /// Advances the node's run `run`. Once it has finished, gives the part of `dt` that it did not need.
    pub fn advance(&mut self, node: &Obj<Node>, run: u64, mut dt: f64) -> Result<Option<f64>> {
        // An earlier step may have stopped the run, or removed the node.
        if !node.borrow().has_run(run) {
            return Ok(None);
        }
        match self {
            Self::Tween(tween) => return Ok(tween.advance(&mut node.borrow_mut(), dt)),
            Self::Call(handler, data) => handler.call((node.clone(), data.clone()))?,
            Self::SetVisible(visible) => node.borrow_mut().visible = *visible,
            Self::Remove { cleanup } => node.remove_from_parent(Some(*cleanup))?,
            Self::Sequence(parts) => {
                while let Some(first) = parts.first_mut() {
                    let Some(spare) = first.advance(node, run, dt)? else { return Ok(None) };
                    parts.remove(0);
                    dt = spare;
                }
            }
            Self::Spawn(parts) => {
                let mut least_spare = dt;
                for mut part in std::mem::take(parts) {
                    match part.advance(node, run, dt)? {
                        Some(spare) => least_spare = least_spare.min(spare),
                        None => parts.push(part),
                    }
                }
                return Ok(parts.is_empty().then_some(least_spare));
            }
            Self::Repeat { pattern, current, count } => {
                while *count != Some(0) {
                    let pass = current.get_or_insert_with(|| pattern.clone());
                    let Some(spare) = pass.advance(node, run, dt)? else { return Ok(None) };
                    (dt, *current, *count) = (spare, None, count.map(|count| count - 1));
                    // The next pass waits for time to spend. One that needs next to none runs once a frame.
                    let is_timed = pattern.duration() > 1e-4;
                    if *count != Some(0) && if is_timed { dt < ROUNDING } else { count.is_none() } {
                        return Ok(None);
                    }
                }
            }
        }
        Ok(Some(dt))
    }
}

impl Tween {
    fn advance(&mut self, node: &mut Node, dt: f64) -> Option<f64> {
        self.elapsed += dt;
        let is_done = self.elapsed + ROUNDING >= self.duration;
        let now = self.property.read(node);
        let (start, written) = self.trail.unwrap_or((now, now));
        let end = match (self.goal, self.property) {
            (Goal::To(angle), Property::Rotation) => start + (angle - start).map(shortest_turn),
            (Goal::To(end), _) => end,
            (Goal::By(step), _) => start + step,
            (Goal::Times(factor), _) => start * factor,
        };
        let value = if is_done { end } else { start.lerp(end, self.easing.at(self.elapsed / self.duration)) };
        // Moves add up, so that a node can bob while it travels.
        let drift = if matches!(self.property, Property::Position) { now - written } else { DVec3::ZERO };
        self.property.write(node, value + drift);
        self.trail = Some((start, value));
        is_done.then(|| (self.elapsed - self.duration).max(0.0))
    }
}

fn shortest_turn(degrees: f64) -> f64 {
    let turn = degrees % 360.0;
    if turn.abs() > 180.0 { turn - 360.0_f64.copysign(turn) } else { turn }
}

impl Property {
    fn read(self, node: &Node) -> DVec3 {
        match self {
            Self::Position => DVec3::new(node.position.x, node.position.y, 0.0),
            Self::Scale => DVec3::new(node.scale.x, node.scale.y, 0.0),
            Self::Rotation => DVec3::splat(node.rotation),
            Self::Opacity => DVec3::splat(node.opacity.into()),
            Self::Color => DVec3::new(node.color.r.into(), node.color.g.into(), node.color.b.into()),
            Self::Blink | Self::Nothing => DVec3::ZERO,
        }
    }

    fn write(self, node: &mut Node, DVec3 { x, y, z }: DVec3) {
        match self {
            Self::Position => node.position = Vec2 { x, y },
            Self::Scale => node.scale = Vec2 { x, y },
            Self::Rotation => node.rotation = x,
            Self::Opacity => node.opacity = x as u8,
            Self::Color => node.color = Color3B { r: x as u8, g: y as u8, b: z as u8 },
            Self::Blink => node.visible = x.fract().abs() < 0.5,
            Self::Nothing => {}
        }
    }
}

impl Easing {
    fn at(self, time: f64) -> f64 {
        use std::f64::consts::{FRAC_PI_2, PI};
        match self {
            Self::In(rate) => time.powf(rate),
            Self::Out(rate) => time.powf(rate.recip()),
            Self::InOut(rate) if time < 0.5 => (2.0 * time).powf(rate) / 2.0,
            Self::InOut(rate) => 1.0 - (2.0 - 2.0 * time).powf(rate) / 2.0,
            Self::SineIn => 1.0 - (time * FRAC_PI_2).cos(),
            Self::SineOut => (time * FRAC_PI_2).sin(),
            Self::SineInOut => (1.0 - (time * PI).cos()) / 2.0,
            Self::BackOut => 1.0 + 2.7 * (time - 1.0).powi(3) + 1.7 * (time - 1.0).powi(2),
        }
    }
}
