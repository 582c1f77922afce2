//! What makes a library loadable with `require`.

/// `entry_point!(NAME, open)` exports `luaopen_NAME`, so that `require "NAME"` calls `open` and gives its result. A
/// dot in the required name is an underscore here. An `Err` or a panic is raised as a string.
///
/// `open` is a `fn(&Lua) -> Result<R>`, where `R` is [`IntoLua`](mlua::IntoLua). The crate must be a `cdylib`.
///
/// Use it instead of `#[mlua::lua_module]`, which lets Lua unload the library while finalizers may still call it.
#[macro_export]
macro_rules! entry_point {
    ($name:ident, $open:expr $(,)?) => {
        const _: () = {
            #[unsafe(export_name = ::core::concat!("luaopen_", ::core::stringify!($name)))]
            unsafe extern "C-unwind" fn __tolua_entry_point(state: *mut $crate::mlua::lua_State) -> ::core::ffi::c_int {
                let open: fn(&$crate::mlua::Lua) -> $crate::Result<_> = $open;
                // SAFETY: Lua calls this function, and its frame owns nothing.
                unsafe { $crate::private::open_module(state, open) }
            }
        };
    };
}
