//! What an engine needs to run scripts that were written for cocos2d-x.
//!
//! A hierarchy whose root is `#[lua(refcounted)]` behaves as `cc.Ref` does. An object that is handed to a script with
//! no other holder goes into the state's autorelease pool, and dies at the next [`drain_pool`] unless something has
//! taken hold of it.

use mlua::{Function, Lua, Table, Value};

use crate::dispatch::metamethod;
use crate::install::{is_c_function, operators};
use crate::raw::{State, locked};
use crate::view::{COPY_VIEW, PARTS_WITH_FIELDS};

/// Lets go of every autoreleased object. Call it once a frame.
pub fn drain_pool(lua: &Lua) {
    if let Some(state) = State::of(lua) {
        locked(lua, || state.drain_pool());
    }
}

pub(crate) fn install_class_helpers(lua: &Lua, environment: &Table) -> mlua::Result<()> {
    let _overdraft = crate::raw::Overdraft::on(lua);
    let chunk = lua.load(include_str!("class.lua")).set_name("=class.lua");
    let is_c_function = lua.create_function(|_, value: Value| Ok(is_c_function(&value)))?;
    let tolua: Table = environment.raw_get("tolua")?;
    let metamethods = lua.load(include_str!("metamethods.lua")).set_name("=metamethods.lua");
    let displace = lua.create_function(|_, (link, event, dispatcher): (Table, String, Function)| {
        metamethod::displace(&link, &event, &dispatcher)
    })?;
    let metamethods: Table = metamethods.call((&tolua, operators(lua), displace))?;
    let state = State::get_or_create(lua)?;
    let (copy_view, parts_with_fields) = (state.native(lua, &COPY_VIEW)?, state.native(lua, &PARTS_WITH_FIELDS)?);
    let helpers: Table = chunk.call((tolua, is_c_function, metamethods, copy_view, parts_with_fields))?;
    helpers.for_each(|name: String, helper: Function| match environment.raw_get(name.as_str())? {
        Value::Nil => environment.raw_set(name, helper),
        _ => Ok(()),
    })
}
