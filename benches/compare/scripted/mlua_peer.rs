//! mlua's nearest equivalent: a userdata that holds a table of its script's state, whose metatable is the Lua class.
//!
//! mlua is spared what the workloads do not need. The table is kept in the registry, which leaks a node that refers
//! to itself; a script's member cannot shadow a native one; children are visited with no snapshot. Neither is held as
//! a plain mlua value, since on Lua 5.1 and `LuaJIT` fewer than 8,000 of those can exist.

use tolua_runtime::mlua::{
    AnyUserData, Function, Lua, LuaString, MetaMethod, RegistryKey, Result, Table, UserData, UserDataMethods,
    UserDataRegistry, Value,
};

const CLASS_HELPER: &str = r"
    local new_node = ...
    Node = {}
    Node.__index = Node
    function Node:create() return new_node(setmetatable({}, self)) end

    function class(_, base)
      local class = setmetatable({}, base)
      class.__index = class
      function class.new(...)
        local node = class:create()
        if class.ctor then class.ctor(node, ...) end
        return node
      end
      return class
    end
";

pub fn install(lua: &Lua) -> Result<()> {
    let new_node = lua.create_function(|_, peer| Ok(Node { x: 0.0, on_touch: None, children: None, peer }))?;
    lua.load(CLASS_HELPER).call(new_node)
}

struct Node {
    x: f64,
    on_touch: Option<Function>,
    children: Option<Table>,
    peer: RegistryKey,
}

/// Calls the script's version if there is one. `name` is made once for many calls.
fn update(lua: &Lua, node: &AnyUserData, name: &LuaString, dt: f64) -> Result<()> {
    let mut native = node.borrow_mut::<Node>()?;
    if let Some(method) = lua.registry_value::<Table>(&native.peer)?.get::<Option<Function>>(name)? {
        drop(native);
        return method.call((node, dt));
    }
    native.x += dt;
    Ok(())
}

impl UserData for Node {
    fn register(class: &mut UserDataRegistry<Self>) {
        class.add_method("getX", |_, this, ()| Ok(this.x));
        class.add_method_mut("moveBy", |_, this, dx: f64| {
            this.x += dx;
            Ok(())
        });
        class.add_method_mut("addChild", |lua, this, child: AnyUserData| match &this.children {
            Some(children) => children.raw_push(child),
            None => lua.create_sequence_from([child]).map(|children| this.children = Some(children)),
        });
        class.add_method_mut("onTouch", |_, this, callback| {
            this.on_touch = Some(callback);
            Ok(())
        });
        class.add_function("touchTimes", |_, (this, times): (AnyUserData, u32)| {
            let Some(callback) = this.borrow::<Self>()?.on_touch.clone() else { return Ok(0) };
            (0..times).try_fold(0, |taken, _| Ok(taken + u32::from(callback.call::<bool>(1.0)?)))
        });
        class.add_function("updateTimes", |lua, (this, times): (AnyUserData, u32)| {
            let name = lua.create_string("update")?;
            (0..times).try_for_each(|_| update(lua, &this, &name, 1.0))
        });
        class.add_function("updateChildren", |lua, (this, dt): (AnyUserData, f64)| {
            let (children, name) = (this.borrow::<Self>()?.children.clone(), lua.create_string("update")?);
            children.iter().flat_map(Table::sequence_values).try_for_each(|child| update(lua, &child?, &name, dt))
        });
        class.add_meta_method(MetaMethod::Index, |lua, this, key: Value| {
            lua.registry_value::<Table>(&this.peer)?.get::<Value>(key)
        });
        class.add_meta_method(MetaMethod::NewIndex, |lua, this, (key, value): (Value, Value)| {
            lua.registry_value::<Table>(&this.peer)?.raw_set(key, value)
        });
    }
}
