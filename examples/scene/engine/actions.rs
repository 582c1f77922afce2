//! The action classes. Each only builds an [`Animation`].

use glam::DVec3;
use tolua_runtime::prelude::*;

use super::animation::Goal::{By, Times, To};
use super::animation::Property::{self, Color, Nothing, Opacity, Position, Rotation, Scale};
use super::animation::{Animation, Easing};
use super::geometry::Vec2;
use super::node::{Node, Ref};

/// A change that `runAction` makes to a node over time. Any number of nodes can run the same one.
#[derive(LuaClass)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Action {
    #[lua(base)]
    counted: Ref,
    animation: Animation,
    tag: i32,
}

impl Action {
    fn of(animation: Animation) -> Self {
        Self { counted: Ref, animation, tag: -1 }
    }

    pub fn animation(&self) -> Animation {
        self.animation.clone()
    }
}

#[lua_methods]
impl Action {
    /// Sets the number that `getActionByTag` and `stopActionByTag` find it by.
    pub fn set_tag(&mut self, tag: i32) {
        self.tag = tag;
    }

    /// The tag; -1 if it has none.
    pub fn get_tag(&self) -> i32 {
        self.tag
    }

    /// How many seconds it takes.
    pub fn get_duration(&self) -> f64 {
        self.animation.duration()
    }

    /// An action that does the same.
    #[lua(name = "clone")]
    pub fn duplicate(&self) -> Self {
        Self::of(self.animation())
    }

    /// An action that undoes this one.
    pub fn reverse(&self) -> Result<Self, &'static str> {
        self.animation.reversed().map(Self::of).ok_or("an action with a fixed goal has no reverse; use its 'By' form")
    }
}

macro_rules! actions {
    ($($(#[$doc:meta])* $class:ident($($parameter:ident: $ty:ty),*) => $animation:expr;)*) => {
        $(
            $(#[$doc])*
            #[derive(LuaClass)]
            #[lua(module = "cc")]
            pub struct $class(#[lua(base)] Action);

            #[lua_methods]
            impl $class {
                $(#[$doc])*
                pub fn create($($parameter: $ty),*) -> Self {
                    Self(Action::of($animation))
                }
            }
        )*

        pub fn add_to(bindings: Bindings) -> Bindings {
            bindings$(.class::<$class>())*
        }
    };
}

actions! {
    /// Moves to a position.
    MoveTo(duration: f64, position: Vec2) => Animation::tween(duration, Position, To(flat(position)));
    /// Moves by an offset.
    MoveBy(duration: f64, offset: Vec2) => Animation::tween(duration, Position, By(flat(offset)));
    /// Jumps to a position at once.
    Place(position: Vec2) => Animation::tween(0.0, Position, To(flat(position)));
    /// Changes to a scale; along y to `y`, if that is given.
    ScaleTo(duration: f64, scale: f64, y: Option<f64>) => Animation::tween(duration, Scale, To(scales(scale, y)));
    /// Multiplies the scale; along y by `y`, if that is given.
    ScaleBy(duration: f64, scale: f64, y: Option<f64>) => Animation::tween(duration, Scale, Times(scales(scale, y)));
    /// Turns the short way to an angle, in degrees.
    RotateTo(duration: f64, angle: f64) => Animation::tween(duration, Rotation, To(DVec3::splat(angle)));
    /// Turns clockwise by an angle, in degrees.
    RotateBy(duration: f64, angle: f64) => Animation::tween(duration, Rotation, By(DVec3::splat(angle)));
    /// Becomes opaque.
    FadeIn(duration: f64) => Animation::tween(duration, Opacity, To(DVec3::splat(255.0)));
    /// Becomes transparent.
    FadeOut(duration: f64) => Animation::tween(duration, Opacity, To(DVec3::ZERO));
    /// Changes to an opacity, from 0 to 255.
    FadeTo(duration: f64, opacity: f64) => Animation::tween(duration, Opacity, To(DVec3::splat(opacity)));
    /// Changes to a tint, with channels from 0 to 255.
    TintTo(duration: f64, r: f64, g: f64, b: f64) => Animation::tween(duration, Color, To(DVec3::new(r, g, b)));
    /// Disappears and comes back, a number of times.
    Blink(duration: f64, times: u32) => Animation::tween(duration, Property::Blink, By(DVec3::splat(times.into())));
    /// Waits.
    DelayTime(duration: f64) => Animation::tween(duration, Nothing, By(DVec3::ZERO));
    /// Makes the node visible.
    Show() => Animation::SetVisible(true);
    /// Makes the node invisible.
    Hide() => Animation::SetVisible(false);
    /// Calls a function with the node and `data`.
    CallFunc(handler: Callback<(Obj<Node>, Option<mlua::Table>)>, data: Option<mlua::Table>) =>
        Animation::Call(handler, data);
    /// Removes the node from its parent.
    RemoveSelf(cleanup: Option<bool>) => Animation::Remove { cleanup: cleanup.unwrap_or(true) };
    /// Runs actions one after another.
    Sequence(actions: Variadic<Option<Obj<Action>>>) => Animation::Sequence(animations(actions.iter().flatten()));
    /// Runs actions at the same time.
    Spawn(actions: Variadic<Option<Obj<Action>>>) => Animation::Spawn(animations(actions.iter().flatten()));
    /// Runs an action a number of times.
    Repeat(action: &Action, times: u32) => Animation::repeat(action.animation(), Some(times));
    /// Runs an action until it is stopped.
    RepeatForever(action: &Action) => Animation::repeat(action.animation(), None);
    /// Starts slowly, by a power of the time.
    EaseIn(action: &Action, rate: f64) => action.animation().eased(Easing::In(rate));
    /// Ends slowly, by a root of the time.
    EaseOut(action: &Action, rate: f64) => action.animation().eased(Easing::Out(rate));
    /// Starts and ends slowly, by a power of the time.
    EaseInOut(action: &Action, rate: f64) => action.animation().eased(Easing::InOut(rate));
    /// Starts gently.
    EaseSineIn(action: &Action) => action.animation().eased(Easing::SineIn);
    /// Ends gently.
    EaseSineOut(action: &Action) => action.animation().eased(Easing::SineOut);
    /// Starts and ends gently.
    EaseSineInOut(action: &Action) => action.animation().eased(Easing::SineInOut);
    /// Overshoots, and settles back.
    EaseBackOut(action: &Action) => action.animation().eased(Easing::BackOut);
}

#[lua_methods]
impl Sequence {
    /// Runs a list of actions one after another.
    #[lua(name = "create")]
    pub fn of_list(actions: Vec<Obj<Action>>) -> Self {
        Self(Action::of(Animation::Sequence(animations(&actions))))
    }
}

#[lua_methods]
impl Spawn {
    /// Runs a list of actions at the same time.
    #[lua(name = "create")]
    pub fn of_list(actions: Vec<Obj<Action>>) -> Self {
        Self(Action::of(Animation::Spawn(animations(&actions))))
    }
}

fn animations<'a>(actions: impl IntoIterator<Item = &'a Obj<Action>>) -> Vec<Animation> {
    actions.into_iter().map(|action| action.borrow().animation()).collect()
}

fn flat(point: Vec2) -> DVec3 {
    DVec3::new(point.x, point.y, 0.0)
}

fn scales(x: f64, y: Option<f64>) -> DVec3 {
    DVec3::new(x, y.unwrap_or(x), 1.0)
}
