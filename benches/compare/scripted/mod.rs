//! The classes of `scripted.lua`, bound twice.

pub mod mlua_peer;
pub mod ours;
