//! A lookup that has been made many times still sees every change to the chain.

use tolua_runtime::prelude::*;

use crate::support::{run, with};

#[derive(LuaClass, Default)]
struct Low {
    pub low: i32,
}

#[lua_methods]
impl Low {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn tell(&self) -> i32 {
        self.low
    }

    pub fn reset(this: &Obj<Self>) {
        this.borrow_mut().low = 1;
        this.downcast::<High>().into_iter().for_each(|high| high.borrow_mut().high = 2.5);
    }

    pub fn dump(this: &Obj<Self>) -> String {
        format!("{} {:?}", this.borrow().low, this.downcast::<High>().map(|high| high.borrow().high))
    }
}

/// It has no `.get` and no `.set`.
#[derive(LuaClass, Default)]
struct Middle(#[lua(base)] Low);

#[lua_methods]
impl Middle {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn middle(&self) {}
}

#[derive(LuaClass, Default)]
struct High {
    pub high: f64,
    #[lua(base)]
    middle: Middle,
}

#[lua_methods]
impl High {
    pub fn new() -> Self {
        Self::default()
    }
}

#[test]
fn reads_and_writes_follow_random_changes_to_the_chain() {
    for seed in 1..=4 {
        let lua = with::<High>();
        let script = lua.load(include_str!("lookups.lua")).set_name("@tests/suite/lookups.lua");
        script.call::<()>((seed, 100)).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn a_name_that_was_missing_says_nothing_of_a_new_one_at_its_address() {
    run(
        &with::<High>(),
        r#"
        local high = High()
        for turn = 1, 100 do
            do
                local name = "missing" .. turn
                for _ = 1, 40 do eq(high[name], nil) end
            end
            collectgarbage()
            Middle["present" .. turn] = turn
            eq(high["present" .. turn], turn)
        end
        "#,
    );
}

#[test]
fn a_write_to_a_peer_that_is_also_a_shelf_is_seen() {
    run(
        &with::<High>(),
        r#"
        local high, editor = High(), Low()
        tolua.setpeer(editor, High[".get"])
        collectgarbage()
        for _ = 1, 40 do eq(high.high, 0) end
        editor.high = function() return "replaced" end
        eq(high.high, "replaced")
        "#,
    );
}

#[test]
fn a_class_whose_values_have_been_made_weak_loses_only_what_is_collected() {
    run(
        &with::<High>(),
        r#"
        local high = High()
        local function read_often(key) for _ = 1, 40 do local _ = high[key] end return high[key] end
        rawset(Middle, "__mode", "v")
        collectgarbage("stop")
        rawset(High, ".get", { made = function() return 1 end })
        rawset(High, "kept", {})
        eq({ read_often("made"), read_often("kept"), read_often("low") }, { 1, {}, 0 })
        collectgarbage("restart")
        gc()
        eq({ high.made, high.kept, high.low }, { nil, nil, 0 })
        "#,
    );
}
