//! Virtual methods: a script's version if there is one, else the most derived Rust one.

use std::any::Any;
use std::marker::PhantomData;
use std::ptr;
use std::sync::OnceLock;

use crate::Result;
use crate::class::ObjectClass;
use crate::convert::{Push, Read, call_script};
use crate::descriptor::check_started;
use crate::handle::Obj;
use crate::object::{AnyObj, TypeInfo};
use crate::raw::{Cause, Fault, with_stack};

/// One virtual method. `F` is the type of a pointer to any class's version of it.
pub struct Virtual<F> {
    name: &'static str,
    class: &'static TypeInfo,
    original: F,
    /// Sorted by the class's address.
    overrides: OnceLock<Vec<(&'static TypeInfo, F)>>,
}

/// A subclass's version. The linker gathers them.
pub struct Override {
    /// Gives the address of the `Virtual`.
    method: fn() -> usize,
    class: &'static TypeInfo,
    version: &'static (dyn Any + Sync),
}

inventory::collect!(Override);

/// The class, or a base, declares the virtual method whose Rust name has the hash `NAME`. The compiler works out
/// `Way`, the path to that class.
#[diagnostic::on_unimplemented(
    message = "no base of this class has a virtual method with this name",
    label = "nothing to override",
    note = "mark the base's method `#[lua(virtual)]`, or remove `override`"
)]
pub trait HasVirtual<const NAME: u64, Way> {
    /// The method's `F`.
    type Version: Copy + Sync + Send + 'static;
    /// Its Lua name; empty if it is kept from scripts.
    const NAME: &'static str;

    /// The method.
    fn method() -> &'static Virtual<Self::Version>;
}

/// The way from a class to itself.
pub struct Here;

/// The way from a class to its base, and on from there.
pub struct Above<Way>(PhantomData<Way>);

/// A base's virtual method, as a subclass finds it. `F` is the type of its versions.
pub struct Overridden<F: 'static> {
    name: &'static str,
    method: fn() -> usize,
    class: &'static TypeInfo,
    version: PhantomData<F>,
}

/// The method that `T` overrides. Every use goes through here, so that a missing one is reported once.
#[must_use]
pub const fn overridden<T: ObjectClass + HasVirtual<NAME, Above<Way>>, const NAME: u64, Way>() -> Overridden<T::Version>
{
    Overridden { name: T::NAME, method: || ptr::from_ref(T::method()).addr(), class: T::INFO, version: PhantomData }
}

impl<F> Overridden<F> {
    /// Its Lua name.
    ///
    /// # Panics
    /// At compile time, if it has none.
    #[must_use]
    pub const fn name(self) -> &'static str {
        assert!(!self.name.is_empty(), "the base's method is kept from scripts; add `skip` to its override too");
        self.name
    }

    /// For an override that is kept from scripts, which would then call the base's version while Rust called this one.
    ///
    /// # Panics
    /// At compile time, if they see the base's.
    pub const fn skipped(self) {
        assert!(self.name.is_empty(), "scripts see the base's method, and would miss this override; remove `skip`");
    }

    /// The subclass's version of it.
    #[must_use]
    pub const fn by<Own: SameSignature<F> + Sync>(self, version: &'static Own) -> Override {
        Override { method: self.method, class: self.class, version }
    }
}

/// An override's type is its base's.
#[diagnostic::on_unimplemented(
    message = "this override's parameters or result differ from those of the virtual method",
    label = "give it the base's signature"
)]
pub trait SameSignature<Base> {}

#[diagnostic::do_not_recommend]
impl<F> SameSignature<F> for F {}

/// The handle that a version of class `T` takes.
#[inline]
#[must_use]
pub fn as_class<T: ObjectClass>(object: &AnyObj) -> &Obj<T> {
    Obj::of(object)
}

impl<F: Copy + Sync + Send + 'static> Virtual<F> {
    /// The method as the class `T` declares it.
    pub const fn new<T: ObjectClass>(name: &'static str, original: F) -> Self {
        Self { name, class: T::INFO, original, overrides: OnceLock::new() }
    }

    /// Calls the method on an object. `run` calls a Rust version.
    ///
    /// # Errors
    /// If the object is dead, or the version that is called fails.
    #[inline]
    #[expect(clippy::missing_panics_doc, reason = "the arguments are taken only on the way to a result")]
    pub fn dispatch<T, A: Push<M>, R: Read<N>, M, N>(
        &'static self,
        this: &Obj<T>,
        arguments: A,
        run: impl FnOnce(F, &AnyObj, A) -> Result<R>,
    ) -> Result<R> {
        let (object, mut arguments) = (&this.object, Some(arguments));
        let (rust_class, version) = self.version(object.header().info);
        let scripted = object.with_state(|lua, state| {
            if !this.is_alive() {
                return None;
            }
            let scripted = with_stack(lua, state, |stack| {
                let handler = stack.push_override(object, &self.name, rust_class)?;
                handler.and_then(|handler| Some(call_script(stack, handler, arguments.take()?))).transpose()
            });
            scripted.transpose()
        });
        if let Some(result) = scripted.flatten() {
            return Ok(result?);
        }
        run(version, alive(this)?, arguments.expect("no script has taken them"))
    }

    /// The same, with no regard to scripts.
    ///
    /// # Errors
    /// As [`Virtual::dispatch`].
    #[inline]
    pub fn dispatch_in_rust<T, A, R>(
        &'static self,
        this: &Obj<T>,
        arguments: A,
        run: impl FnOnce(F, &AnyObj, A) -> Result<R>,
    ) -> Result<R> {
        run(self.version(this.object.header().info).1, alive(this)?, arguments)
    }

    /// The most derived version that the class has, and the class that declares it.
    #[inline]
    fn version(&'static self, class: &'static TypeInfo) -> (&'static TypeInfo, F) {
        let overrides = self.overrides.get_or_init(|| {
            check_started().unwrap_or_else(|error| panic!("{error}"));
            let own = inventory::iter::<Override>.into_iter().filter(|it| (it.method)() == ptr::from_ref(self).addr());
            let mut overrides: Vec<_> =
                own.filter_map(|it| Some((it.class, *(it.version as &dyn Any).downcast_ref()?))).collect();
            overrides.sort_by_key(|(class, _)| ptr::from_ref(*class));
            overrides
        });
        let mut subclasses = class.lineage().take_while(|class| !ptr::eq(*class, self.class));
        let place = subclasses
            .find_map(|class| overrides.binary_search_by_key(&ptr::from_ref(class), |it| ptr::from_ref(it.0)).ok());
        place.map_or((self.class, self.original), |place| overrides[place])
    }
}

#[inline]
fn alive<T>(this: &Obj<T>) -> Result<&AnyObj> {
    if this.is_alive() { Ok(&this.object) } else { Err(Fault::new(Cause::Dead(this.type_name())).into()) }
}
