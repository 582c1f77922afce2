//! mlua's nearest equivalent: a userdata that holds a table of its script's state, whose metatable is the Lua class.
//!
//! mlua is spared what the workloads do not need. The table is held from Rust, which is its fastest way and leaks a
//! node that refers to itself; a script's member cannot shadow a native one; an error carries no game's traceback hook.

use tolua_runtime::mlua::{
    AnyUserData, Function, Lua, LuaString, MetaMethod, Result, Table, UserData, UserDataMethods, UserDataRegistry,
    Value,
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
    let new_node = lua.create_function(|_, peer| Ok(Node { x: 0.0, on_touch: None, children: Vec::new(), peer }))?;
    lua.load(CLASS_HELPER).call(new_node)
}

struct Node {
    x: f64,
    on_touch: Option<Function>,
    children: Vec<AnyUserData>,
    peer: Table,
}

/// Calls the script's version if there is one. `name` is made once for many calls.
fn update(node: &AnyUserData, name: &LuaString, dt: f64) -> Result<()> {
    let mut native = node.borrow_mut::<Node>()?;
    if let Some(method) = native.peer.get::<Option<Function>>(name)? {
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
        class.add_method_mut("addChild", |_, this, child| {
            this.children.push(child);
            Ok(())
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
            (0..times).try_for_each(|_| update(&this, &name, 1.0))
        });
        class.add_function("updateChildren", |lua, (this, dt): (AnyUserData, f64)| {
            let (children, name) = (this.borrow::<Self>()?.children.clone(), lua.create_string("update")?);
            children.iter().try_for_each(|child| update(child, &name, dt))
        });
        class.add_meta_method(MetaMethod::Index, |_, this, key: Value| this.peer.get::<Value>(key));
        class.add_meta_method(MetaMethod::NewIndex, |_, this, (key, value): (Value, Value)| {
            this.peer.raw_set(key, value)
        });
    }
}
