//! Carries an error between Lua and Rust, so that neither side's loses its identity.
//!
//! What a script throws becomes an `mlua::Error` that is enough to throw it again ([`catch`]), which a native function
//! that returns it then does ([`raise`]). A Rust error becomes a string, by which the state finds it again ([`log`]).

#![allow(clippy::arc_with_non_send_sync, reason = "mlua's error holds its cause so, whether or not that is `Send`")]

mod catch;
mod log;
mod raise;
mod traceback;

use std::error::Error as _;
use std::sync::Arc;

use mlua::Error;

pub(crate) use self::catch::message_handler;
#[cfg(feature = "async")]
pub(crate) use self::catch::report;
pub(crate) use self::log::ErrorLog;
pub(crate) use self::raise::raise;
use self::traceback::HEADER;
use crate::error::Thrown;

/// The value of a memory error, on every VM.
const NO_MEMORY: &str = "not enough memory";

/// What mlua puts in front of a script's error.
pub(crate) const RUNTIME_ERROR: &str = "runtime error: ";

/// Comes between a script's traceback and the Rust error behind it.
const CAUSED_BY: &str = "\ncaused by:";

/// A script's error that has a Rust error behind it.
///
/// Of mlua's wrappers only `WithContext` passes on both `downcast_ref` and `source`. There are two, since mlua's
/// `context` replaces the outermost.
fn caused(message: &str, frames: &str, cause: Error) -> Error {
    let context = format!("{}{frames}{CAUSED_BY}", &HEADER[1..]);
    let cause = Arc::new(Error::WithContext { context, cause: Arc::new(cause) });
    Error::WithContext { context: format!("{RUNTIME_ERROR}{message}"), cause }
}

/// What [`caused`] was given, if it made this error.
fn parts_of_caused(error: &Error) -> Option<(&str, &str, &Error)> {
    let Error::WithContext { context: message, cause } = error else { return None };
    let Error::WithContext { context, cause } = &**cause else { return None };
    let frames = context.strip_prefix(&HEADER[1..])?.strip_suffix(CAUSED_BY)?;
    Some((message.strip_prefix(RUNTIME_ERROR)?, frames, cause))
}

/// Takes off the wrappers that mlua adds at each of its own functions, and gives the frames of the innermost.
fn peel(mut error: &Error) -> (&Error, &str) {
    let mut frames = "";
    while let Error::CallbackError { traceback, cause } = error {
        (error, frames) = (cause, traceback);
    }
    (error, frames)
}

/// Whether Lua has raised it, which in a conversion means that the value was not at fault.
pub(crate) fn is_from_lua(error: &Error) -> bool {
    match error {
        Error::MemoryError(_) | Error::CallbackError { .. } => true,
        Error::RuntimeError(text) => thrown_string(text).is_some(),
        _ => error.downcast_ref::<Thrown>().is_some() || parts_of_caused(error).is_some(),
    }
}

/// The error's text, and that of each source which it does not quote. A script has no other way to see them.
pub(crate) fn describe(error: &Error) -> String {
    /// A chain of sources may be a ring.
    const MAX_SOURCES: usize = 32;
    let (error, _) = peel(error);
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |error| (*error).source()).take(MAX_SOURCES) {
        let source = source.to_string();
        if !text.contains(&source) {
            text = format!("{text}: {source}");
        }
    }
    text
}

/// The string that a script threw and the frames where it did, if this is the text of such a `RuntimeError`.
///
/// It is all that is left of the error after one of mlua's own calls. Rust code that quotes it in a message of its own
/// brings mlua's prefix along.
fn thrown_string(text: &str) -> Option<(&str, &str)> {
    let text = text.split_once(CAUSED_BY).map(|(own, _)| own).filter(|own| own.contains(HEADER)).unwrap_or(text);
    traceback::split(text).filter(|(message, _)| !message.contains(RUNTIME_ERROR))
}
