//! Following a view's steps from the root to its value.

use std::ptr::{self, NonNull};

use super::{Key, Step, View, memo};
use crate::descriptor::{Container, Element, Keyed};
use crate::object::{BorrowFlag, Mode};
use crate::raw::access::Duty;
use crate::raw::message::OUT_OF_RANGE;
use crate::raw::reach::{self, Reach, Reached};
use crate::raw::{Cause, Fault, Guard, Instance, Outcome, Stack};

/// The fast path, for a view whose steps run no code of the user's and need no key pushed.
#[inline(never)]
pub(crate) fn through_view(this: Instance<'_>, mode: Mode) -> Option<Reached> {
    let view = this.view()?;
    let owner = view.owner()?;
    match view.step.get() {
        Step::Field { offset, field }
            if ptr::eq(field.storage, view.storage) && (mode == Mode::Read || field.options.on_change.is_none()) =>
        {
            let (data, flag) = reach::whole(owner, mode, Reach::Views)?;
            // SAFETY: the step was made for the owner's class.
            Some((unsafe { data.add(offset + field.offset) }, flag))
        }
        Step::Position(position) => match owner.view()?.container()? {
            Container::Sequence(sequence) if ptr::eq(sequence.element, view.storage) => {
                let (data, flag) = reach::whole(owner, mode, Reach::Views)?;
                // SAFETY: the data is the sequence, and nothing has borrowed it against this mode.
                Some((unsafe { (sequence.at)(data, position, mode) }?, flag))
            }
            _ => None,
        },
        _ => None,
    }
}

/// Keeps a view with its owner while a getter, a setter or a finalizer may run scripts.
pub(crate) struct InUse(NonNull<View>);

impl InUse {
    /// # Safety
    /// The view stays reachable until this is dropped.
    unsafe fn new(view: &View) -> Self {
        view.users.set(view.users.get() + 1);
        Self(view.into())
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        // SAFETY: what `new` was promised.
        let view = unsafe { self.0.as_ref() };
        view.users.set(view.users.get() - 1);
    }
}

pub(super) fn gone() -> Fault {
    Fault::verbatim("the value that this view looked at is gone")
}

impl View {
    /// Borrows the root and finds the value. `this` is the view itself.
    pub(crate) fn lock(&self, this: Instance<'_>, stack: &Stack<'_>, mode: Mode) -> Outcome<Guard> {
        // SAFETY: whoever writes through a view has it on the stack until the call ends, and each view that is in use
        // keeps its owner.
        let in_use = || unsafe { InUse::new(self) };
        let (_in_use, step) = (in_use(), self.step.get());
        if mode == Mode::Write && !matches!(step, Step::Property(_)) && this.is_in_property() {
            // The setter runs when the call ends.
            stack.leave_duty(Duty::Keep(in_use()));
        }
        let (guard, element) = match (step, self.owner()) {
            (Step::Property(property), owner) => property.lock(stack, owner, mode, in_use())?,
            (Step::Field { offset, field }, Some(owner)) => {
                let hook = field.options.on_change.filter(|_| mode == Mode::Write);
                let guard = stack.narrow(owner, owner.lock(stack, offset, mode)?, field.offset, hook);
                let element = Element { data: guard.data, storage: field.storage };
                (guard, Some(element))
            }
            (Step::Detached, Some(memo)) => memo::lock_value(stack, memo, mode)?,
            (step, Some(owner)) => find_element(stack, owner, step, mode)?,
            (_, None) if self.head.flag.get() == BorrowFlag::refusing() => return Err(gone()),
            (_, None) => return Err(Fault::new(Cause::Busy(this.info.name))),
        };
        self.found_at.set(element.map_or(0, |element| element.data.addr().get()));
        // SAFETY: the guard borrows it in this mode.
        let opened = element.and_then(|element| unsafe { element.opened(mode) });
        let element = opened.filter(|element| element.storage.is(self.storage)).ok_or_else(gone)?;
        Ok(Guard { data: element.data, borrow: guard.borrow })
    }
}

impl Instance<'_> {
    /// Makes every property on the way to it run its getter again.
    pub(super) fn refresh(self) {
        for view in self.path() {
            if let Step::Property(property) = view.step.get() {
                property.expire();
            }
        }
    }
}

/// Borrows a container's view and finds the element that `step` leads to.
pub(super) fn find_element(
    stack: &Stack<'_>,
    owner: Instance<'_>,
    step: Step,
    mode: Mode,
) -> Outcome<(Guard, Option<Element>)> {
    let guard = owner.lock(stack, 0, mode)?;
    // SAFETY: the guard is on the container that the view's storage describes.
    let element = unsafe {
        match (owner.view().and_then(View::container), step) {
            (Some(Container::Sequence(sequence)), Step::Position(position)) => {
                let data = (sequence.at)(guard.data, position, mode).ok_or_else(|| Fault::verbatim(OUT_OF_RANGE))?;
                Some(Element { data, storage: sequence.element })
            }
            (Some(Container::Keyed(keyed)), Step::Key(key)) => key.find(stack, keyed, guard.data, mode)?,
            _ => unreachable!("an element's view is made for its owner's sort of container"),
        }
    };
    Ok((guard, element))
}

impl Key {
    /// # Safety
    /// `data` is a container that `keyed` describes, borrowed in `mode`, and the key's view is in use.
    unsafe fn find(self, stack: &Stack<'_>, keyed: &Keyed, data: NonNull<u8>, mode: Mode) -> Outcome<Option<Element>> {
        let top = stack.top();
        stack.reserve(0)?;
        // SAFETY: the caller's promise. The view keeps the string or the memo, whose value is guarded.
        unsafe {
            match self {
                Self::Integer(integer) => stack.push_integer(integer)?,
                Self::Boolean(boolean) => stack.push_bool(boolean),
                Self::Text(text) => stack.push_bytes(text.as_ref())?,
                Self::Owned(memo) => {
                    let (_guard, key) = memo::lock_value(stack, memo.get(), Mode::Read)?;
                    return Ok(key.zip(keyed.map_keys()).and_then(|(key, keys)| (keys.find)(data, key.data, mode)));
                }
            }
            let found = (keyed.find)(data, stack.last(), mode);
            stack.truncate(top);
            found
        }
    }
}
