//! The forms that a class's source can take: tuple structs, generics, trait impls, several blocks, and `cfg`.

use tolua_runtime::prelude::*;

use crate::support::{expecting, run, with};

#[derive(LuaClass, Default)]
struct Tuple(pub i32, #[lua(name = "label")] pub String, pub bool, u8);

#[lua_methods]
impl Tuple {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn hidden(&self) -> u8 {
        self.3
    }
}

#[derive(LuaClass)]
#[lua(instances(IntPool = Pool<i32, 2>, NamePool = Pool<String, 1>))]
struct Pool<T, const CAPACITY: usize> {
    pub items: Vec<T>,
}

#[lua_methods(instances(Pool<i32, 2>, Pool<String, 1>))]
impl<T, const CAPACITY: usize> Pool<T, CAPACITY> {
    pub fn new() -> Self {
        Self { items: Vec::new() }
    }

    pub fn put(&mut self, item: T) -> bool {
        self.items.push(item);
        self.items.len() == CAPACITY
    }

    pub fn last(&self) -> Option<&T> {
        self.items.last()
    }
}

#[lua_methods]
impl Pool<i32, 2> {
    pub fn sum(&self) -> i32 {
        self.items.iter().sum()
    }
}

#[derive(LuaClass, Default)]
#[lua(name = "Car", rename_all = "camelCase")]
struct Vehicle {
    pub top_speed: i32,
    pub r#type: String,
    #[lua(expose)]
    fuel: i32,
    #[lua(skip)]
    pub secret: i32,
    #[cfg(test)]
    pub present: i32,
    #[cfg(not(test))]
    pub absent: std::fs::File,
    #[cfg_attr(test, lua(name = "renamed"))]
    pub conditional: i32,
}

trait Noisy {
    type Sound;
    const VOLUME: i32;

    fn make_noise(&self, times: usize) -> Self::Sound;
}

#[lua_methods]
impl Noisy for Vehicle {
    type Sound = String;
    const VOLUME: i32 = 11;

    fn make_noise(&self, times: usize) -> Self::Sound {
        "beep".repeat(times)
    }
}

mod making {
    use super::{Vehicle, lua_methods};

    #[lua_methods]
    impl Vehicle {
        pub fn new() -> Self {
            Self::default()
        }

        #[lua(name = "drive")]
        pub fn drive_far(&self, _miles: i32) -> &'static str {
            "far"
        }
    }
}

mod conditions {
    use super::lua_methods;

    #[lua_methods]
    impl super::Vehicle {
        #[lua(name = "drive")]
        pub fn drive_to(&self, _place: &str) -> &'static str {
            "to"
        }

        #[cfg(test)]
        pub fn mode(&self) -> &'static str {
            "test"
        }

        #[cfg(not(test))]
        pub fn mode(&self) -> NoSuchType {}

        #[cfg_attr(test, lua(get))]
        #[cfg_attr(not(test), lua(skip))]
        pub fn mileage(&self) -> i32 {
            self.private_helper()
        }

        pub fn honk(&self, #[cfg_attr(test, lua(default = 2))] times: i32) -> i32 {
            times
        }

        fn private_helper(&self) -> i32 {
            self.secret + 7
        }
    }
}

#[test]
fn a_tuple_structs_fields_are_numbered() {
    run(
        &with::<Tuple>(),
        r#"
        local tuple = Tuple()
        tuple._0, tuple.label, tuple._2 = 1, "a", true
        eq({tuple._0, tuple.label, tuple._2, tuple:hidden(), tuple._3, tolua.getpeer(tuple)}, {1, "a", true, 0})
        fails(function() tuple._0 = "x" end, "'number' expected")
        "#,
    );
}

#[test]
fn each_instance_is_a_class_of_its_own() {
    run(
        &expecting(&Bindings::new().class::<Pool<i32, 2>>().class::<Pool<String, 1>>()),
        r#"
        local ints, names = IntPool(), NamePool()
        eq({ints:put(2), ints:put(3), names:put(4), ints:sum(), names:last(), names.sum}, {false, true, true, 5, "4"})
        eq({tolua.type(ints), plain(ints.items)}, {"IntPool", {2, 3}})
        fails(function() ints:put("x") end, "'number' expected")
        fails(function() IntPool.put(names, 1) end, "is 'NamePool'; 'IntPool' expected.")
        "#,
    );
}

#[test]
fn blocks_in_any_module_and_trait_impls_add_to_one_class() {
    run(
        &with::<Vehicle>(),
        r#"
        local car = Car()
        eq({car:makeNoise(2), Car.VOLUME, car:drive(1), car:drive("x")}, {"beepbeep", 11, "far", "to"})
        "#,
    );
}

#[test]
fn visibility_and_cfg_decide_what_scripts_see() {
    run(
        &with::<Vehicle>(),
        r#"
        local car, getters = Car(), {}
        for name in pairs(Car[".get"]) do getters[#getters + 1] = name end
        table.sort(getters)
        eq(getters, {"fuel", "mileage", "present", "renamed", "topSpeed", "type"})
        eq({car:mode(), car.mileage, car:honk(), car.privateHelper}, {"test", 7, 2})
        "#,
    );
}
