//! What the glue calls through the FFI. None of these touches Lua or unwinds.
//!
//! Each is given a full userdata whose metatable the glue has found to be `class`'s. It declines whatever is out of the
//! ordinary, and the glue then goes the ordinary way, which reports the fault.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use crate::descriptor::{Entry, Role};
use crate::object::{Mode, TypeInfo};
use crate::raw::fault::Fault;
use crate::raw::leaf::{self, TextBuffer};
use crate::raw::reach::Reach;
use crate::raw::scalar::{self, Place, Scalar};
use crate::raw::state::State;
use crate::raw::userdata::{self, Instance};
use crate::raw::{Numeric, message, reach, vm};
use crate::view::View;

/// What [`call`] gives in place of a result: NaNs, which [`status_of`] tells from each other and from a function's own.
///
/// A hook or a finalizer may make another call between any two steps of the glue, so no result waits in memory.
const DECLINED: f64 = f64::from_bits(f64::NAN.to_bits() | 1);
const PANICKED: f64 = f64::from_bits(f64::NAN.to_bits() | 2);

/// The glue's status for a NaN that [`call`] gave.
pub(super) extern "C" fn status_of(nan: f64) -> c_int {
    match nan.to_bits() {
        bits if bits == DECLINED.to_bits() => 0,
        bits if bits == PANICKED.to_bits() => 3,
        _ => 2,
    }
}

#[inline(always)]
unsafe fn instance<'a>(state: &State, memory: NonNull<c_void>, class: &'static TypeInfo) -> Option<Instance<'a>> {
    if state.entered().is_closed() {
        return None;
    }
    // SAFETY: the caller has a full userdata, which its Lua frame keeps.
    unsafe { userdata::confirm(memory, vm::userdata_size(memory), class) }
}

/// Declines with a NaN.
pub(super) unsafe extern "C" fn get(
    state: &State,
    object: NonNull<c_void>,
    class: &'static TypeInfo,
    getter: &Entry,
) -> f64 {
    #[inline(never)]
    #[expect(clippy::cast_precision_loss, reason = "it is given only where it is exact")]
    fn get_whole(getter: &Entry, this: Instance<'_>) -> f64 {
        leaf::load_whole(getter, this).map_or(f64::NAN, |whole| whole as f64)
    }
    // SAFETY: the glue's promise; nothing can run between the check and the read.
    unsafe {
        match instance(state, object, class) {
            Some(this) if getter.scalar.is_none() => get_whole(getter, this),
            this => load(this.and_then(|this| scalar::place(getter, this, Mode::Read, Reach::Views))),
        }
    }
}

pub(super) unsafe extern "C" fn set(
    state: &State,
    object: NonNull<c_void>,
    class: &'static TypeInfo,
    setter: &Entry,
    value: f64,
) -> bool {
    #[inline(never)]
    fn set_whole(setter: &Entry, this: Instance<'_>, value: f64) -> bool {
        leaf::store_whole(setter, this, value).is_some()
    }
    // SAFETY: the glue's promise; nothing can run between the check and the write.
    unsafe {
        match instance(state, object, class) {
            Some(this) if setter.scalar.is_none() => set_whole(setter, this, value),
            this => store(this.and_then(|this| scalar::place(setter, this, Mode::Write, Reach::Views)), value),
        }
    }
}

/// Gives the length of the copy, and declines with -1.
pub(super) unsafe extern "C" fn get_text(
    state: &State,
    object: NonNull<c_void>,
    class: &'static TypeInfo,
    getter: &Entry,
    buffer: &mut TextBuffer,
) -> c_int {
    // SAFETY: the glue's promise.
    let text = unsafe { instance(state, object, class) }.and_then(|this| leaf::load_text(getter, this, buffer));
    text.and_then(|text| text.len().try_into().ok()).unwrap_or(-1)
}

pub(super) unsafe extern "C" fn set_text(
    state: &State,
    object: NonNull<c_void>,
    class: &'static TypeInfo,
    setter: &Entry,
    text: *const u8,
    length: u32,
) -> bool {
    // SAFETY: the glue's promise, and its frame keeps the string.
    unsafe {
        let text = std::slice::from_raw_parts(text, length as usize);
        instance(state, object, class).and_then(|this| leaf::store_text(setter, this, text)).is_some()
    }
}

/// Declines with a NaN.
pub(super) unsafe extern "C" fn get_element(
    state: &State,
    view: NonNull<c_void>,
    class: &'static TypeInfo,
    index: f64,
) -> f64 {
    // SAFETY: as in `get`.
    unsafe { load(element(state, view, class, index, Mode::Read)) }
}

