//! A static library for `main.c`. Each block is in a module that nothing else refers to, so in an object file that a C
//! linker has no other reason to take.

use std::ffi::c_int;

use tolua_runtime::prelude::*;

use self::unit::{Scout, Unit};

mod unit {
    use tolua_runtime::prelude::*;

    #[derive(LuaClass, Default)]
    pub struct Unit {
        pub health: i32,
    }

    #[derive(LuaClass, Default)]
    pub struct Scout(#[lua(base)] Unit);

    #[derive(LuaClass)]
    #[lua(instances(IntPool = Pool<i32>))]
    pub struct Pool<T>(pub T);
}

mod methods {
    #[tolua_runtime::lua_methods]
    impl super::Unit {
        pub fn heal(&mut self, amount: i32) {
            self.health += amount;
        }
    }
}

mod virtuals {
    #[tolua_runtime::lua_methods]
    impl super::Unit {
        #[lua(virtual)]
        pub fn speed(&self) -> i32 {
            self.health.signum()
        }
    }
}

mod overrides {
    #[tolua_runtime::lua_methods]
    impl super::Scout {
        #[lua(override)]
        #[expect(clippy::unused_self, reason = "it has the base's signature")]
        pub fn speed(&self) -> i32 {
            5
        }
    }
}

mod generic {
    #[tolua_runtime::lua_methods(instances(super::unit::Pool<i32>))]
    impl<T> super::unit::Pool<T> {
        pub fn new(first: T) -> Self {
            Self(first)
        }
    }
}

mod extension {
    trait Wounded {
        fn is_wounded(&self) -> bool;
    }

    #[tolua_runtime::lua_methods]
    impl Wounded for tolua_test_renamed::Actor {
        fn is_wounded(&self) -> bool {
            self.health < 10
        }
    }
}

fn report(outcome: Result<()>) -> c_int {
    outcome.inspect_err(|error| println!("{error}")).is_err().into()
}

/// Each of these has a module to itself, so that a program can use it and nothing else.
mod own_classes {
    use super::{Bindings, Obj, Scout, c_int, new_lua, report};

    #[unsafe(no_mangle)]
    extern "C" fn own_classes() -> c_int {
        let lua = new_lua();
        report(Bindings::new().class::<Scout>().class::<super::unit::Pool<i32>>().install(&lua).and_then(|()| {
            let script = "local scout = ...
                scout:heal(3)
                assert(scout.health == 3 and scout:speed() == 5 and IntPool(1))
                assert(not pcall(scout.heal, scout, 'a wrong argument'))";
            lua.load(script).call(Obj::<Scout>::default())
        }))
    }
}

mod no_bindings {
    use super::{Obj, Scout, Unit, c_int, report};
    use crate::virtuals::UnitExt as _;

    #[unsafe(no_mangle)]
    extern "C" fn no_bindings() -> c_int {
        report(Obj::<Scout>::default().upcast::<Unit>().speed().map(|speed| assert_eq!(speed, 5)))
    }
}

mod other_crates_classes {
    use tolua_test_renamed::Actor;

    use super::{Bindings, c_int, new_lua, report};

    #[unsafe(no_mangle)]
    extern "C" fn other_crates_classes() -> c_int {
        let lua = new_lua();
        report(Bindings::new().class::<Actor>().install(&lua).and_then(|()| {
            lua.load("local actor = ... assert(actor:is_wounded() and actor:isAtOrigin())").call(Actor::default())
        }))
    }
}
