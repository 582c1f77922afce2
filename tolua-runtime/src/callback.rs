//! Functions that the engine keeps and calls later.

use std::fmt;

use mlua::{MaybeSend, MaybeSync};

use crate::Result;
use crate::convert::{Push, Returned, call_script};
use crate::gc::HeldValue;
use crate::object::{Shared, Trace, Tracer};

/// A Lua function or a Rust closure that takes `Args` and gives `R`. Several of either are a tuple, and any number a
/// [`Variadic`](mlua::Variadic) or a [`MultiValue`](mlua::MultiValue).
///
/// Take one as a parameter and store it. It outlives the coroutine that it came from, and is freed when its last
/// clone is dropped. In a field of a class it does not keep its own object alive, even if it captures that.
///
/// A script may do anything when it is called, so clone the callback and let go of every borrow first:
///
/// ```
/// use tolua_runtime::prelude::*;
///
/// #[derive(LuaClass, Default)]
/// struct Button {
///     pub clicks: i32,
///     on_click: Option<Callback<i32, bool>>,
/// }
///
/// #[lua_methods]
/// impl Button {
///     pub fn on_click(&mut self, callback: Callback<i32, bool>) {
///         self.on_click = Some(callback);
///     }
/// }
///
/// let lua = Lua::new();
/// Bindings::new().class::<Button>().install(&lua)?;
/// let button = Obj::new(Button::default());
/// lua.globals().set("button", &button)?;
/// lua.load("button:on_click(function(n) button.clicks = button.clicks + n return true end)").exec()?;
///
/// let callback = button.borrow().on_click.clone().unwrap();
/// assert!(callback.call(2)?);
/// assert_eq!(button.borrow().clicks, 2);
/// # Ok::<(), mlua::Error>(())
/// ```
pub struct Callback<Args = (), R = ()>(pub(crate) Target<Args, R>);

pub(crate) enum Target<Args, R> {
    Script(Shared<HeldValue>),
    Rust(Shared<Closure<Args, R>>),
}

#[cfg(feature = "send")]
type Closure<Args, R> = dyn Fn(Args) -> Result<R> + Send + Sync;
#[cfg(not(feature = "send"))]
type Closure<Args, R> = dyn Fn(Args) -> Result<R>;

impl<Args, R> Callback<Args, R> {
    /// A callback that runs a Rust closure. The cycle collector cannot see what it captures, so capture a
    /// [`WeakObj`](crate::WeakObj) of the object that will hold it.
    pub fn new(closure: impl Fn(Args) -> Result<R> + MaybeSend + MaybeSync + 'static) -> Self {
        Self(Target::Rust(Shared::new(closure)))
    }

    /// One more holder of the function.
    #[inline]
    pub(crate) fn sharing(function: &Shared<HeldValue>) -> Self {
        function.count_holder(1);
        Self(Target::Script(Shared::clone(function)))
    }

    /// Calls it. The compiler works out `M` and `N`.
    ///
    /// # Errors
    /// If the script raises, with its traceback; if it returns something that is no `R`; or if its state is closed.
    /// A global `__G__TRACKBACK__` is given the error first, and may replace its text.
    ///
    /// A bound function that returns the error throws the script's value again. [`Error::downcast_ref`](mlua::Error)
    /// finds the Rust error that caused it, or else a [`Thrown`](crate::Thrown) if the value is no plain string.
    #[inline]
    pub fn call<M, N>(&self, arguments: Args) -> Result<R>
    where
        Args: Push<M>,
        R: Returned<N>,
    {
        match &self.0 {
            Target::Rust(closure) => closure(arguments),
            Target::Script(function) => Ok(function.enter(|stack| {
                let handler = stack.push_handler();
                function.push(stack)?;
                call_script(stack, handler, arguments)
            })?),
        }
    }

    /// Calls it in a coroutine of its own, in which it may call async functions.
    ///
    /// # Errors
    /// As [`Callback::call`].
    #[cfg(feature = "async")]
    pub async fn call_async<M, N>(&self, arguments: Args) -> Result<R>
    where
        Args: Push<M>,
        R: Returned<N>,
    {
        match &self.0 {
            Target::Rust(closure) => closure(arguments),
            Target::Script(function) => crate::dispatch::call_async::call(function, arguments).await,
        }
    }
}

impl<Args, R> Clone for Callback<Args, R> {
    #[inline]
    fn clone(&self) -> Self {
        match &self.0 {
            Target::Rust(closure) => Self(Target::Rust(Shared::clone(closure))),
            Target::Script(function) => Self::sharing(function),
        }
    }
}

impl<Args, R> Drop for Callback<Args, R> {
    #[inline]
    fn drop(&mut self) {
        if let Target::Script(function) = &self.0 {
            function.count_holder(-1);
        }
    }
}

impl<Args, R> fmt::Debug for Callback<Args, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self.0, Target::Script(_)) { "Callback(Lua)" } else { "Callback(Rust)" })
    }
}

// SAFETY: it only looks at the value.
unsafe impl<Args, R> Trace for Callback<Args, R> {
    fn may_hold(_: u8) -> bool {
        true
    }

    fn trace(&self, tracer: &mut Tracer<'_>) {
        if let Target::Script(function) = &self.0 {
            tracer.other(function);
        }
    }
}
