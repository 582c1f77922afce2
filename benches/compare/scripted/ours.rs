//! A node that scripts subclass, hang a callback on and override.

use tolua_runtime::prelude::*;

pub fn bindings() -> Bindings {
    Bindings::new().class::<Node>().class_helpers()
}

#[derive(LuaClass, Default)]
#[lua(rename_all = "camelCase")]
pub struct Node {
    x: f64,
    on_touch: Option<Callback<f64, bool>>,
    children: Vec<Obj<Node>>,
}

#[lua_methods]
impl Node {
    pub fn create() -> Self {
        Self::default()
    }

    pub fn get_x(&self) -> f64 {
        self.x
    }

    pub fn move_by(&mut self, dx: f64) {
        self.x += dx;
    }

    pub fn add_child(&mut self, child: Obj<Self>) {
        self.children.push(child);
    }

    pub fn on_touch(&mut self, callback: Callback<f64, bool>) {
        self.on_touch = Some(callback);
    }

    #[lua(virtual)]
    pub fn update(&mut self, dt: f64) {
        self.x += dt;
    }

    /// Gives how many touches the callback took.
    pub fn touch_times(this: &Obj<Self>, times: u32) -> Result<u32> {
        let Some(callback) = this.try_borrow()?.on_touch.clone() else { return Ok(0) };
        (0..times).try_fold(0, |taken, _| Ok(taken + u32::from(callback.call(1.0)?)))
    }

    pub fn update_times(this: &Obj<Self>, times: u32) -> Result<()> {
        (0..times).try_for_each(|_| this.update(1.0))
    }

    pub fn update_children(this: &Obj<Self>, dt: f64) -> Result<()> {
        let children = this.try_borrow()?.children.clone();
        children.iter().try_for_each(|child| child.update(dt))
    }
}
