//! Parents and children, and the events of entering and leaving the stage.

use tolua_runtime::prelude::*;

use super::node::Node;

#[derive(LuaTrace, Default)]
pub struct Family {
    parent: WeakObj<Node>,
    children: Vec<Obj<Node>>,
    on_stage: bool,
    handler: Option<Callback<&'static str>>,
}

#[lua_methods(handle_trait = "NodeTree")]
impl Node {
    /// Adds a child, which then lives until it is removed.
    pub fn add_child(this: &Obj<Self>, child: &Obj<Self>, z_order: Option<i32>, tag: Option<i32>) -> Result<()> {
        if child.borrow().get_parent().is_some() {
            return Err(mlua::Error::runtime("the child already has a parent"));
        }
        if std::iter::successors(Some(this.clone()), |node| node.borrow().get_parent()).any(|node| node == *child) {
            return Err(mlua::Error::runtime("a node cannot go inside itself"));
        }
        {
            let mut child = child.borrow_mut();
            child.z_order = z_order.unwrap_or(child.z_order);
            child.tag = tag.unwrap_or(child.tag);
            child.family.parent = this.downgrade();
        }
        this.borrow_mut().family.children.push(child.clone());
        if this.borrow().is_running() { enter(child) } else { Ok(()) }
    }

    /// Adds a child and names it.
    #[lua(name = "addChild")]
    pub fn add_named_child(this: &Obj<Self>, child: &Obj<Self>, z_order: i32, name: String) -> Result<()> {
        child.borrow_mut().name = name;
        this.add_child(child, Some(z_order), None)
    }

    /// Lets go of a child, which dies unless something else holds it. `cleanup` stops its actions and updates.
    pub fn remove_child(this: &Obj<Self>, child: &Obj<Self>, cleanup: Option<bool>) -> Result<()> {
        let is_child = || child.borrow().family.parent == *this;
        if !is_child() {
            return Ok(());
        }
        let outcome = leave(child, cleanup.unwrap_or(true));
        // A handler may have moved it already.
        if is_child() {
            child.borrow_mut().family.parent = WeakObj::new();
            this.borrow_mut().family.children.retain(|other| other != child);
        }
        outcome
    }

    /// Removes the first child with that tag, if there is one.
    pub fn remove_child_by_tag(this: &Obj<Self>, tag: i32, cleanup: Option<bool>) -> Result<()> {
        let child = this.borrow().get_child_by_tag(tag);
        child.map_or(Ok(()), |child| this.remove_child(&child, cleanup))
    }

    /// Removes the first child with that name, if there is one.
    pub fn remove_child_by_name(this: &Obj<Self>, name: &str, cleanup: Option<bool>) -> Result<()> {
        let child = this.borrow().get_child_by_name(name);
        child.map_or(Ok(()), |child| this.remove_child(&child, cleanup))
    }

    /// Removes every child.
    pub fn remove_all_children(this: &Obj<Self>, cleanup: Option<bool>) -> Result<()> {
        children(this).iter().try_for_each(|child| this.remove_child(child, cleanup))
    }

    /// Leaves its parent, if it has one.
    pub fn remove_from_parent(this: &Obj<Self>, cleanup: Option<bool>) -> Result<()> {
        let parent = this.borrow().get_parent();
        parent.map_or(Ok(()), |parent| parent.remove_child(this, cleanup))
    }

    /// Changes a child's z order.
    pub fn reorder_child(&self, child: &mut Self, z_order: i32) {
        child.z_order = z_order;
    }

    /// The parent, if it has one.
    pub fn get_parent(&self) -> Option<Obj<Self>> {
        self.family.parent.upgrade()
    }

    /// A new list of the children.
    pub fn get_children(&self) -> &[Obj<Self>] {
        &self.family.children
    }

    /// How many children it has.
    pub fn get_children_count(&self) -> usize {
        self.family.children.len()
    }

    /// The first child with that tag.
    pub fn get_child_by_tag(&self, tag: i32) -> Option<Obj<Self>> {
        self.family.children.iter().find(|child| child.borrow().tag == tag).cloned()
    }

    /// The first child with that name.
    pub fn get_child_by_name(&self, name: &str) -> Option<Obj<Self>> {
        self.family.children.iter().find(|child| child.borrow().name == name).cloned()
    }

    /// Whether it is in the running scene.
    pub fn is_running(&self) -> bool {
        self.family.on_stage
    }

    /// Sets the function that hears "enter", "enterTransitionFinish", "exitTransitionStart", "exit" and "cleanup".
    pub fn register_script_handler(&mut self, handler: Callback<&'static str>) {
        self.family.handler = Some(handler);
    }

    /// Forgets that function.
    pub fn unregister_script_handler(&mut self) {
        self.family.handler = None;
    }
}

/// A copy, because a script may change the list while it is being walked.
fn children(node: &Obj<Node>) -> Vec<Obj<Node>> {
    node.borrow().family.children.clone()
}

/// The children that are drawn behind the node, and those in front, each from back to front.
pub fn behind_and_in_front(node: &Obj<Node>) -> (Vec<Obj<Node>>, Vec<Obj<Node>>) {
    let mut children = children(node);
    children.sort_by_key(|child| child.borrow().z_order);
    children.into_iter().partition(|child| child.borrow().z_order < 0)
}

/// A node and its descendants, from back to front.
pub fn in_draw_order(node: &Obj<Node>) -> Vec<Obj<Node>> {
    let (behind, in_front) = behind_and_in_front(node);
    behind.iter().flat_map(in_draw_order).chain([node.clone()]).chain(in_front.iter().flat_map(in_draw_order)).collect()
}

fn notify(node: &Obj<Node>, event: &'static str) -> Result<()> {
    let handler = node.borrow().family.handler.clone();
    handler.map_or(Ok(()), |handler| handler.call(event))
}

/// Moves a subtree on or off the stage, children first, and lists the nodes that it moved.
fn stage(node: &Obj<Node>, on_stage: bool, moved: &mut Vec<Obj<Node>>) -> Result<()> {
    if std::mem::replace(&mut node.borrow_mut().family.on_stage, on_stage) == on_stage {
        return Ok(());
    }
    moved.push(node.clone());
    if !on_stage {
        notify(node, "exitTransitionStart")?;
    }
    for child in children(node) {
        // An earlier child's handler may have moved either of them.
        if child.borrow().family.parent == *node && node.borrow().is_running() == on_stage {
            stage(&child, on_stage, moved)?;
        }
    }
    notify(node, if on_stage { "enter" } else { "exit" })
}

pub fn enter(node: &Obj<Node>) -> Result<()> {
    let mut entered = Vec::new();
    stage(node, true, &mut entered)?;
    entered.iter().filter(|node| node.borrow().is_running()).try_for_each(|node| notify(node, "enterTransitionFinish"))
}

pub fn leave(node: &Obj<Node>, cleanup: bool) -> Result<()> {
    stage(node, false, &mut Vec::new())?;
    if cleanup { clean_up(node) } else { Ok(()) }
}

fn clean_up(node: &Obj<Node>) -> Result<()> {
    node.borrow_mut().stop_all_actions();
    node.borrow_mut().unschedule_update();
    notify(node, "cleanup")?;
    children(node).iter().try_for_each(clean_up)
}
