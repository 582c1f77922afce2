//! A failure on its way to becoming a Lua error.

use std::any::Any;
use std::ffi::c_int;
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::descriptor::Entry;
use crate::dispatch::errors::{self, RUNTIME_ERROR};

/// The result of anything that can end in a Lua error.
pub type Outcome<T> = Result<T, Fault>;

/// How many results a call has pushed. The count is as wide as a fault, so that both are returned in registers.
pub type Results = Outcome<isize>;

#[inline]
pub(crate) fn widen(count: c_int) -> isize {
    count as isize
}

#[inline]
#[expect(clippy::cast_possible_truncation, reason = "it counts values on the Lua stack")]
pub(super) fn narrow(count: isize) -> c_int {
    count as c_int
}

/// Boxed, so that success costs one register.
pub struct Fault(Box<Details>);

pub(crate) struct Details {
    pub(crate) cause: Cause,
    /// The argument at fault, as a stack index.
    pub(crate) position: Option<c_int>,
    /// The way from that argument to the value at fault, such as `[2].x`.
    pub(crate) path: String,
    /// The async function at fault, since the native that ends it is shared.
    pub(crate) entry: Option<&'static Entry>,
}

pub(crate) enum Cause {
    Mismatch {
        got: String,
        want: String,
        why: Option<String>,
    },
    Dead(&'static str),
    Busy(&'static str),
    Const(&'static str),
    /// What the function, or something that it needed, reported.
    Failed(String),
    /// The same, where it is more than text. The text is made at once, since the user's `Display` may panic.
    Error {
        error: Contained<mlua::Error>,
        text: String,
    },
    /// A whole message.
    Verbatim(String),
}

/// Holds something of the user's that may be dropped where a panic would abort.
pub(crate) struct Contained<T>(pub(crate) Option<T>);

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        quietly(&mut || self.0 = None);
    }
}

impl Fault {
    #[cold]
    pub(crate) fn new(cause: Cause) -> Self {
        Self(Box::new(Details { cause, position: None, path: String::new(), entry: None }))
    }

    /// Wraps an error of the user's.
    #[cold]
    pub fn failed(error: impl Display) -> Self {
        Self::new(Cause::Failed(error.to_string()))
    }

    #[cold]
    pub(crate) fn verbatim(message: impl Into<String>) -> Self {
        Self::new(Cause::Verbatim(message.into()))
    }

    #[cold]
    pub(crate) fn mismatch(got: impl Display, want: impl Display) -> Self {
        Self::new(Cause::Mismatch { got: got.to_string(), want: want.to_string(), why: None })
    }

    #[cold]
    pub(crate) fn panicked(payload: Box<dyn Any + Send>) -> Self {
        let text =
            payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        let fault = Self::failed(format_args!("Rust panicked: {}", text.unwrap_or("no message")));
        // A payload's own destructor may panic, and that must not reach a C frame either.
        if let Err(second) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            std::mem::forget(second);
        }
        fault
    }

    /// Says why a value of the right Lua type was refused.
    #[cold]
    pub(crate) fn because(mut self, reason: impl Display) -> Self {
        if let Cause::Mismatch { why, .. } = &mut self.0.cause {
            *why = Some(reason.to_string());
        }
        self
    }

    #[cold]
    pub(crate) fn at(mut self, position: c_int) -> Self {
        self.0.position = Some(position);
        self
    }

    /// Names the wanted type more exactly, if the value itself, not a part of it, was at fault.
    #[cold]
    pub(crate) fn wanting(mut self, exactly: impl Display) -> Self {
        if let (Cause::Mismatch { want, .. }, "") = (&mut self.0.cause, self.0.path.as_str()) {
            *want = exactly.to_string();
        }
        self
    }

    /// For a fault in a call that the script did not make itself, whose arguments mean nothing to it.
    #[cold]
    pub(crate) fn indirect(mut self) -> Self {
        self.0.position = None;
        if self.is_mismatch() { Self::failed(self) } else { self }
    }

    #[cfg(feature = "async")]
    #[cold]
    pub(super) fn awaited_in(mut self, entry: &'static Entry) -> Self {
        (self.0.entry, self.0.position) = (Some(entry), None);
        self
    }

    /// Puts one step, such as `[2]` or `.x`, in front of the path.
    #[cold]
    pub(crate) fn within(mut self, step: impl Display) -> Self {
        self.0.path.insert_str(0, &step.to_string());
        self
    }

    pub(crate) fn details(&self) -> &Details {
        &self.0
    }

    /// The error that a script threw or a function returned, if that is the cause.
    pub(crate) fn error(&self) -> Option<&mlua::Error> {
        if let Cause::Error { error, .. } = &self.0.cause { error.0.as_ref() } else { None }
    }

    /// That error, printed.
    pub(crate) fn error_text(&self) -> &str {
        if let Cause::Error { text, .. } = &self.0.cause { text } else { "" }
    }

    /// Rewords a fault of ours. An error from anywhere else stays what it is.
    #[cold]
    pub(crate) fn reworded(self, reword: impl FnOnce(Self) -> Self) -> Self {
        if self.error().is_some() { self } else { reword(self) }
    }

    pub(crate) fn is_mismatch(&self) -> bool {
        matches!(self.0.cause, Cause::Mismatch { .. })
    }

    /// Whether an argument was of the wrong type, which means that the function has not run.
    pub(crate) fn refuses_argument(&self) -> bool {
        self.is_mismatch() && self.0.position.is_some()
    }
}

/// Runs destructors where nobody is waiting to hear of a panic. The panic hook has printed it.
pub(crate) fn quietly(work: &mut dyn FnMut()) {
    drop(catch_unwind(AssertUnwindSafe(work)).map_err(Fault::panicked));
}

/// What a message says of a refused value, and the reason if that has not given it.
pub(super) fn complaint<'a>(got: &str, want: &str, why: Option<&'a str>) -> (String, Option<&'a str>) {
    if got != want && want.strip_prefix("const ") != Some(got) {
        return (format!("is '{got}'; '{want}' expected"), why);
    }
    let namesake = || format!("it is another binding's '{got}'");
    (format!("is invalid: {}", why.map_or_else(namesake, str::to_owned)), None)
}

/// The cause in one line, for where no function is being called.
impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Cause::Mismatch { got, want, why } => {
                let (complaint, why) = complaint(got, want, why.as_deref());
                write!(f, "value{} {complaint}", self.0.path)?;
                why.iter().try_for_each(|why| write!(f, ": {why}"))
            }
            Cause::Dead(class) => write!(f, "the '{class}' has been destroyed"),
            Cause::Busy(class) => write!(f, "the '{class}' is already borrowed by Rust code that is still running"),
            Cause::Const(class) => write!(f, "value of const '{class}' cannot be changed"),
            Cause::Failed(message) | Cause::Verbatim(message) => f.write_str(message),
            // A script would never have written mlua's prefix.
            Cause::Error { text, .. } => f.write_str(text.strip_prefix(RUNTIME_ERROR).unwrap_or(text)),
        }
    }
}

impl From<Fault> for mlua::Error {
    #[cold]
    fn from(mut fault: Fault) -> Self {
        let error = if let Cause::Error { error, .. } = &mut fault.0.cause { error.0.take() } else { None };
        error.unwrap_or_else(|| Self::runtime(fault))
    }
}

impl From<mlua::Error> for Fault {
    #[cold]
    fn from(error: mlua::Error) -> Self {
        let text = catch_unwind(AssertUnwindSafe(|| errors::describe(&error)));
        let error = Contained(Some(error));
        text.map_or_else(Self::panicked, |text| Self::new(Cause::Error { error, text }))
    }
}
