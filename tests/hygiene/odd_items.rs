//! Valid Rust that a macro could easily misread.

use std::fmt::Debug;

use tolua_runtime::prelude::*;

pub fn bindings() -> Bindings {
    Bindings::new()
        .class::<r#Raw>()
        .class::<Unit>()
        .class::<Braces>()
        .class::<Parentheses>()
        .class::<Packed>()
        .class::<Bounded<Vec<i32>>>()
        .class::<Generated>()
        .class::<Hollow>()
        .module::<r#mod::LuaModule>()
        .module::<generated::LuaModule>()
        .module::<empty::LuaModule>()
}

#[derive(LuaClass)]
pub struct r#Raw {
    pub r#type: i32,
}

#[lua_methods]
impl r#Raw {
    pub fn new(r#type: i32) -> r#Raw {
        Self { r#type }
    }

    pub fn r#match(&self, (low, high): (i32, i32), [step, _]: [i32; 2], _: bool, mut r#in: i32) -> i32 {
        r#in += step;
        self.r#type.clamp(low, high) + r#in
    }

    pub fn typed(self: &Raw) -> i32 {
        self.r#type
    }

    pub fn longer<'a, 'b>(&self, one: &'a str, other: &'b str) -> &'a str
    where
        'b: 'a,
    {
        if self.r#type > 0 && one.len() > other.len() { one } else { other }
    }

    pub fn through_a_handle(this: &Obj<Self>) -> i32 {
        this.borrow().r#type
    }

    #[deprecated]
    pub const fn old() -> i32 {
        1
    }

    #[cfg_attr(test, lua(name = "tested"), inline)]
    pub fn conditional() {}

    #[cfg(not(test))]
    pub fn absent(_: NoSuchType) {}
}

#[derive(LuaClass)]
pub struct Unit;

#[lua_methods]
impl Unit {}

#[derive(LuaClass)]
#[lua(table)]
pub struct Braces {}

#[derive(LuaClass)]
pub struct Parentheses();

/// Its bytes need no alignment, and the rest is private.
#[derive(LuaClass, Clone, Copy)]
#[lua(value)]
#[repr(C, packed)]
pub struct Packed {
    pub kind: u8,
    length: u32,
}

#[lua_methods]
impl Packed {
    pub fn new(kind: u8, length: u32) -> Self {
        Self { kind, length }
    }

    pub fn length(self) -> u32 {
        self.length
    }
}

#[derive(LuaClass)]
#[lua(instances(Lists = Bounded<Vec<i32>>))]
pub struct Bounded<T = i32>
where
    T: Debug,
{
    pub item: T,
}

#[lua_methods(instances(Bounded<Vec<i32>>))]
impl<Element> Bounded<Vec<Element>>
where
    Element: Debug,
{
    pub fn new(first: Element) -> Self {
        Self { item: vec![first] }
    }
}

#[derive(LuaClass)]
#[lua(scoped)]
pub enum Hollow {
    Bare,
    Round(),
    Curly {},
}

#[lua_module]
mod r#mod {
    pub fn r#fn() -> i32 {
        1
    }

    #[cfg(not(test))]
    pub mod twin {
        pub const IS_TESTED: bool = false;
    }

    #[cfg(test)]
    pub mod twin {
        pub const IS_TESTED: bool = true;
    }
}

#[lua_module]
mod empty {}

macro_rules! generate {
    ($visibility:vis $name:ident, $class:ty, $field:ident: $ty:ty = $default:expr, $lua_name:literal, $option:meta) => {
        #[derive(LuaClass)]
        $visibility struct $name {
            #[lua($option)]
            $visibility $field: $ty,
        }

        #[lua_methods]
        impl $class {
            $visibility fn new(#[lua(default = $default)] $field: $ty) -> $class {
                Self { $field }
            }

            #[lua(name = $lua_name)]
            fn sum(&self, other: &$class, raw: &$crate::odd_items::Raw) -> $ty {
                self.$field + other.$field + raw.r#type
            }
        }

        #[lua_module]
        mod generated {
            $visibility static TOTAL: std::sync::Mutex<$ty> = std::sync::Mutex::new($default);
        }
    };
}

generate!(pub Generated, Generated, count: i32 = 2 + 3, "plus", readonly);
