//! Describes the bindings to people and editors: descriptors become pages, and pages become Lua or Markdown.

mod builtins;
mod files;
mod lua;
mod markdown;
mod members;
mod model;
mod names;
mod pages;
mod text;
mod types;

pub(crate) use files::{replace_in_folder, write_file};
pub(crate) use lua::lua_files;
pub(crate) use markdown::reference;
pub(crate) use model::Page;
pub(crate) use pages::pages;
