//! Rust's handles to objects.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::borrowed::{BorrowError, ObjRef, ObjRefMut, lock};
use crate::class::{Is, ObjectClass};
use crate::object::{AnyObj, AnyWeak, HandleBorrow, Header, Mode};

/// Invariant, and `Send` and `Sync` whatever `T` is, so that a class can hold a handle to its own kind.
type Class<T> = PhantomData<fn(T) -> T>;

/// A shared handle to an object of class `T` or of a subclass.
///
/// While one exists, the object keeps its userdata and its peer, whatever scripts forget. It can still be destroyed,
/// by [`Obj::destroy`] or a script's `delete`; its handles then refuse to borrow it. Handles compare by identity.
///
/// ```
/// use tolua_runtime::prelude::*;
///
/// #[derive(LuaClass)]
/// struct Door { pub open: bool }
///
/// let lua = Lua::new();
/// Bindings::new().class::<Door>().install(&lua)?;
/// let door = Obj::new(Door { open: false });
/// lua.globals().set("door", &door)?;
/// lua.load("door.open = true").exec()?;
/// assert!(door.borrow().open);
///
/// door.destroy();
/// assert!(lua.load("tolua.isnull(door)").eval::<bool>()?);
/// # Ok::<(), mlua::Error>(())
/// ```
#[repr(transparent)]
pub struct Obj<T> {
    pub(crate) object: AnyObj,
    class: Class<T>,
}

/// A handle that does not keep its object alive. The default one is empty.
pub struct WeakObj<T> {
    object: Option<AnyWeak>,
    class: Class<T>,
}

/// A handle that scripts see as `const T`, and through which Rust only reads.
pub struct ConstObj<T>(pub(crate) Obj<T>);

impl<T: ObjectClass> Obj<T> {
    /// Moves `value` into a new object. It meets Lua when a handle is first passed to a script.
    pub fn new(value: T) -> Self {
        // SAFETY: `LuaClass` promises that the info is `T`'s.
        Self { object: unsafe { AnyObj::new(value, T::INFO) }, class: PhantomData }
    }

    /// A typed handle, if the object is a `T`.
    #[inline]
    pub(crate) fn cast(object: AnyObj) -> Option<Self> {
        object.header().info.offset_of(T::INFO).map(|_| Self { object, class: PhantomData })
    }

    /// Views an untyped handle. A wrong class is found when it is borrowed.
    #[inline]
    pub(crate) fn of(object: &AnyObj) -> &Self {
        // SAFETY: the handle is a transparent wrapper.
        unsafe { &*std::ptr::from_ref(object).cast() }
    }

    #[inline]
    fn lock(&self, mode: Mode) -> Result<(NonNull<T>, HandleBorrow), BorrowError> {
        lock(&self.object, mode)
    }

    /// Borrows the object.
    ///
    /// # Errors
    /// If it has been destroyed, or is borrowed mutably.
    #[inline]
    pub fn try_borrow(&self) -> Result<ObjRef<'_, T>, BorrowError> {
        self.lock(Mode::Read).map(|(value, borrow)| ObjRef { value, _borrow: borrow, lifetime: PhantomData })
    }

    /// Borrows the object mutably. Let go of it before running a script that may use the object.
    ///
    /// # Errors
    /// If it has been destroyed, or is borrowed.
    #[inline]
    pub fn try_borrow_mut(&self) -> Result<ObjRefMut<'_, T>, BorrowError> {
        self.lock(Mode::Write).map(|(value, borrow)| ObjRefMut { value, _borrow: borrow, lifetime: PhantomData })
    }

    /// [`Obj::try_borrow`], for an object that nothing else can have destroyed or be using.
    ///
    /// # Panics
    /// Where that would fail.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn borrow(&self) -> ObjRef<'_, T> {
        match self.try_borrow() {
            Ok(value) => value,
            Err(error) => panic!("{error}"),
        }
    }

    /// [`Obj::try_borrow_mut`], for an object that nothing else can have destroyed or be using.
    ///
    /// # Panics
    /// Where that would fail.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn borrow_mut(&self) -> ObjRefMut<'_, T> {
        match self.try_borrow_mut() {
            Ok(value) => value,
            Err(error) => panic!("{error}"),
        }
    }

    /// This handle, as one to a base.
    #[inline]
    #[must_use]
    pub fn as_base<Base: ObjectClass>(&self) -> &Obj<Base>
    where
        T: Is<Base>,
    {
        Obj::of(&self.object)
    }

    /// A handle to the same object as one of its bases.
    #[must_use]
    pub fn upcast<Base: ObjectClass>(&self) -> Obj<Base>
    where
        T: Is<Base>,
    {
        self.as_base().clone()
    }

    /// A handle to the same object as a `U`, if it is one.
    #[must_use]
    pub fn downcast<U: ObjectClass>(&self) -> Option<Obj<U>> {
        Obj::cast(self.object.clone())
    }
}

impl<T> Obj<T> {
    /// Ends the object's life for Rust and scripts alike. Its value is dropped as soon as no borrow is running.
    pub fn destroy(&self) {
        self.object.destroy();
    }

    /// False once the object has been destroyed.
    #[must_use]
    pub fn is_alive(&self) -> bool {
        !self.object.locked(|header| header.flag.is_dead())
    }

