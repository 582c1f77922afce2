//! The classes of `wide.lua`, each bound by our macros and by mlua, which registers inherited members flat.

use tolua_runtime::mlua::{UserData, UserDataMethods, UserDataRegistry};
use tolua_runtime::prelude::*;

use crate::mlua_peer::{add_property, define_class};

pub fn bindings() -> Bindings {
    Bindings::new().class::<Level8>().class::<Wide>()
}

pub fn install_mlua(lua: &Lua) -> Result<()> {
    define_levels(lua)?;
    define_class::<Wide>(lua, "Wide").map(drop)
}

/// Registers a level's own and inherited members on `T`, which `part` and `part_mut` upcast to that level.
trait Level: 'static {
    fn add_members<T>(
        class: &mut UserDataRegistry<T>,
        part: impl Fn(&T) -> &Self + Copy + 'static,
        part_mut: impl Fn(&mut T) -> &mut Self + Copy + 'static,
    );
}

macro_rules! levels {
    ($($level:ident $(: $base:ident)?, $height:ident, $raise:ident;)*) => {
        $(
            #[derive(LuaClass, Default)]
            #[lua(no_mlua_traits)]
            struct $level {
                $(#[lua(base)] base: $base,)?
                pub $height: f64,
            }

            #[lua_methods]
            impl $level {
                #[lua(constructor, name = "new")]
                fn level() -> Self {
                    Self::default()
                }

                pub fn $raise(&mut self, by: f64) {
                    self.$height += by;
                }
            }

            impl Level for $level {
                fn add_members<T>(
                    class: &mut UserDataRegistry<T>,
                    part: impl Fn(&T) -> &Self + Copy + 'static,
                    part_mut: impl Fn(&mut T) -> &mut Self + Copy + 'static,
                ) {
                    $($base::add_members(class, move |this| &part(this).base, move |this| &mut part_mut(this).base);)?
                    let set = move |this: &mut T, height| part_mut(this).$height = height;
                    add_property(class, stringify!($height), move |this| part(this).$height, set);
                    class.add_method_mut(stringify!($raise), move |_, this, by| {
                        part_mut(this).$raise(by);
                        Ok(())
                    });
                }
            }

            impl UserData for $level {
                fn register(class: &mut UserDataRegistry<Self>) {
                    Self::add_members(class, |this| this, |this| this);
                }
            }
        )*

        fn define_levels(lua: &Lua) -> Result<()> {
            $(define_class::<$level>(lua, stringify!($level))?;)*
            Ok(())
        }
    };
}

levels! {
    Level1, height1, raise1;
    Level2: Level1, height2, raise2;
    Level3: Level2, height3, raise3;
    Level4: Level3, height4, raise4;
    Level5: Level4, height5, raise5;
    Level6: Level5, height6, raise6;
    Level7: Level6, height7, raise7;
    Level8: Level7, height8, raise8;
}

macro_rules! wide {
    ($($field:ident $method:ident,)*) => {
        #[derive(LuaClass, Default)]
        #[lua(no_mlua_traits)]
        struct Wide {
            $(pub $field: f64,)*
        }

        #[lua_methods]
        impl Wide {
            #[lua(constructor, name = "new")]
            fn zeroed() -> Self {
                Self::default()
            }

            $(pub fn $method(&mut self, by: f64) {
                self.$field += by;
            })*
        }

        impl UserData for Wide {
            fn register(class: &mut UserDataRegistry<Self>) {
                $(
                    add_property(class, stringify!($field), |this| this.$field, |this, value| this.$field = value);
                    class.add_method_mut(stringify!($method), |_, this, by| {
                        this.$method(by);
                        Ok(())
                    });
                )*
            }
        }
    };
}

wide! {
    f00 m00, f01 m01, f02 m02, f03 m03, f04 m04, f05 m05, f06 m06, f07 m07, f08 m08, f09 m09,
    f10 m10, f11 m11, f12 m12, f13 m13, f14 m14, f15 m15, f16 m16, f17 m17, f18 m18, f19 m19,
    f20 m20, f21 m21, f22 m22, f23 m23, f24 m24, f25 m25, f26 m26, f27 m27, f28 m28, f29 m29,
    f30 m30, f31 m31, f32 m32, f33 m33, f34 m34, f35 m35, f36 m36, f37 m37, f38 m38, f39 m39,
    f40 m40, f41 m41, f42 m42, f43 m43, f44 m44, f45 m45, f46 m46, f47 m47, f48 m48, f49 m49,
    f50 m50, f51 m51, f52 m52, f53 m53, f54 m54, f55 m55, f56 m56, f57 m57, f58 m58, f59 m59,
    f60 m60, f61 m61, f62 m62, f63 m63, f64 m64, f65 m65, f66 m66, f67 m67, f68 m68, f69 m69,
    f70 m70, f71 m71, f72 m72, f73 m73, f74 m74, f75 m75, f76 m76, f77 m77, f78 m78, f79 m79,
    f80 m80, f81 m81, f82 m82, f83 m83, f84 m84, f85 m85, f86 m86, f87 m87, f88 m88, f89 m89,
    f90 m90, f91 m91, f92 m92, f93 m93, f94 m94, f95 m95, f96 m96, f97 m97, f98 m98, f99 m99,
}
