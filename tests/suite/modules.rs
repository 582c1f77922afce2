//! Modules: nesting, functions, constants and variables.

use tolua_runtime::prelude::*;

use crate::support::{expecting, run, with};

#[lua_module(module = "engine", rename_all = "camelCase")]
mod audio {
    use std::sync::atomic::{AtomicBool, AtomicU8};
    use std::sync::{Mutex, RwLock};

    use crate::shapes::{Point, Size};

    pub const MAX_VOICES: u8 = 8;
    pub const RATES: [u32; 2] = [22050, 44100];
    pub const WINDOW: Size = Size { width: 1, height: 2 };
    pub const CENTRE: Point = Point { x: 1.0, y: 2.0 };
    pub static MASTER_VOLUME: AtomicU8 = AtomicU8::new(5);
    #[lua(readonly)]
    pub static IS_READY: AtomicBool = AtomicBool::new(true);
    pub static LISTENER: Mutex<Point> = Mutex::new(Point { x: 0.0, y: 0.0 });
    pub static PLAYLIST: RwLock<Vec<String>> = RwLock::new(Vec::new());

    pub fn play_note(pitch: i32) -> i32 {
        private(pitch)
    }

    fn private(pitch: i32) -> i32 {
        pitch * 2
    }

    pub mod effects {
        #[lua(name = "reverb")]
        pub mod echoes {
            use tolua_runtime::prelude::*;

            pub fn room_size() -> i32 {
                3
            }

            #[derive(LuaClass)]
            pub struct Hall;

            #[lua_methods]
            impl Hall {
                pub fn new() -> Self {
                    Self
                }
            }
        }

        #[cfg(not(test))]
        pub mod absent {}
    }
}

#[lua_module(module = "engine", name = "audio")]
mod more_audio {
    pub fn stop() -> bool {
        true
    }
}

#[lua_module(global)]
mod clock {
    use std::cell::Cell;

    thread_local!(static TICKS: Cell<i32> = const { Cell::new(0) });

    #[lua(get)]
    fn ticks() -> i32 {
        TICKS.get()
    }

    #[lua(set)]
    fn set_ticks(ticks: i32) {
        TICKS.set(ticks * 10);
    }
}

#[test]
fn modules_nest_and_merge() {
    run(
        &expecting(&Bindings::new().module::<audio::LuaModule>().module::<more_audio::LuaModule>()),
        r#"
        local audio = engine.audio
        eq({audio.playNote(2), audio.stop(), audio.effects.reverb.roomSize()}, {4, true, 3})
        eq(tolua.type(audio.effects.reverb.Hall()), "engine.audio.effects.reverb.Hall")
        eq({audio.private, audio.effects.absent}, {})
        fails(function() audio:playNote(2) end, "a module's function needs a dot")
        assert(not select(2, pcall(audio.playNote, {})):find("dot"))
        "#,
    );
}

#[test]
fn a_constant_is_any_result() {
    run(
        &with::<audio::LuaModule>(),
        r#"
        local audio = engine.audio
        eq({audio.MAX_VOICES, audio.RATES, audio.WINDOW}, {8, {22050, 44100}, {width = 1, height = 2}})
        eq(xy(audio.CENTRE), {1, 2})
        fails(function() audio.CENTRE.x = 0 end, "const")
        "#,
    );
}

#[test]
fn a_static_is_a_variable() {
    run(
        &with::<audio::LuaModule>(),
        r#"
        local audio = engine.audio
        audio.masterVolume, audio.listener.y, audio.playlist[1] = audio.masterVolume + 1, 2, "intro"
        fails(function() audio.masterVolume = 256 end, "'masterVolume'", "out of range for u8")
        eq({audio.isReady, audio[".set"].isReady}, {true})
        "#,
    );
    assert_eq!(audio::MASTER_VOLUME.load(std::sync::atomic::Ordering::SeqCst), 6);
    assert_eq!(*audio::LISTENER.lock().unwrap(), crate::shapes::Point::new(0.0, 2.0));
    assert_eq!(*audio::PLAYLIST.read().unwrap(), ["intro"]);
}

#[test]
fn variables_keep_an_earlier_metatable() {
    let lua = expecting(&Bindings::new());
    run(
        &lua,
        r#"
        written = {}
        earlier = {__index = function(_, key) return "no " .. key end, __newindex = written, __call = print}
        setmetatable(_G, earlier)
        "#,
    );
    Bindings::new().module::<clock::LuaModule>().install(&lua).unwrap();
    run(
        &lua,
        r#"
        ticks, other = 2, 3
        eq({ticks, missing, written, getmetatable(_G).__call}, {20, "no missing", {other = 3}, print})
        assert(rawequal(getmetatable(_G), earlier))
        "#,
    );
}

#[test]
fn a_variable_replaces_a_plain_value_of_its_name() {
    let lua = expecting(&Bindings::new());
    run(&lua, "ticks = 1");
    Bindings::new().module::<clock::LuaModule>().install(&lua).unwrap();
    run(&lua, "ticks = 2 eq(ticks, 20)");
}

#[lua_module(global)]
mod reentrant {
    use std::sync::atomic::{AtomicU8, Ordering};
    use std::sync::{Mutex, RwLock};

    use tolua_runtime::prelude::*;

    pub static IN_MUTEX: Mutex<Option<Watcher>> = Mutex::new(Some(Watcher { is_first: true }));
    pub static IN_RW_LOCK: RwLock<Option<Watcher>> = RwLock::new(Some(Watcher { is_first: true }));
    pub static DROPPED_UNLOCKED: AtomicU8 = AtomicU8::new(0);

    #[derive(LuaClass, Clone)]
    #[lua(table)]
    pub struct Watcher {
        is_first: bool,
    }

    impl Drop for Watcher {
        fn drop(&mut self) {
            if self.is_first && IN_MUTEX.try_lock().is_ok() && IN_RW_LOCK.try_read().is_ok() {
                DROPPED_UNLOCKED.fetch_add(1, Ordering::SeqCst);
            }
        }
    }
}

#[test]
fn the_destructor_of_a_variables_old_value_may_use_the_variable() {
    run(&with::<reentrant::LuaModule>(), "in_mutex = nil in_rw_lock = {is_first = false} eq(dropped_unlocked, 2)");
}
