//! Builds that would compile and then go wrong.

#[cfg(not(any(
    feature = "lua51",
    feature = "lua52",
    feature = "lua53",
    feature = "lua54",
    feature = "lua55",
    feature = "luajit",
    feature = "luau"
)))]
compile_error!(
    "choose the VM in the features of tolua-runtime too, not only in mlua's: one of `lua51`, `lua52`, `lua53`, \
     `lua54`, `lua55`, `luajit` or `luau`"
);

// These VMs raise by unwinding, through mlua's frames as well as ours.
#[cfg(all(panic = "abort", any(feature = "luajit", feature = "luau")))]
compile_error!(
    "with `panic = \"abort\"`, a Lua error on LuaJIT or Luau would end the process, even under `pcall`; remove that \
     setting from the Cargo profile"
);
