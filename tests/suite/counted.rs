//! `refcounted` objects live as cocos's `Ref` does.

use tolua_runtime::cocos::drain_pool;
use tolua_runtime::prelude::*;

use crate::engine::{Node, NodeExt, alive, collect, engine, logged};

#[test]
fn a_new_object_lasts_until_the_pool_is_drained_whatever_lua_holds() {
    let lua = engine();
    lua.load("node = cc.Node:create('a') node.hp = 5 assert(node:getReferenceCount() == 1)").exec().unwrap();
    collect(&lua);
    assert_eq!(logged(), "");
    drain_pool(&lua);
    assert_eq!(logged(), "drop a");
    lua.load("assert(tolua.isnull(node) and node.hp == nil and tolua.type(node) == 'cc.Node')").exec().unwrap();
    let error = lua.load("node:getParent()").exec().unwrap_err().to_string();
    assert!(error.contains("invalid 'self' in function 'getParent'"), "{error}");
}

#[test]
fn a_parent_keeps_the_child_and_its_peer_until_it_is_removed() {
    let lua = engine();
    let root = Obj::new(Node::create("root".into()));
    lua.globals().set("root", &root).unwrap();
    let script = "local child = cc.Sprite:create() child.name = 'child' child.data = {} root:addChild(child)
        watch = setmetatable({ child.data }, { __mode = 'v' }) return child:getReferenceCount()";
    assert_eq!(lua.load(script).eval::<u32>().unwrap(), 2);
    drain_pool(&lua);
    collect(&lua);
    lua.load("child = root:getChildren()[1] assert(child.data == watch[1] and child:getReferenceCount() == 1)")
        .exec()
        .unwrap();
    lua.load("child:removeFromParent() assert(tolua.isnull(child))").exec().unwrap();
    assert_eq!(logged(), "drop child");
    collect(&lua);
    lua.load("assert(watch[1] == nil)").exec().unwrap();
}

#[test]
fn retain_holds_and_release_lets_go() {
    let lua = engine();
    lua.load("node = cc.Node:create('a') node:retain() node:retain()").exec().unwrap();
    drain_pool(&lua);
    lua.load("assert(node:getReferenceCount() == 2) node:release() assert(not tolua.isnull(node))").exec().unwrap();
    lua.load("node:release() assert(tolua.isnull(node))").exec().unwrap();
    assert_eq!(logged(), "drop a");
}

#[test]
fn a_release_with_no_retain_raises_and_frees_nothing() {
    let lua = engine();
    let error = lua.load("node = cc.Node:create('a') node:release()").exec().unwrap_err().to_string();
    assert!(error.contains("there is no retain() for this release() to undo"), "{error}");
    lua.load("assert(node:getReferenceCount() == 1)").exec().unwrap();
    assert_eq!(logged(), "");
}

#[test]
fn ownership_cannot_be_moved_and_there_is_no_delete() {
    let script = "local node = cc.Node:create() getmetatable(node).__gc(node)
        return node.delete, tolua.takeownership(node), tolua.releaseownership(node), tolua.isnull(node)";
    let found: (Option<bool>, bool, bool, bool) = engine().load(script).eval().unwrap();
    assert_eq!(found, (None, false, false, false));
}

#[test]
fn last_handles_inside_a_result_are_autoreleased() {
    let lua = engine();
    let root = Obj::new(Node::default());
    root.add_child(Obj::new(Node::create("a".into()))).unwrap();
    lua.globals().set("root", &root).unwrap();
    assert_eq!(lua.load("return root:takeChildren()[1].name").eval::<String>().unwrap(), "a");
    drain_pool(&lua);
    assert_eq!(logged(), "drop a");
}

#[test]
fn closing_the_state_ends_the_pool_and_every_retain() {
    let lua = engine();
    lua.load("cc.Node:create() cc.Node:create():retain()").exec().unwrap();
    assert_eq!(alive("cc.Node"), 2);
    drop(lua);
    assert_eq!(alive("cc.Node"), 0);
}
