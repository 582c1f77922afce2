//! A key that has a getter and no setter refuses a write, unless it is `shadowable`.

use tolua_runtime::prelude::*;

use crate::support::{expecting, run};

#[derive(LuaClass, Default)]
struct Safe {
    #[lua(readonly)]
    pub limit: i32,
    #[lua(readonly, shadowable)]
    pub label: i32,
}

#[lua_methods]
impl Safe {
    pub fn new() -> Self {
        Self { limit: 10, label: 1 }
    }

    #[lua(get)]
    fn weight(&self) -> i32 {
        self.limit * 2
    }

    #[lua(get, shadowable)]
    fn colour(&self) -> i32 {
        2
    }

    #[lua(get)]
    fn made() -> i32 {
        3
    }

    #[lua(get, shadowable)]
    fn sold() -> i32 {
        4
    }

    #[lua(geti)]
    fn digit(&self, place: i32) -> i32 {
        place
    }
}

#[derive(LuaClass)]
struct Vault(#[lua(base)] Safe);

#[lua_methods]
impl Vault {
    pub fn new() -> Self {
        Self(Safe::new())
    }
}

#[derive(LuaClass)]
struct Dial;

#[lua_methods]
impl Dial {
    pub fn new() -> Self {
        Self
    }

    #[lua(geti, shadowable)]
    fn digit(&self, place: i32) -> i32 {
        place
    }
}

#[lua_module(global)]
mod bank {
    use std::sync::atomic::AtomicI32;

    #[lua(readonly)]
    pub static RATE: AtomicI32 = AtomicI32::new(5);

    pub mod branch {
        use std::sync::atomic::AtomicI32;

        #[lua(readonly)]
        pub static CODE: AtomicI32 = AtomicI32::new(6);
        #[lua(readonly, shadowable)]
        pub static TOWN: AtomicI32 = AtomicI32::new(7);

        #[lua(get)]
        fn staff() -> i32 {
            8
        }
    }
}

fn bank() -> Lua {
    expecting(&Bindings::new().class::<Vault>().class::<Dial>().module::<bank::LuaModule>().class_helpers())
}

#[test]
fn every_kind_of_member_raises_and_keeps_its_value() {
    run(
        &bank(),
        r#"
        local with_peer, stand_in = Vault(), {}
        with_peer.note = 1
        tolua.inherit(stand_in, Vault())
        setmetatable(stand_in, Vault)
        for _, object in ipairs({ Safe(), Vault(), with_peer, class("Locker", Vault).new(), stand_in }) do
          for key, value in pairs({ limit = 10, weight = 20, made = 3, [2] = 2, ["3"] = 3 }) do
            fails(function() object[key] = 0 end, "read_only.rs:", "cannot assign", tostring(key), "it is read-only")
            fails(function() object[key] = nil end, "it is read-only")
            eq(object[key], value)
          end
        end
        fails(function() Vault().limit = 0 end, "cannot assign 'limit' of 'Vault': it is read-only")
        fails(function() Safe.made = 0 end, "cannot assign 'made' of 'Safe': it is read-only")
        fails(function() Vault.made = 0 end, "cannot assign 'made' of 'Vault': it is read-only")
        fails(function() rate = 0 end, "cannot assign 'rate': it is read-only")
        fails(function() branch.code = 0 end, "cannot assign 'code': it is read-only")
        fails(function() branch.staff = 0 end, "cannot assign 'staff': it is read-only")
        eq({ Vault.made, rate, branch.code, branch.staff }, { 3, 5, 6, 8 })
        "#,
    );
}

#[test]
fn a_hot_loop_refuses_it_too() {
    run(
        &bank(),
        r#"
        local vault, refused = Vault(), 0
        local function write(key, value) vault[key] = value end
        for i = 1, 2000 do
          write("note", i % 2 == 0 and i or nil)
          if i > 1000 and not pcall(write, "limit", i) then refused = refused + 1 end
          if i == 1500 then Safe[".get"].note = function() return "computed" end break end
        end
        eq({ refused, vault.limit }, { 500, 10 })
        write("note", nil)
        fails(function() write("note", 1) end, "cannot assign 'note'")
        "#,
    );
}

#[test]
fn a_shadowable_member_is_hidden_until_it_is_assigned_nil() {
    run(
        &bank(),
        r"
        local vault, dial = Vault(), Dial()
        local function assign(value)
          vault.label, vault.colour, dial[9], Vault.sold, branch.town = value, value, value, value, value
          return { vault.label, vault.colour, dial[9], Vault.sold, branch.town }
        end
        eq(assign(0), { 0, 0, 0, 0, 0 })
        eq({ Vault().label, Safe.sold }, { 1, 4 })
        eq(assign(nil), { 1, 2, 9, 4, 7 })
        ",
    );
}

#[test]
fn a_getter_that_is_hidden_already_does_not_stop_a_write() {
    run(
        &bank(),
        r#"
        local vault = Vault()
        tolua.setpeer(vault, { limit = 1 })
        vault.limit = 2
        function Vault:weight() return "class" end
        function vault:weight() return "object" end
        eq({ vault.limit, vault:weight(), Vault():weight() }, { 2, "object", "class" })
        "#,
    );
}
