//! Memos: hidden objects that own a Rust value for a view.

use std::cell::Cell;

use super::writes::Stamp;
use super::{Held, Object};
use crate::descriptor::{Element, Storage};
use crate::object::{AnyObj, Measure, Meter, Mode, Ownership, Trace, TraceForm, Tracer, TypeInfo, Whole};
use crate::raw::{Fault, Guard, Instance, Outcome, Stack, Temporary, Terms};

// SAFETY: both are for the same type.
pub(crate) static MEMO: TypeInfo = unsafe {
    TypeInfo::new::<Memo>("collection", Ownership::Shared, Some(TraceForm::OF)).with_measure::<Memo, Whole>()
};

/// A detached value, a getter's result or a map's key.
pub(super) struct Memo {
    value: Option<Temporary>,
    /// The type of the value. None for what scripts never see.
    storage: Option<&'static Storage>,
    /// For a getter's result: when it was got, unless it has expired.
    pub(super) stamp: Cell<Option<Stamp>>,
}

/// A detached value may hold a callback that captures its view.
// SAFETY: it only looks at the value.
unsafe impl Trace for Memo {
    fn may_hold(_: u8) -> bool {
        true
    }

    fn trace(&self, tracer: &mut Tracer<'_>) {
        if let Some((value, storage)) = self.value.as_ref().zip(self.storage) {
            // SAFETY: the storage describes the value, which is borrowed with the memo.
            unsafe { (storage.trace)(value.data(), tracer) };
        }
    }
}

impl Measure<Whole> for Memo {
    const OWNS_HEAP: bool = true;

    fn measure(&self, meter: &mut Meter<'_>) {
        if let Some((value, storage)) = self.value.as_ref().zip(self.storage) {
            meter.add(storage.size);
            // SAFETY: the storage describes the value, which is borrowed with the memo.
            storage.measure.inspect(|measure| unsafe { measure(value.data(), meter) });
        }
    }
}

impl Stack<'_> {
    /// Pushes a memo that has no value yet.
    pub(super) fn push_memo(&self, storage: Option<&'static Storage>) -> Outcome<Object<'_>> {
        let memo = Memo { value: None, storage, stamp: Cell::new(None) };
        // SAFETY: `MEMO` describes this type.
        self.push_object(&unsafe { AnyObj::new(memo, &MEMO) }, Terms::Given)?;
        let slot = self.last();
        Ok(Object { slot, instance: slot.instance().ok_or_else(|| Fault::failed("the view is incomplete"))? })
    }
}

impl Object<'_> {
    pub(super) fn held(self) -> Held {
        Held::new(self.instance)
    }
}

/// Borrows a memo.
fn lock(stack: &Stack<'_>, memo: Instance<'_>, mode: Mode) -> Outcome<Guard> {
    assert!(std::ptr::eq(memo.info, &raw const MEMO));
    memo.lock(stack, 0, mode)
}

/// Borrows a memo's value, if it has one of a type that scripts see.
pub(super) fn lock_value(stack: &Stack<'_>, memo: Instance<'_>, mode: Mode) -> Outcome<(Guard, Option<Element>)> {
    let guard = lock(stack, memo, mode)?;
    // SAFETY: the guard is on a memo.
    let Memo { value, storage, .. } = unsafe { guard.data.cast().as_ref() };
    let element = value.as_ref().zip(*storage).map(|(value, storage)| Element { data: value.data(), storage });
    Ok((guard, element))
}

/// Lends the place of a memo's value, for which only a value of the memo's own type will do.
pub(super) fn change<R>(
    stack: &Stack<'_>,
    memo: Instance<'_>,
    change: impl FnOnce(&mut Option<Temporary>, Option<&'static Storage>) -> R,
) -> Outcome<R> {
    let guard = lock(stack, memo, Mode::Write)?;
    // SAFETY: the guard is on a memo, and is exclusive.
    let Memo { value, storage, .. } = unsafe { guard.data.cast().as_mut() };
    let result = change(value, *storage);
    if value.as_ref().zip(*storage).is_some_and(|(value, storage)| !value.is_of(storage)) {
        *value = None;
    }
    Ok(result)
}

/// Gives a memo its value. What it had is dropped once the memo is free again.
pub(super) fn fill(stack: &Stack<'_>, memo: Instance<'_>, value: Option<Temporary>) -> Outcome<()> {
    change(stack, memo, |place, _| std::mem::replace(place, value)).map(drop)
}

/// Reads or sets a memo's stamp, which no borrow guards. A memo that has been finalized has none.
pub(super) fn with_stamp<R>(memo: Instance<'_>, work: impl FnOnce(&Cell<Option<Stamp>>) -> R) -> Option<R> {
    let (data, _) = crate::raw::reach::whole(memo, Mode::Read, crate::raw::reach::Reach::Own)?;
    // SAFETY: the userdata is a memo, and nothing is writing to it.
    std::ptr::eq(memo.info, &raw const MEMO).then(|| work(&unsafe { data.cast::<Memo>().as_ref() }.stamp))
}
