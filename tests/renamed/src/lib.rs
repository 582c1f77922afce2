//! An engine crate that knows the runtime by another name, for classes in other crates to derive from.

#![forbid(unsafe_code)]

use lua_glue::prelude::*;

bitflags::bitflags! {
    /// Not bound here, so that another crate can bind it as a `remote` type.
    pub struct Layers: u8 {
        /// The lower one.
        const GROUND = 1;
        /// The upper one.
        const SKY = 2;
    }
}

/// Where something is.
#[derive(LuaClass, Clone, Copy, Default, PartialEq, Debug)]
#[lua(table)]
pub struct Place {
    /// Across.
    pub x: f64,
    /// Up.
    pub y: f64,
}

/// The root class.
#[derive(LuaClass, Default)]
#[lua(module = "engine", rename_all = "camelCase")]
pub struct Entity {
    /// Where it is.
    pub place: Place,
    follower: Option<Obj<Entity>>,
}

#[lua_methods]
impl Entity {
    /// Moves it across.
    pub fn move_by(&mut self, distance: f64) {
        self.place.x += distance;
    }

    /// Keeps another entity.
    pub fn lead(&mut self, follower: Obj<Self>) {
        self.follower = Some(follower);
    }

    /// The entity that it keeps.
    #[must_use]
    pub fn follower(&self) -> Option<Obj<Self>> {
        self.follower.clone()
    }
}

/// Nothing refers to this module.
mod queries {
    #[lua_glue::lua_methods]
    impl super::Entity {
        /// Whether it is where it started.
        #[must_use]
        pub fn is_at_origin(&self) -> bool {
            self.place == super::Place::default()
        }
    }
}

/// A class between the root and those of other crates.
#[derive(LuaClass, Default)]
#[lua(module = "engine")]
pub struct Actor {
    /// Its hit points.
    pub health: i32,
    #[lua(base)]
    entity: Entity,
}

/// Free functions.
#[lua_module]
pub mod engine {
    /// The engine's version.
    #[must_use]
    pub fn version() -> i32 {
        3
    }
}