pub(super) unsafe extern "C" fn set_element(
    state: &State,
    view: NonNull<c_void>,
    class: &'static TypeInfo,
    index: f64,
    value: f64,
) -> bool {
    // SAFETY: as in `set`.
    unsafe { store(element(state, view, class, index, Mode::Write), value) }
}

/// The glue takes an element for a number.
#[inline(always)]
unsafe fn element(
    state: &State,
    view: NonNull<c_void>,
    class: &'static TypeInfo,
    index: f64,
    mode: Mode,
) -> Option<Place> {
    // SAFETY: the glue's promise.
    let place = scalar::element(unsafe { instance(state, view, class) }?, vm::truncate_unrounded(index)?, mode);
    place.filter(|(scalar, _)| *scalar != Scalar::Bool)
}

#[inline(always)]
unsafe fn load(place: Option<Place>) -> f64 {
    // SAFETY: the caller has just found the place.
    place.map_or(f64::NAN, |(scalar, data)| canonical(unsafe { scalar.load(data) }))
}

#[inline(always)]
unsafe fn store(place: Option<Place>, value: f64) -> bool {
    // SAFETY: the caller has just found the place.
    place.and_then(|(scalar, data)| unsafe { scalar.store(data, value) }).is_some()
}

/// Whether the getter would give `view`, which was made for this object and getter.
pub(super) unsafe extern "C" fn is_current(
    state: &State,
    object: NonNull<c_void>,
    class: &'static TypeInfo,
    getter: &Entry,
    view: &View,
) -> bool {
    // SAFETY: the glue's promise.
    unsafe { instance(state, object, class) }.is_some_and(|this| view.is_current(getter, this))
}

/// Passes its arguments, which all lie in registers, on to [`call`]. It poses as the stack's first frame, because a
/// panic's backtrace would abort the process on reaching compiled Lua code, which has no valid unwind table.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_as_first_frame() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call {call}",
        "pop rcx",
        "ret",
        ".cfi_endproc",
        call = sym call::<false>,
    );
}

/// A static function is given no object, and a class only if the script passed one. Views are left to a second
/// copy, since finding one would make the first save the arguments.
#[inline(never)]
unsafe extern "C" fn call<const VIEWS: bool>(
    state: &State,
    object: Option<NonNull<c_void>>,
    class: Option<&'static TypeInfo>,
    entry: &Entry,
    function: &Numeric,
    first: f64,
    second: f64,
    third: f64,
    fourth: f64,
) -> f64 {
    let reach = if VIEWS { Reach::Views } else { Reach::Own };
    let find_this = || match function.mode {
        // SAFETY: the glue's promise.
        Some(mode) => reach::part(unsafe { instance(state, object?, class?) }?, entry.receiver?, mode, reach),
        None => class.map_or(Some(0), |class| class.offset_of(entry.static_of?)).map(|_| NonNull::dangling()),
    };
    let this = match find_this() {
        Some(this) => this,
        None if VIEWS => return DECLINED,
        None => {
            // SAFETY: the glue's promise.
            return unsafe { call::<true>(state, object, class, entry, function, first, second, third, fourth) };
        }
    };
    // SAFETY: `this` is the method's class and is free to borrow, and a closed function cannot reach it in any other
    // way.
    match catch_unwind(AssertUnwindSafe(|| unsafe { (function.run)(this, first, second, third, fourth) })) {
        Ok(None) => DECLINED,
        Ok(Some(number)) => canonical(number),
        Err(payload) => {
            keep_panic(message::failure(&message::place(entry), &Fault::panicked(payload)));
            PANICKED
        }
    }
}

/// The FFI passes a NaN's bits on as they are, and `LuaJIT` would take some for a tagged value.
#[inline(always)]
fn canonical(number: f64) -> f64 {
    if number.is_nan() { f64::NAN } else { number }
}

thread_local! {
    /// The messages for panics, on their way from the call that could not raise one to the call that does. A hook or a
    /// finalizer may come in between, and have one of its own.
    static PANICS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

#[cold]
fn keep_panic(message: String) {
    /// A script's, a hook's and a finalizer's. Any that is older was left by a hook that raised.
    const MAX_WAITING: usize = 3;
    PANICS.with_borrow_mut(|waiting| {
        if waiting.len() == MAX_WAITING {
            waiting.remove(0);
        }
        waiting.push(message);
    });
}

pub(super) static RAISE_PANIC: Entry = Entry::builtin("", Role::Call, None, |_| {
    Err(Fault::verbatim(PANICS.with_borrow_mut(Vec::pop).unwrap_or_default()))
});