    /// How many handles there are to the object, counting scripts' `retain()`s and the autorelease pool's.
    #[must_use]
    pub fn reference_count(&self) -> u32 {
        self.object.locked(Header::handles)
    }

    /// The type name of the object's own class, as `tolua.type` gives it.
    #[must_use]
    pub fn type_name(&self) -> &'static str {
        self.object.header().info.name
    }

    /// A handle that does not keep the object alive.
    #[must_use]
    pub fn downgrade(&self) -> WeakObj<T> {
        WeakObj { object: Some(self.object.downgrade()), class: PhantomData }
    }

    /// A handle that scripts see as const, unless they have been given a mutable one.
    #[must_use]
    pub fn to_const(&self) -> ConstObj<T> {
        ConstObj(self.clone())
    }
}

impl<T> WeakObj<T> {
    /// An empty handle.
    #[must_use]
    pub const fn new() -> Self {
        Self { object: None, class: PhantomData }
    }

    /// The object, unless it has died or Lua has found it unreachable. It is then whole, and lives while it is held.
    #[must_use]
    pub fn upgrade(&self) -> Option<Obj<T>> {
        Some(Obj { object: self.object.as_ref()?.upgrade()?, class: PhantomData })
    }

    /// Whether [`WeakObj::upgrade`] would give the object.
    #[must_use]
    pub fn is_alive(&self) -> bool {
        self.upgrade().is_some()
    }
}

impl<T: ObjectClass> ConstObj<T> {
    /// Borrows the object.
    ///
    /// # Errors
    /// As [`Obj::try_borrow`].
    pub fn try_borrow(&self) -> Result<ObjRef<'_, T>, BorrowError> {
        self.0.try_borrow()
    }

    /// [`ConstObj::try_borrow`], for an object that nothing else can have destroyed or be using.
    ///
    /// # Panics
    /// Where that would fail.
    #[track_caller]
    #[must_use]
    pub fn borrow(&self) -> ObjRef<'_, T> {
        self.0.borrow()
    }

    /// A const handle to the same object as one of its bases.
    #[must_use]
    pub fn upcast<Base: ObjectClass>(&self) -> ConstObj<Base>
    where
        T: Is<Base>,
    {
        ConstObj(self.0.upcast())
    }

    /// A const handle to the same object as a `U`, if it is one.
    #[must_use]
    pub fn downcast<U: ObjectClass>(&self) -> Option<ConstObj<U>> {
        self.0.downcast().map(ConstObj)
    }
}

impl<T> ConstObj<T> {
    /// False once the object has been destroyed.
    #[must_use]
    pub fn is_alive(&self) -> bool {
        self.0.is_alive()
    }

    /// The type name of the object's own class, without `const`.
    #[must_use]
    pub fn type_name(&self) -> &'static str {
        self.0.type_name()
    }
}

impl<T> From<Obj<T>> for ConstObj<T> {
    fn from(object: Obj<T>) -> Self {
        Self(object)
    }
}

impl<T: ObjectClass + Default> Default for Obj<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Default for WeakObj<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for Obj<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self { object: self.object.clone(), class: PhantomData }
    }
}

impl<T> Clone for WeakObj<T> {
    fn clone(&self) -> Self {
        Self { object: self.object.clone(), class: PhantomData }
    }
}

impl<T> Clone for ConstObj<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// The address of the object's cell, which any handle keeps from being reused. None for an empty handle.
trait Identity {
    fn identity(&self) -> Option<NonNull<Header>>;
}

impl<T> Identity for Obj<T> {
    fn identity(&self) -> Option<NonNull<Header>> {
        Some(self.object.cell())
    }
}

impl<T> Identity for ConstObj<T> {
    fn identity(&self) -> Option<NonNull<Header>> {
        self.0.identity()
    }
}

impl<T> Identity for WeakObj<T> {
    fn identity(&self) -> Option<NonNull<Header>> {
        self.object.as_ref().map(AnyWeak::cell)
    }
}

/// Any two handles compare by identity, whatever their kinds and classes.
macro_rules! compare_by_identity {
    ($($handle:ident)*) => {$(
        compare_by_identity!($handle: Obj ConstObj WeakObj);

        impl<T> Eq for $handle<T> {}

        impl<T> Hash for $handle<T> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.identity().hash(state);
            }
        }
    )*};
    ($left:ident: $($right:ident)*) => {$(
        impl<T, U> PartialEq<$right<U>> for $left<T> {
            fn eq(&self, other: &$right<U>) -> bool {
                self.identity() == other.identity()
            }
        }
    )*};
}

compare_by_identity!(Obj ConstObj WeakObj);

impl<T> fmt::Debug for Obj<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Asking would wait for the state's lock, while `println!` holds one that a script may be waiting for.
        let is_dead = !cfg!(feature = "send") && !self.is_alive();
        write!(f, "Obj({}: {:p}{})", self.type_name(), self.object.cell(), if is_dead { ", dead" } else { "" })
    }
}

impl<T> fmt::Debug for ConstObj<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Const{:?}", self.0)
    }
}

impl<T> fmt::Debug for WeakObj<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WeakObj")
    }
}
