//! The ways in which a function's result is given: plainly, as `self`, as an iterator, or as a property's view.

use std::fmt::Display;
use std::marker::PhantomData;

use mlua::MaybeSend;

use super::{Of, Push, ResultType, Stored, wrapper};
use crate::descriptor::{Form, Storage, Viewed};
use crate::raw::{Call, Outcome, Results, Temporary};

impl Call<'_> {
    /// Gives the result.
    ///
    /// # Errors
    /// If it is an `Err`, or Lua cannot hold it. The same goes for the other ways.
    #[inline(always)]
    pub fn give<T: ResultType<R>, R>(&self, result: T, _route: R) -> Results {
        result.give(self)
    }

    /// Gives a constant's one value. An object is made const, so that no script changes it for all the others.
    ///
    /// # Errors
    /// As [`Call::give`].
    pub fn give_constant<T: ResultType<R>, R>(&self, result: T, _route: R) -> Results {
        let results = result.spread(&self.stack)?;
        if results == 1 { self.stack.last().make_const() } else { self.stack.gather(results) }.map(|()| 1)
    }

    /// Gives `self` where the method gave nothing.
    #[inline]
    #[must_use]
    pub fn chain(&self, results: isize) -> isize {
        if results == 0 { self.give_this() } else { results }
    }

    /// Gives a getter's result, as a view or a snapshot if there is something inside it to write to.
    ///
    /// # Errors
    /// As [`Call::give`].
    #[inline]
    pub fn give_property<T: ResultType<R> + MaybeSend, R>(
        &self,
        result: T,
        _route: R,
        viewing: Option<&Viewing<T>>,
        clone: Option<fn(&T) -> T>,
    ) -> Results {
        match viewing {
            // The view runs the getter for itself, and one of a class needs nothing of this result.
            Some(Viewing { storage, discard, .. }) if matches!(storage.form, Form::Class(_)) && !self.is_for_view() => {
                discard(result).and_then(|()| self.give_view(storage, storage, None))
            }
            Some(Viewing { storage, keep, .. }) => self.give_viewed(storage, keep(result)?),
            None if T::MAY_COPY => {
                let (stack, twin) = (&self.stack, clone.map(|clone| clone(&result)));
                let push_twin = || twin.map_or_else(|| ().push_ref(stack), |twin| twin.push_one(stack));
                stack.push_snapshot(|| result.push_one(stack), push_twin).map(|()| 1)
            }
            None => result.give(self),
        }
    }

    /// Gives an iterator that borrows nothing, and so runs as the script steps it.
    ///
    /// # Errors
    /// As [`Call::give`].
    pub fn give_lazily<T: ResultType<R>, R>(
        &self,
        items: impl Iterator<Item = T> + MaybeSend + 'static,
        _route: R,
    ) -> Results {
        let mut items = items.fuse();
        self.stack.push_stepper(Box::new(move |call| items.next().map_or(Ok(0), |item| item.give(call)))).map(|()| 1)
    }

    /// Gives an iterator that borrows, and so is run to its end now.
    ///
    /// # Errors
    /// As [`Call::give`].
    pub fn give_eagerly<T: ResultType<R>, R>(&self, items: impl Iterator<Item = T>, _route: R) -> Results {
        self.stack.push_replay(items, |item| item.spread(&self.stack)).map(|()| 1)
    }
}

/// How a getter's result is kept for a view.
pub struct Viewing<T> {
    storage: &'static Storage,
    keep: fn(T) -> Outcome<Temporary>,
    discard: fn(T) -> Outcome<()>,
    may_fail: bool,
}

/// What a getter's view is of, if it has one.
#[must_use]
pub const fn viewed<T>(viewing: Option<&Viewing<T>>) -> Option<Viewed> {
    match viewing {
        Some(viewing) => Some(Viewed { storage: viewing.storage, may_fail: viewing.may_fail }),
        None => None,
    }
}

/// A getter's result that is, or can be copied into, a stored value.
pub trait Viewable<M>: Sized {
    const STORAGE: &'static Storage;
    const MAY_FAIL: bool = false;
    const VIEWING: Option<Viewing<Self>> = match Self::STORAGE.form {
        Form::Copied => None,
        _ => {
            Some(Viewing { storage: Self::STORAGE, keep: Self::keep, discard: Self::discard, may_fail: Self::MAY_FAIL })
        }
    };

    fn keep(self) -> Outcome<Temporary>;

    /// Fails where `keep` would.
    fn discard(self) -> Outcome<()> {
        Ok(())
    }
}

/// The marker of a result that is stored as it is.
pub struct Itself<M>(PhantomData<M>);

impl<T: Stored<M> + MaybeSend, M> Viewable<Itself<M>> for T {
    const STORAGE: &'static Storage = T::STORAGE;

    fn keep(self) -> Outcome<Temporary> {
        Ok(Temporary::new(self))
    }
}

impl<T: ToOwned<Owned: Stored<M> + MaybeSend> + ?Sized, M> Viewable<Of<M>> for &T {
    const STORAGE: &'static Storage = <T::Owned as Stored<M>>::STORAGE;

    fn keep(self) -> Outcome<Temporary> {
        Ok(Temporary::new(self.to_owned()))
    }
}

impl<T: ToOwned<Owned: Stored<M> + MaybeSend> + ?Sized, M> Viewable<Of<M>> for Option<&T> {
    const STORAGE: &'static Storage = <Option<T::Owned> as Stored<Of<M>>>::STORAGE;

    fn keep(self) -> Outcome<Temporary> {
        Ok(Temporary::new(self.map(T::to_owned)))
    }
}

impl<T: Viewable<M>, E: Display, M> Viewable<Of<M>> for Result<T, E> {
    const STORAGE: &'static Storage = T::STORAGE;
    const MAY_FAIL: bool = true;

    fn keep(self) -> Outcome<Temporary> {
        self.map_err(wrapper::reported)?.keep()
    }

    fn discard(self) -> Outcome<()> {
        self.map_err(wrapper::reported)?.discard()
    }
}
