//! The `Err` of a bound function, as a fault that keeps as much of it as its type allows.
//!
//! Any error that has `Display` will do. One that mlua can hold is kept whole, so that the host can have it back.

#![expect(
    clippy::unused_self,
    clippy::unnecessary_wraps,
    reason = "method lookup chooses among functions of one shape"
)]

use std::any::TypeId;
use std::fmt::Display;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use mlua::{Error, ExternalError};

use crate::BorrowError;
use crate::dispatch::errors::RUNTIME_ERROR;
use crate::raw::{Fault, Outcome};

/// The value as a `T`, if that is its type.
///
/// # Safety
/// `T` has no lifetime in it, since those are not compared.
unsafe fn cast<T: 'static, E>(value: E) -> Result<T, E> {
    if typeid::of::<E>() != TypeId::of::<T>() {
        return Err(value);
    }
    // SAFETY: the types are the same, and the original is not dropped.
    Ok(unsafe { std::mem::transmute_copy(&ManuallyDrop::new(value)) })
}

/// Converts the errors that are known by their very type, which takes no bound on `E`.
fn known<E>(error: E) -> Result<Error, E> {
    // SAFETY: none of these types has a lifetime.
    unsafe {
        let known = cast::<Error, _>(error)
            .or_else(|error| cast::<BorrowError, _>(error).map(Error::from))
            .or_else(|error| cast::<String, _>(error).map(from_text));
        // mlua's own conversion drops the context around one of its errors, and hides the type of any other.
        #[cfg(feature = "anyhow")]
        let known = known.or_else(|error| {
            cast(error)
                .map(|error| Error::external(anyhow::Error::reallocate_into_boxed_dyn_error_without_backtrace(error)))
        });
        known
    }
}

/// Text that is a script's error, printed, is still that error.
fn from_text(text: String) -> Error {
    Error::RuntimeError(text.strip_prefix(RUNTIME_ERROR).map(str::to_owned).unwrap_or(text))
}

/// A function's own error.
#[cold]
pub fn reported(error: impl Display) -> Fault {
    known(error).unwrap_or_else(|error| from_text(error.to_string())).into()
}

#[cold]
fn external(error: impl ExternalError) -> Error {
    known(error).unwrap_or_else(ExternalError::into_lua_err)
}

/// Chooses by a result's type what to do with its error. Method lookup tries this type, and then [`AnyResult`].
pub struct ErrorRoute<T>(PhantomData<fn() -> T>);

/// What a result gets if no method of its [`ErrorRoute`] applies.
pub struct AnyResult;

/// The route for this result.
#[inline(always)]
#[must_use]
pub fn error_route<T>(_result: &T) -> ErrorRoute<T> {
    ErrorRoute(PhantomData)
}

impl<T> Deref for ErrorRoute<T> {
    type Target = AnyResult;

    #[inline(always)]
    fn deref(&self) -> &AnyResult {
        &AnyResult
    }
}

impl<T, E: ExternalError> ErrorRoute<Result<T, E>> {
    /// Takes the error out of a bound function's result.
    ///
    /// # Errors
    /// If there is one.
    #[inline(always)]
    pub fn check(&self, result: Result<T, E>) -> Outcome<Result<T, E>> {
        result.map(Ok).map_err(|error| external(error).into())
    }
}

impl<T, E: Into<Error>> ErrorRoute<Result<T, E>> {
    /// Converts the result of a virtual method's Rust version.
    ///
    /// # Errors
    /// If it is one.
    #[inline(always)]
    pub fn convert(&self, result: Result<T, E>) -> crate::Result<T> {
        result.map_err(|error| known(error).unwrap_or_else(Into::into))
    }
}

impl AnyResult {
    /// Leaves any error for [`reported`].
    ///
    /// # Errors
    /// Never.
    #[inline(always)]
    pub fn check<T>(&self, result: T) -> Outcome<T> {
        Ok(result)
    }

    /// As [`ErrorRoute::convert`], for an error that has no conversion of its own.
    ///
    /// # Errors
    /// If it is one.
    #[inline(always)]
    pub fn convert<T>(&self, result: Result<T, impl ExternalError>) -> crate::Result<T> {
        result.map_err(external)
    }
}
