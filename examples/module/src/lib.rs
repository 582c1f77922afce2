//! The part of an engine that has moved to Rust. A host loads it with `require "ported"`.

#![forbid(unsafe_code)]

use tolua_runtime::prelude::*;

/// A point, copied when it crosses.
#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value, module = "cc")]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// Calls a script at intervals.
#[derive(LuaClass, Default)]
#[lua(module = "cc", rename_all = "camelCase")]
pub struct Timer {
    pub interval: f64,
    #[lua(readonly)]
    pub fired: u32,
    elapsed: f64,
    on_fire: Option<Callback<u32>>,
}

#[lua_methods]
impl Timer {
    #[lua(constructor)]
    fn new(interval: f64) -> Self {
        Self { interval, ..Self::default() }
    }

    pub fn on_fire(&mut self, callback: Callback<u32>) {
        self.on_fire = Some(callback);
    }

    /// Fires at most once.
    ///
    /// # Errors
    /// If the script raises.
    pub fn advance(this: &Obj<Self>, seconds: f64) -> Result<()> {
        let (callback, fired) = {
            let mut timer = this.try_borrow_mut()?;
            timer.elapsed += seconds;
            if timer.elapsed < timer.interval {
                return Ok(());
            }
            timer.elapsed = 0.0;
            timer.fired += 1;
            (timer.on_fire.clone(), timer.fired)
        };
        callback.map_or(Ok(()), |callback| callback.call(fired))
    }
}

/// A timer that has a place in the scene.
#[derive(LuaClass)]
#[lua(module = "cc")]
pub struct Emitter {
    #[lua(base)]
    timer: Timer,
    pub origin: Point,
    pub name: String,
}

#[lua_methods]
impl Emitter {
    #[lua(constructor)]
    fn new(name: String) -> Self {
        Self { timer: Timer::new(1.0), origin: Point::default(), name }
    }
}

/// Joins whatever the host has in `cc`.
#[lua_module(rename_all = "camelCase")]
mod cc {
    use std::sync::atomic::AtomicU32;

    pub static MAX_PARTICLES: AtomicU32 = AtomicU32::new(100);
    #[lua(readonly)]
    pub static LIVE_PARTICLES: AtomicU32 = AtomicU32::new(0);
}

#[lua_module(global)]
mod settings {
    use std::sync::atomic::AtomicBool;

    pub static PAUSED: AtomicBool = AtomicBool::new(false);
}

fn open(lua: &Lua) -> Result<mlua::Table> {
    Bindings::new().class::<Emitter>().module::<cc::LuaModule>().module::<settings::LuaModule>().install(lua)?;
    lua.globals().get("cc")
}

tolua_runtime::entry_point!(ported, open);
