//! The classes of `types.lua`, bound twice.

pub mod mlua_peer;
pub mod ours;
