//! What one state remembers of the errors that have crossed between the languages.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use mlua::Error;

use super::{NO_MEMORY, caused, peel, traceback};
use crate::gc::Reference;
use crate::raw::{Contained, State};

/// How many Rust errors are remembered. A script may catch one, and meet others before it throws that one again.
const REMEMBERED: usize = 16;
/// Up to this many thrown values, the dead ones are freed at every chance.
const FEW: usize = 32;

/// A thrown value's text and reference. No reference means nil.
pub(super) type Kept = (Arc<str>, Option<Reference>);

#[derive(Default)]
pub(crate) struct ErrorLog {
    /// The latest Rust errors, oldest first, with the strings that scripts were given for them.
    raised: RefCell<VecDeque<(String, Contained<Error>)>>,
    /// The values that scripts have thrown, by the text that each shares with its error.
    thrown: RefCell<Vec<Kept>>,
    /// How many of those outlived the last sweep.
    survivors: Cell<usize>,
    /// What the message handler has made of an error, and the depth of the call that has yet to catch it. There are
    /// several only while a to-be-closed variable makes calls of its own.
    reports: RefCell<Vec<(u32, String)>>,
    /// Set while a thrown value is given its reference.
    pub(super) is_keeping: Cell<bool>,
}

impl ErrorLog {
    /// May run the destructor of an older error.
    pub(super) fn remember(&self, message: String, error: Contained<Error>) {
        let forgotten = {
            let mut raised = self.raised.borrow_mut();
            let same = raised.iter().position(|(other, _)| *other == message);
            raised.push_back((message, error));
            same.or((raised.len() > REMEMBERED).then_some(0)).and_then(|place| raised.remove(place))
        };
        drop(forgotten);
    }

    /// The Rust error behind a string that a script has thrown, to which it may have added words or a position.
    pub(super) fn identify(&self, message: &str, frames: &str) -> Option<Error> {
        if message == NO_MEMORY {
            return Some(Error::MemoryError(message.to_owned()));
        }
        let raised = self.raised.borrow();
        let latest = |matches: &dyn Fn(&str) -> bool| raised.iter().rev().find(|(raised, _)| matches(raised));
        let (_, error) = latest(&|raised| message == raised).or_else(|| latest(&|raised| message.contains(raised)))?;
        Some(caused(message, frames, error.0.clone()?))
    }

    /// [`ErrorLog::identify`] for an error that one of mlua's own calls has caught.
    pub(crate) fn recover(&self, error: &Error) -> Option<Error> {
        let Error::RuntimeError(text) = peel(error).0 else { return None };
        let (message, frames) = traceback::split(text).unwrap_or((text, ""));
        self.identify(message, frames)
    }

    pub(super) fn list_thrown(&self, text: &Arc<str>, reference: Option<Reference>) {
        self.thrown.borrow_mut().push((Arc::clone(text), reference));
    }

    /// The latest thrown value whose text `matches`. Its error may just have been dropped in favour of that text.
    pub(super) fn find_thrown(&self, matches: impl Fn(&Arc<str>) -> bool) -> Option<Kept> {
        self.thrown.borrow().iter().rfind(|(text, _)| matches(text)).cloned()
    }

    pub(super) fn set_report(&self, depth: u32, report: String) {
        drop(self.take_report(depth));
        self.reports.borrow_mut().push((depth, report));
    }

    pub(super) fn take_report(&self, depth: u32) -> Option<String> {
        let mut reports = self.reports.borrow_mut();
        reports.retain(|(other, _)| *other <= depth);
        reports.pop_if(|(other, _)| *other == depth).map(|(_, report)| report)
    }

    pub(crate) fn clear(&self) {
        // A destructor may cause another error.
        while !self.raised.take().is_empty() {}
        self.thrown.take();
        self.reports.take();
    }
}

impl State {
    /// Lets go of the thrown values whose errors have been dropped. An error cannot, as it may be on any thread.
    pub(crate) fn sweep_thrown(&self) {
        let (mut thrown, survivors) = (self.errors.thrown.borrow_mut(), self.errors.survivors.get());
        if survivors <= FEW || thrown.len() >= 2 * survivors {
            let dead = thrown.extract_if(.., |(text, _)| Arc::strong_count(text) == 1);
            dead.filter_map(|(_, reference)| reference).for_each(|reference| self.gc.remove_reference(reference));
            self.errors.survivors.set(thrown.len());
        }
    }
}
